"""The shares of the classes in a pool, estimated without its labels."""

import numpy as np

from selftaught.learning.kernels import class_products

# The class means are never taken to lie closer than this share of their noise, so hazy ones give even shares.
_LEAST_SEPARATION = 0.2
_EM_STEPS, _PRIOR_SHARE = 40, 0.01  # the prior keeps every class possible


def matched_shares(kernel: np.ndarray, to_pool: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Kernel mean matching: minimises ||pool's mean - sum_k share_k * mean of class k||^2 over the simplex.

    `kernel` holds the labelled samples, and `to_pool` their inner products with the pool's mean. The noise
    in the class means is taken out, or few labels would give nearly even shares for any pool.
    """
    (means, noise), n_classes = class_products(kernel, targets), targets.shape[1]
    members = targets / targets.sum(axis=0).clip(1)
    even, centring = np.full(n_classes, 1 / n_classes), np.eye(n_classes) - 1 / n_classes
    values, axes = np.linalg.eigh(centring @ means @ centring)
    along_axes = axes.T @ centring @ (to_pool @ members - means @ even)
    shares = even + centring @ axes @ (along_axes / values.clip(_LEAST_SEPARATION * noise.mean() + 1e-6))
    shift = ((np.cumsum(np.sort(shares)[::-1]) - 1) / np.arange(1, n_classes + 1)).max()
    return (shares - shift).clip(0)


def likeliest_shares(probabilities: np.ndarray, usual: np.ndarray, variance: float) -> np.ndarray:
    """The EM rule of Saerens et al. (2002), on a pool's `probabilities` under even shares.

    The result is shrunk towards the `usual` shares, as James and Stein's estimator does, by the `variance`
    that the classifier's own errors give it. Without that, it would magnify any bias of the classifier.
    """
    shares = usual
    for _ in range(_EM_STEPS):
        counts = shares * (1 / (probabilities @ shares) @ probabilities) / len(probabilities)
        shares = (1 - _PRIOR_SHARE) * counts + _PRIOR_SHARE * usual
    return usual + (shares - usual) * max(0, 1 - variance / (np.sum((shares - usual) ** 2) + 1e-12))
