"""Scans of rows with missing entries, each of which has a Gram matrix of its own. None is ever formed."""

from typing import Any, NamedTuple

import numpy as np

from selftaught.solvers.jit import part
from selftaught.solvers.kernels.factor import Factor
from selftaught.solvers.kernels.product import add_rows, dot, multiply_and_square
from selftaught.solvers.kernels.scan import CodedRow, Scan, set_norms, set_residual
from selftaught.solvers.kernels.vectors import LANES, as_integers, at, filled, gather, load, pointer, store

_PATIENCE = 0.05  # lower than with a Gram matrix, since a scan costs more


class Masked(NamedTuple):
    """Computes correlations from D' and the mask. A `seen` field has an entry per feature of the row."""

    columns: Any
    step: int
    mask: Any
    seen: Any  # the features' numbers; their count stands before the first
    x: Any  # with zeros in its gaps
    products: Any
    zeros: Any
    seen_candidates: Any  # a vector each
    seen_values: Any

    def start_row(self, s: Scan, x: Any, n: int, n_rows: int) -> CodedRow:
        mask, count = at(self.mask, n * s.n_features), 0
        for t in range(s.n_features):
            self.x[t] = x[t] if mask[t] else self.zeros[0]
            self.seen[count], self.seen_values[count] = t, x[t]
            count += mask[t] != 0
        self.seen[-1] = count
        multiply_and_square(
            self.products, s.squares, s.padded, self.columns, self.step, self.seen, self.seen_values, count
        )
        return CodedRow(self.x, self.products, set_norms(s), count, _PATIENCE)

    def correlate(self, s: Scan, f: Factor, k: int, row: CodedRow, level: float) -> Any:
        if not k:
            return row.products
        set_residual(s, f, k, row.x)
        return _correlations_with(self, s, s.residual, s.correlations)

    def meet_candidates(self, s: Scan, correlations: Any) -> Any:
        for i in range(self.seen[-1]):
            store(
                self.seen_candidates,
                i * LANES,
                gather(at(self.columns, self.seen[i] * self.step), s.candidates),
            )
        return gather(correlations, s.candidates)

    def couple(self, s: Scan, atom: int) -> Any:
        values, count, candidates = at(s.atoms, atom * s.n_features), self.seen[-1], self.seen_candidates
        c0 = c1 = c2 = c3 = filled(values, 0)
        for i in range(0, count - 3, 4):
            c0 = c0 + load(candidates, i * LANES) * values[self.seen[i]]
            c1 = c1 + load(candidates, (i + 1) * LANES) * values[self.seen[i + 1]]
            c2 = c2 + load(candidates, (i + 2) * LANES) * values[self.seen[i + 2]]
            c3 = c3 + load(candidates, (i + 3) * LANES) * values[self.seen[i + 3]]
        for i in range(count & -4, count):
            c0 = c0 + load(candidates, i * LANES) * values[self.seen[i]]
        return c0 + c1 + (c2 + c3)

    def gram_row(self, s: Scan, atom: int, spare: Any) -> Any:
        return _correlations_with(self, s, at(s.atoms, atom * s.n_features), spare)

    def squared_residual(self, s: Scan, f: Factor, k: int, row: CodedRow) -> float:
        set_residual(s, f, k, row.x)
        return np.float64(
            dot(self.seen_values, self.seen_values, _keep_seen(self, s.residual, self.seen_values))
        )


@part
def _keep_seen(source: Masked, values: Any, out: Any) -> Any:
    count = np.intp(source.seen[-1])
    for i in range(count):
        out[i] = values[source.seen[i]]
    return count


@part
def _correlations_with(source: Masked, s: Scan, values: Any, out: Any) -> Any:
    count = _keep_seen(source, values, source.seen_values)
    add_rows(
        out, source.zeros, s.padded, source.columns, source.step, source.seen, source.seen_values, count, 1.0
    )
    return out


def masked_room(n_rows: int, n_features: int, padded: int) -> int:
    """The values of scratch space that `open_masked` takes."""
    return 2 * padded + (LANES + 4) * (n_features + LANES)


@part
def open_masked(s: Scan, given: Any, room: Any) -> Masked:
    """Lay a `Masked` out in `room`. `given` is D' with zero-padded rows, and the block's mask as bytes."""
    (columns, mask), size = given, (s.n_features + LANES) & -LANES
    zeros = at(room, s.padded)
    candidates = at(zeros, s.padded + size)
    x = at(candidates, LANES * size)
    for j in range(0, s.padded + size, LANES):
        store(zeros, j, filled(zeros, 0))
    seen, values = at(as_integers(at(x, size)), 1), at(x, 2 * size)
    return Masked(pointer(columns), columns.shape[1], pointer(mask), seen, x, room, zeros, candidates, values)
