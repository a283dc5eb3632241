"""Scans that read the atoms directly: for a few rows, or where the Gram matrix would not fit."""

from typing import Any, NamedTuple

import numpy as np

from selftaught.solvers.jit import part, side_part
from selftaught.solvers.kernels.factor import Factor
from selftaught.solvers.kernels.product import dot
from selftaught.solvers.kernels.scan import CodedRow, Scan, set_norms, set_residual
from selftaught.solvers.kernels.vectors import (
    LANES,
    as_integers,
    at,
    filled,
    keep_loops_rolled,
    lane_numbers,
    larger,
    load,
    load_tail,
    pair_sums,
    smaller,
    store,
    store_unless,
    where,
)

_PATIENCE = 0.15 / 8  # lower than with a Gram matrix, since a scan costs more
_MOST_DOUBTFUL = 0.7  # above this share of the atoms, picking them out costs more than it spares
_SAFE_SHARE = 0.999  # of the level: a bound below it holds despite rounding errors


@part
def _products_and_squares(s: Scan, chosen: Any, offset: int, y: Any) -> tuple[Any, Any]:
    """y times each of the LANES atoms chosen[lane] + offset, and their squares; 0 past the last atom."""
    keep_loops_rolled()
    size, whole, last, zeros = s.n_features, s.n_features & -LANES, s.n_atoms - 1, filled(y, 0)
    p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = zeros
    for i in range(0, LANES, 4):
        d0 = at(s.atoms, smaller(chosen[i] + offset, last) * size)
        d1 = at(s.atoms, smaller(chosen[i + 1] + offset, last) * size)
        d2 = at(s.atoms, smaller(chosen[i + 2] + offset, last) * size)
        d3 = at(s.atoms, smaller(chosen[i + 3] + offset, last) * size)
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zeros
        for t in range(0, whole, LANES):
            v, v0, v1, v2, v3 = load(y, t), load(d0, t), load(d1, t), load(d2, t), load(d3, t)
            a0, a1, a2, a3 = a0 + v0 * v, a1 + v1 * v, a2 + v2 * v, a3 + v3 * v
            b0, b1, b2, b3 = b0 + v0 * v0, b1 + v1 * v1, b2 + v2 * v2, b3 + v3 * v3
        if whole < size:
            v, v0, v1 = load_tail(y, size), load_tail(d0, size), load_tail(d1, size)
            v2, v3 = load_tail(d2, size), load_tail(d3, size)
            a0, a1, a2, a3 = a0 + v0 * v, a1 + v1 * v, a2 + v2 * v, a3 + v3 * v
            b0, b1, b2, b3 = b0 + v0 * v0, b1 + v1 * v1, b2 + v2 * v2, b3 + v3 * v3
        p0, p1, p2, p3 = p1, p2, p3, pair_sums(pair_sums(a0, a1), pair_sums(a2, a3))
        q0, q1, q2, q3 = q1, q2, q3, pair_sums(pair_sums(b0, b1), pair_sums(b2, b3))
    beyond = lane_numbers(y) > last - offset
    products = pair_sums(pair_sums(p0, p1), pair_sums(p2, p3))
    return where(beyond, 0, products), where(beyond, 0, pair_sums(pair_sums(q0, q1), pair_sums(q2, q3)))


@side_part
def _products(s: Scan, chosen: Any, offset: int, y: Any) -> Any:
    """y times each chosen atom. LLVM drops the work on the squares."""
    return _products_and_squares(s, chosen, offset, y)[0]


class Direct(NamedTuple):
    """Computes correlations from the atoms themselves. Its fields are scratch space."""

    lanes: Any  # 0, 1, 2, ...
    doubtful: Any  # atoms whose bounds do not clear them
    products: Any
    scanned: Any  # the residual at the last scan
    change: Any  # since then

    def start_row(self, s: Scan, x: Any, n: int, n_rows: int) -> CodedRow:
        for j in range(0, s.padded, LANES):
            products, squares = _products_and_squares(s, self.lanes, j, x)
            store(self.products, j, products)
            store(s.squares, j, squares)
        return CodedRow(x, self.products, set_norms(s), s.n_features, _PATIENCE)

    def correlate(self, s: Scan, f: Factor, k: int, row: CodedRow, level: float) -> Any:
        """Skip atoms that cannot reach `level`.

        A correlation changes by at most the atom's norm times the distance that the residual moved.
        """
        set_residual(s, f, k, row.x)
        for t in range(0, s.n_features, LANES):
            store(self.change, t, load(s.residual, t) - load(self.scanned, t))
            store(self.scanned, t, load(s.residual, t))
        if not k:
            for j in range(0, s.n_atoms, LANES):
                store(s.correlations, j, load(row.products, j))
            return s.correlations
        moved, count = np.sqrt(dot(self.change, self.change, s.n_features)), 0
        for j in range(0, s.n_atoms, LANES):
            old = load(s.correlations, j)
            bounds = larger(old, old * -1) + load(s.squares, j) * load(s.weights, j) * moved
            store(s.correlations, j, bounds)
            count += store_unless(
                at(self.doubtful, count), lane_numbers(self.lanes) + j, bounds < _SAFE_SHARE * level
            )
        if count > _MOST_DOUBTFUL * s.n_atoms:
            for j in range((s.n_atoms - 1) & -LANES, -1, -LANES):  # backwards, to start on what is cached
                store(s.correlations, j, _products(s, self.lanes, j, s.residual))
            return s.correlations
        for i in range(0, count, LANES):
            store(f.spare, 0, _products(s, at(self.doubtful, i), 0, s.residual))
            for lane in range(smaller(LANES, count - i)):
                s.correlations[self.doubtful[i + lane]] = f.spare[lane]
        return s.correlations

    def meet_candidates(self, s: Scan, correlations: Any) -> Any:
        return _products(s, s.candidates, 0, self.scanned)

    def couple(self, s: Scan, atom: int) -> Any:
        return _products(s, s.candidates, 0, at(s.atoms, atom * s.n_features))

    def gram_row(self, s: Scan, atom: int, spare: Any) -> Any:
        for j in range(0, s.padded, LANES):
            store(spare, j, _products(s, self.lanes, j, at(s.atoms, atom * s.n_features)))
        return spare


def direct_room(n_rows: int, n_features: int, padded: int) -> int:
    """The values of scratch space that `open_direct` takes."""
    return 2 * padded + 2 * LANES + 2 * (n_features + LANES)


@part
def open_direct(s: Scan, given: Any, room: Any) -> Direct:
    """Lay a `Direct` out in `room`. It needs nothing to be given."""
    lanes, scanned = as_integers(at(room, s.padded)), at(room, 2 * s.padded + 2 * LANES)
    store(lanes, 0, lane_numbers(lanes))
    for j in range(LANES, s.padded + 2 * LANES, LANES):
        store(lanes, j, filled(lanes, 0))
    return Direct(lanes, at(lanes, LANES), room, scanned, at(scanned, s.n_features + LANES))
