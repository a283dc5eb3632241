"""Whether the pool holds samples of the target classes, judged without their labels."""

import numpy as np

from selftaught.classifier.kernels import kth_largest

_NEAR = 10
# Pools of other classes reach a presence of about 0.5 at most; pools with the targets 0.6 or more.
_NO_PRESENCE, _FULL_PRESENCE = 0.45, 0.58


def trust_in_guesses(cosines: np.ndarray, lengths: np.ndarray, n: int) -> float:
    """From 0 to 1. The samples are the `n` labelled ones, then the pool."""
    if len(cosines) - n <= _NEAR:
        return 0.0
    return float(np.interp(_presence(cosines, lengths, n), [_NO_PRESENCE, _FULL_PRESENCE], [0, 1]))


def _presence(cosines: np.ndarray, lengths: np.ndarray, n: int) -> float:
    """How far the labelled samples lie among the pool's, as samples of classes that it holds would.

    Such a sample is a near neighbour of its share of pool samples, and has one of them as close as
    its labelled neighbours, which a tight class amid a diffuse pool has not. That one is also not
    much farther from it than from its own neighbours, as it would be in a tight pool far away.
    """
    to_pool, radii = cosines[:n, n:], kth_largest(cosines[n:, n:], _NEAR)
    welcomed = np.minimum(np.sum(to_pool > radii, axis=1) / _NEAR, 1)
    nearest, cosine = to_pool.argmax(axis=1), to_pool.max(axis=1)
    own, theirs = lengths[:n], lengths[n + nearest]
    within_reach = own**2 + theirs**2 - 2 * own * theirs * cosine < 6 * theirs**2 * (1 - radii[nearest])
    as_close = cosine > kth_largest(cosines[:n, :n], min(2, n))
    return float(np.sum(welcomed * within_reach * as_close) / (n + 1))  # very few samples prove less
