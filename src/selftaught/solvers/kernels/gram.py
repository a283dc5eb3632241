"""Scans of the Gram matrix G = D D', the quickest where there are enough rows to repay it."""

from typing import Any, NamedTuple

import numpy as np

from selftaught.solvers.jit import kernel, part
from selftaught.solvers.kernels.factor import Factor
from selftaught.solvers.kernels.product import add_rows, strips_product
from selftaught.solvers.kernels.scan import CodedRow, Scan, set_norms
from selftaught.solvers.kernels.vectors import LANES, at, gather, load, pointer, smaller, store

TILE = 48  # rows whose products with the atoms are made together
_PATIENCE = 0.15


class Gram(NamedTuple):
    """Computes correlations from the Gram matrix, and X D' from the strips."""

    matrix: Any
    step: int
    strips: Any
    width: int  # of a strip; 0 if the products of all rows are given
    products: Any
    largest_norm: float

    def start_row(self, s: Scan, x: Any, n: int, n_rows: int) -> CodedRow:
        place, depth, width = n % TILE if self.width else n, s.n_features, self.width
        if width and not place:
            rows = smaller(TILE, n_rows - n)
            strips_product(
                x, rows, depth, self.strips, width, depth * width, s.padded, self.products, s.padded
            )
        return CodedRow(x, at(self.products, place * s.padded), self.largest_norm, depth, _PATIENCE)

    def correlate(self, s: Scan, f: Factor, k: int, row: CodedRow, level: float) -> Any:
        if not k:
            return row.products
        add_rows(s.correlations, row.products, s.padded, self.matrix, self.step, f.atom, f.value, k, -1.0)
        return s.correlations

    def meet_candidates(self, s: Scan, correlations: Any) -> Any:
        return gather(correlations, s.candidates)

    def couple(self, s: Scan, atom: int) -> Any:
        return gather(at(self.matrix, atom * self.step), s.candidates)

    def gram_row(self, s: Scan, atom: int, spare: Any) -> Any:
        return at(self.matrix, atom * self.step)


def gram_room(n_rows: int, n_features: int, padded: int) -> int:
    """The values of scratch space that `open_gram` takes."""
    return min(n_rows, TILE) * padded


@part
def open_gram(s: Scan, given: Any, room: Any) -> Gram:
    """Make a `Gram`. `given` is the matrix, its diagonal, the strips, and X D' or an array without rows."""
    matrix, squares, strips, products = given
    for j in range(0, s.padded, LANES):
        store(s.squares, j, load(pointer(squares), j))
    width, tile = (0, pointer(products)) if products.shape[0] else (strips.shape[2], room)
    return Gram(pointer(matrix), matrix.shape[1], pointer(strips), width, tile, set_norms(s))


@kernel
def mirror(gram: np.ndarray, start: int, stop: int) -> None:
    """Copy rows `start` to `stop`, as far as column `start`, across the diagonal."""
    values, step = pointer(gram), gram.shape[1]
    for left in range(0, start, LANES):
        for i in range(start, stop):
            for j in range(left, left + LANES):
                values[j * step + i] = values[i * step + j]
