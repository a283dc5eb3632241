"""Whether the pool holds samples of the target classes, judged without their labels."""

import numpy as np

from selftaught.learning.kernels import class_products, kth_largest

_NEIGHBOURS = 10
_FARTHEST = 3  # times the squared distance from a pool sample to its own farthest neighbour


def pool_overlap(cosines: np.ndarray, lengths: np.ndarray, n: int) -> float:
    """Measures from 0 to 1 how far the first `n` samples look like a draw from the others, the pool.

    Such a sample has its share of reverse neighbours in the pool. It has a pool sample as close as its
    labelled neighbours, which a tight class amid a diffuse pool has not. That one is also not much
    farther from it than from its own neighbours, as it would be in a tight pool far away.
    """
    if len(cosines) - n <= _NEIGHBOURS:
        return 0.0
    to_pool, radii = cosines[:n, n:], kth_largest(cosines[n:, n:], _NEIGHBOURS)
    reverse_neighbours = np.minimum(np.sum(to_pool > radii, axis=1) / _NEIGHBOURS, 1)
    nearest, cosine = to_pool.argmax(axis=1), to_pool.max(axis=1)
    length, theirs = lengths[:n], lengths[n + nearest]
    distance, usual = (
        length**2 + theirs**2 - 2 * length * theirs * cosine,
        2 * theirs**2 * (1 - radii[nearest]),
    )
    as_close = cosine > kth_largest(cosines[:n, :n], min(2, n))
    among = reverse_neighbours * (distance < _FARTHEST * usual) * as_close
    return float(among.sum() / (n + 1))  # very few samples prove less


def unexplained(
    kernel: np.ndarray, to_pool: np.ndarray, within_pool: float, targets: np.ndarray, shares: np.ndarray
) -> float:
    """The maximum mean discrepancy between the pool and these `shares` of the classes, squared and unbiased.

    It is in units of the variance between the classes, and near 0 for a pool of nothing else. The labelled
    samples have `kernel`, and `to_pool` as their mean products with the pool; `within_pool` is its own.
    """
    means, _ = class_products(kernel, targets)
    squared = (
        shares @ means @ shares - 2 * shares @ (to_pool @ targets / targets.sum(axis=0).clip(1)) + within_pool
    )
    return float(squared / max(means.diagonal().mean() - means.mean(), 1e-6))
