"""What the pool teaches the head: differences between near neighbours seldom decide a class."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

_NEIGHBOURS, _MOST_DIFFERENCES = 2, 1500
_LABELS_FOR_FULL_STRENGTH, _POOL_FOR_EVEN_SAY = 30, 200


@dataclass(frozen=True)
class Whitening:
    """The kernel `gain * x' (I + strength * S)^-1 y`, in terms of the plain one's rows.

    S is the mean outer product of the directions from pool samples to their nearest neighbours.
    """

    differences: sparse.csr_array  # each a weighted sum of the kernel's rows
    factor: np.ndarray  # Cholesky's, of the differences' products plus a ridge
    loadings: np.ndarray  # factor^-1 @ differences @ kernel
    gain: float

    def plain_dual(self, dual: np.ndarray) -> np.ndarray:
        """The dual that gives with the plain kernel what `dual` gives with the whitened one."""
        shares = linalg.solve_triangular(self.factor, self.loadings @ dual, lower=True, trans="T")
        return self.gain * (dual - self.differences.T @ shares)


def whiten(
    kernel: np.ndarray, labelled: np.ndarray, cosines: np.ndarray, strength: float
) -> Whitening | None:
    """Whiten `kernel` in place, keeping the spread of its `labelled` rows. None if the pool is too dull.

    The pool is the kernel's last rows, and `cosines` are those between its samples.
    """
    if not strength or len(cosines) <= _NEIGHBOURS:
        return None
    differences, spread = _neighbour_differences(kernel, cosines), kernel.diagonal()[labelled].mean()
    if not differences.shape[0] or spread <= 0:
        return None
    against_rows = differences @ kernel
    products = differences @ against_rows.T
    np.fill_diagonal(products, 1 + 1 / _say_of_each(strength, len(products), len(labelled)))
    factor = linalg.cholesky(products, lower=True, overwrite_a=True, check_finite=False)
    loadings = linalg.solve_triangular(factor, against_rows, lower=True, check_finite=False)
    kernel -= loadings.T @ loadings
    gain = float(spread / kernel.diagonal()[labelled].mean())
    kernel *= gain
    return Whitening(differences, factor, loadings, gain)


def _say_of_each(strength: float, n_differences: int, n_labelled: int) -> float:
    """The strength per difference.

    Many labels show for themselves what varies within a class. In a small pool, even the nearest
    neighbours are often of different classes.
    """
    strength *= min(1, _LABELS_FOR_FULL_STRENGTH / n_labelled)
    return min(strength / n_differences, n_differences / _POOL_FOR_EVEN_SAY)


def _neighbour_differences(kernel: np.ndarray, cosines: np.ndarray) -> sparse.csr_array:
    """Each at length 1, so that no outlier rules; without those that are only rounding."""
    own = np.linspace(0, len(cosines) - 1, min(len(cosines), _MOST_DIFFERENCES)).round().astype(int)
    nearest = np.argpartition(cosines[own], -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
    rows = np.column_stack([own, nearest]) + len(kernel) - len(cosines)
    signs = np.array([1] + [-1 / _NEIGHBOURS] * _NEIGHBOURS, np.float32)
    squares = kernel[rows[:, :, None], rows[:, None]] @ signs @ signs
    clear = squares > 1e-3 * np.abs(kernel.diagonal()[rows]).max(axis=1)
    weights, starts = signs / np.sqrt(squares[clear, None]), np.arange(clear.sum() + 1) * len(signs)
    return sparse.csr_array((weights.ravel(), rows[clear].ravel(), starts), (clear.sum(), len(kernel)))
