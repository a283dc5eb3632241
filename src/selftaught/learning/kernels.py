"""Distances and similarities between rows."""

from typing import Any

import numpy as np
from scipy import sparse


def squared_distances(X: Any, Y: Any) -> np.ndarray:
    """The squared distance from each row of X to each row of Y. Both are dense, or both are sparse."""
    if sparse.issparse(X):
        squares = -2 * (X @ Y.T).toarray()
    else:
        centre = Y.mean(axis=0) if len(Y) else 0  # a large common offset would cancel the digits that matter
        X, Y = X - centre, Y - centre
        squares = -2 * X @ Y.T  # the only array of this size
    squares += (X**2).sum(axis=1)[:, None]
    squares += (Y**2).sum(axis=1)
    return squares.clip(0, out=squares)


def gaussian_kernel(X: Any, Y: Any, gamma: float, power: float = 1.0) -> np.ndarray:
    """exp(-(gamma ||s - t||^2) ** power). A power of 0.5 makes it the Laplacian kernel."""
    exponents = squared_distances(X, Y)
    exponents *= gamma
    if power != 1:
        exponents **= power
    return np.exp(np.negative(exponents, out=exponents), out=exponents)


def cosines_of(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turns `kernel` into cosines about its samples' mean, with -1 on the diagonal; also gives lengths."""
    means = kernel.mean(axis=0)
    kernel -= means
    kernel -= (means - means.mean())[:, None]
    lengths = np.sqrt(kernel.diagonal().clip(1e-12 + 1e-6 * abs(means.mean())))  # less is only rounding
    kernel /= lengths
    kernel /= lengths[:, None]
    np.fill_diagonal(kernel, -1)
    return kernel, lengths


def kth_largest(values: np.ndarray, k: int) -> np.ndarray:
    """The k-th largest value of each row. A few rows at a time stay in the cache."""
    bands = np.array_split(values, 1 + len(values) // 64)
    return np.concatenate([np.partition(band, -k, axis=1)[:, -k].copy() for band in bands])


def submatrix(kernel: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`kernel[np.ix_(rows, rows)]`, several times faster."""
    part = np.empty((len(rows), len(rows)), kernel.dtype)
    for start in range(0, len(rows), 64):
        kernel[rows[start : start + 64]].take(rows, axis=1, out=part[start : start + 64], mode="clip")
    return part


def class_products(kernel: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unbiased inner products of the classes' means, and the variance of each mean, which was taken out."""
    sizes = targets.sum(axis=0).clip(1)
    members = targets / sizes
    means = members.T @ kernel @ members
    noise = (kernel.diagonal() @ members - means.diagonal()) / (sizes - 1).clip(1)
    noise = np.where(sizes > 1, noise, np.mean((noise * sizes)[sizes > 1]) if (sizes > 1).any() else 0)
    return means - np.diag(noise), noise
