"""Samples that were saved again, resized or lightly edited, which must not vouch for one another."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from selftaught.learning.folds import Split
from selftaught.learning.kernels import kth_largest

# Squared distances between copies, as shares of that within a class and of that to the fifth neighbour.
_OF_CLASS, _OF_NEIGHBOURHOOD, _NEIGHBOURHOOD = 0.2, 0.4, 5


def originals_of(kernel: np.ndarray, targets: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
    """A number per sample, shared by exact copies and by samples far closer than any others."""
    _, first, exact = np.unique(fingerprints, return_index=True, return_inverse=True)
    kernel, labels = kernel[np.ix_(first, first)], targets[first].astype(np.float32)
    distances = kernel.diagonal()[:, None] + kernel.diagonal() - 2 * kernel
    classmates = np.triu(labels @ labels.T > 0, 1)
    if len(first) <= _NEIGHBOURHOOD or not classmates.any():
        return exact
    radii = -kth_largest(-distances, _NEIGHBOURHOOD + 1)
    close = distances < np.minimum(_OF_CLASS * np.median(distances[classmates]), _OF_NEIGHBOURHOOD * radii)
    return connected_components(sparse.csr_array(close & close.T), directed=False)[1][exact]


def purged(split: Split, originals: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The training rows without copies of the test rows, except where a class would be left with none."""
    copies, labels = np.isin(originals[split.train], originals[split.test]), targets[split.train]
    lost = ~labels[~copies].any(axis=0)
    return split.train[~copies | labels[:, lost].any(axis=1)]
