"""Kernel softmax regression, on the scale of ridge's scores."""

import numpy as np
from scipy.special import softmax

from selftaught.learning.ridge import Ridge

SLOPE = 12.0  # from scores to logits
_CURVATURE = SLOPE / 4  # half of Böhning's bound, which only two tied classes reach
_STEPS = 20  # the labels hardly change after this many


def softmax_dual(
    kernel: np.ndarray, targets: np.ndarray, penalties: np.ndarray, offsets: np.ndarray, n_steps: int = _STEPS
) -> np.ndarray:
    """Minimises sum_i cross_entropy(y_i, SLOPE (f(x_i) + offset_i)) / (SLOPE penalty_i) + ||f||^2 / 2.

    Each accelerated step solves the same ridge, so there is one factorisation. Overwrites `kernel`.
    """
    ridge, penalties = Ridge(kernel, penalties / _CURVATURE), penalties[:, None].astype(kernel.dtype)
    last = state = np.array([0 * offsets, offsets], kernel.dtype)  # the dual, and the scores that it gives
    for step in range(n_steps):
        dual, scores = state + step / (step + 3) * (state - last)
        residuals = (targets - softmax(SLOPE * scores, axis=1) - penalties * dual) / _CURVATURE
        change = ridge.dual(residuals)
        last, state = state, np.array([dual + change, scores + residuals - penalties / _CURVATURE * change])
    return state[0]
