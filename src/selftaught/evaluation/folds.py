"""How many folds the protocol uses."""

import numpy as np

from selftaught.learning.folds import N_FOLDS, fold_numbers, groups_per_class


def class_sizes(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """How many groups hold each class that occurs in `y`: class numbers, or a boolean matrix."""
    sizes = groups_per_class(_indicator(y), groups)
    return sizes[sizes > 0]


def protocol_folds(y: np.ndarray, groups: np.ndarray, seed: int, most: int = N_FOLDS) -> np.ndarray:
    """Each sample's fold: `most` of them, or as many as the smallest class can fill, but two at least.

    Multi-label data nearly always has a very rare label, so there the commonest one sets the number.
    """
    sizes = class_sizes(y, groups)
    n_folds = int(np.clip(sizes.min() if y.ndim == 1 else sizes.max(initial=0), 2, most))
    return fold_numbers(_indicator(y), groups, n_folds, seed)


def _indicator(y: np.ndarray) -> np.ndarray:
    return y if y.ndim == 2 else y[:, None] == np.unique(y)
