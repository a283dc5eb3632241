"""The dictionary step's loops: sums from sparse codes, and the sweep over the atoms."""

import numpy as np

from selftaught.solvers.jit import kernel, part
from selftaught.solvers.kernels.product import STRIP_BYTES, dot, strips_product
from selftaught.solvers.kernels.vectors import LANES, at, larger, load, pointer, smaller, store


@part
def _add_scaled(target: np.ndarray, source: np.ndarray, factor: float, size: int) -> None:
    whole = size - size % LANES
    for t in range(0, whole, LANES):
        store(target, t, load(target, t) + load(source, t) * factor)
    for t in range(whole, size):
        target[t] += source[t] * factor


@kernel
def accumulate(
    X: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    S: np.ndarray,
    B: np.ndarray,
    low: int,
    high: int,
) -> None:
    """Add A' W A to S and A' W X to B, for CSR codes A, in the rows from `low` to `high`."""
    atoms, codes, n_features = pointer(indices), pointer(values), X.shape[1]
    for n in range(len(X)):
        start, stop = indptr[n], indptr[n + 1]
        for i in range(start, stop):
            if not low <= atoms[i] < high:
                continue
            weighted, row = weights[n] * codes[i], at(pointer(S), atoms[i] * len(S))
            for m in range(start, stop):
                row[atoms[m]] += weighted * codes[m]
            _add_scaled(
                at(pointer(B), atoms[i] * n_features), at(pointer(X), n * n_features), weighted, n_features
            )


@kernel
def sweep(
    atoms: np.ndarray, S: np.ndarray, B: np.ndarray, lowest: float, least_norm: float, products: np.ndarray
) -> None:
    """Minimise over each atom in turn, and scale it to a norm of 1 if it is above `least_norm`.

    The rows of `atoms` and `products` are padded to whole strips.
    """
    (n_atoms, n_features), step, width = B.shape, atoms.shape[1], STRIP_BYTES // atoms.itemsize
    D, out = pointer(atoms), pointer(products)
    for top in range(0, n_atoms, len(products)):
        # One product serves a group of atoms; each move then corrects it for those still to come.
        rows = smaller(len(products), n_atoms - top)
        strips_product(at(pointer(S), top * n_atoms), rows, n_atoms, D, step, width, n_features, out, step)
        for j in range(top, top + rows):
            if not S[j, j] > 0:
                continue
            atom, new = at(D, j * step), at(out, (j - top) * step)
            goal, use = at(pointer(B), j * n_features), S[j, j]
            for t in range(n_features):
                new[t] = larger(atom[t] + (goal[t] - new[t]) / use, lowest)
            shrink = 1 / larger(least_norm, np.sqrt(dot(new, new, n_features)))
            for t in range(n_features):
                moved = new[t] * shrink
                atom[t], new[t] = moved, moved - atom[t]
            for m in range(j + 1, top + rows):
                _add_scaled(at(out, (m - top) * step), new, S[m, j], n_features)
