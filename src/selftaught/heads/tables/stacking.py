"""The weights of a blend, from held-out scores."""

from itertools import product

import numpy as np
from scipy.special import logsumexp, softmax

from selftaught.heads.calibration import NEUTRAL_SCORE
from selftaught.learning.ridge import balanced_weights

_STEPS = 10  # of each weight
_SLOPES = (2, 4, 8, 16)  # from scores to logits, for hard tasks to easy ones
_MOST_SCORES, _FEWEST_ROWS = 8000, 100  # the weights are sure by then


def blend_weights(held: np.ndarray, truth: np.ndarray, prior: np.ndarray, multilabel: bool) -> np.ndarray:
    """The weights' posterior mean under a Dirichlet `prior`. `held` is heads x samples x classes."""
    stride = 1 + len(truth) // max(_FEWEST_ROWS, _MOST_SCORES // truth.shape[1])
    held, truth = held[:, ::stride], truth[::stride]
    grid = np.array([at for at in product(range(_STEPS + 1), repeat=len(held)) if sum(at) == _STEPS]) / _STEPS
    posterior = np.log(grid + 0.5 / _STEPS) @ (prior - 1)
    if len(truth):
        blends = np.tensordot(grid, held - NEUTRAL_SCORE, 1).astype(np.float32)
        weights = balanced_weights(truth, multilabel)
        fits = [_log_likelihoods(slope * blends, truth, multilabel) @ weights for slope in _SLOPES]
        posterior += logsumexp(fits, axis=0)
    return softmax(posterior) @ grid


def _log_likelihoods(logits: np.ndarray, truth: np.ndarray, multilabel: bool) -> np.ndarray:
    logits = logits.clip(-50, 50)
    odds = np.exp(logits)
    normalisers = np.log1p(odds).sum(axis=2) if multilabel else np.log(np.einsum("ijk->ij", odds))
    return np.einsum("ijk,jk->ij", logits, truth.astype(np.float32)) - normalisers
