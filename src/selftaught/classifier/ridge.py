"""Kernel ridge, and the choice of its settings by closed-form leave-one-out."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import expit, log_softmax

from selftaught.classifier.calibration import USUAL_SLOPE, class_balance
from selftaught.classifier.folds import even_subset
from selftaught.classifier.task import Task
from selftaught.features.front_end import FrontEnd

_MOST_ROWS = 1200
_USUAL_STRENGTH, _USUAL_TILT = 0.07, 0.11
# Prior standard deviations: of each log weight, then of log strength, log slope and the tilt.
_WEIGHT_DOUBT, _OTHER_DOUBTS = 0.7, (1.5, 0.5, 0.03)


class Settings(NamedTuple):
    weights: np.ndarray  # of the channels; they add up to 1
    strength: float
    tilt: float  # scores fall by this times the log of a class's size, which ridge would otherwise favour


def ridge_dual(kernel: np.ndarray, targets: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Minimises sum_i ||y_i - f(x_i) - b||^2 / noise_i + ||f||^2 + ||b||^2. Overwrites `kernel`.

    The scores of other samples are `(their kernel + 1) @ dual`.
    """
    factor = linalg.cho_factor(_system(kernel, noise), lower=True, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, targets.astype(np.float32), check_finite=False)


def ridge_inverse(kernel: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The matrix that takes targets to `ridge_dual`. Overwrites `kernel`.

    Left out of the fit, sample i would score `targets[i] - dual[i] / inverse[i, i]`.
    """
    factor = linalg.cholesky(_system(kernel, noise), lower=True, overwrite_a=True, check_finite=False)
    half = linalg.lapack.strtri(factor, lower=True, overwrite_c=True)[0]
    return half.T @ half


def sample_weights(targets: np.ndarray, multilabel: bool) -> np.ndarray:
    return np.ones(len(targets)) if multilabel else class_balance(targets)


def log_sizes(sizes: np.ndarray) -> np.ndarray:
    logs = np.log(sizes.clip(1))
    return logs - logs.mean()


def settings_for(task: Task, rows: np.ndarray, kernels: list[np.ndarray], front_end: FrontEnd) -> Settings:
    """Settings chosen on some of the labelled `rows`, without copies, which would predict each other."""
    rows = rows[np.sort(np.unique(task.fingerprints[rows], return_index=True)[1])]
    rows = rows[even_subset(task.targets[rows], _MOST_ROWS, task.seed)]
    prior = np.array([channel.weight for channel in front_end.feature_blocks])
    own = np.array([kernel[np.ix_(rows, rows)] for kernel in kernels])
    return choose_settings(own, task.targets[rows], prior, task.multilabel)


def choose_settings(
    kernels: np.ndarray, targets: np.ndarray, prior: np.ndarray, multilabel: bool
) -> Settings:
    """Minimises the leave-one-out log loss plus a Gaussian pull towards the usual settings.

    A handful of labels hardly moves the settings; a few hundred decide them.
    """
    from scipy.optimize import minimize

    n_channels = len(prior)
    doubts = np.concatenate([np.full(n_channels, _WEIGHT_DOUBT), _OTHER_DOUBTS])
    balance = sample_weights(targets, multilabel)
    sizes = targets.sum(axis=0)
    # A class's only sample cannot be predicted from the others.
    counted = balance * (multilabel or sizes[targets.argmax(axis=1)] > 1)
    sizes = np.zeros(len(sizes)) if multilabel else log_sizes(sizes)

    def settings_at(shifts: np.ndarray) -> Settings:
        weights = prior * np.exp(shifts[:n_channels])
        return Settings(
            weights / weights.sum(), _USUAL_STRENGTH * np.exp(shifts[-3]), _USUAL_TILT + shifts[-1]
        )

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        shifts = x * doubts
        weights, strength, tilt = settings_at(shifts)
        inverse = ridge_inverse(np.tensordot(weights.astype(np.float32), kernels, 1), strength / balance)
        dual, pivots = inverse @ targets.astype(np.float32), inverse.diagonal()[:, None]
        scores = targets - dual / pivots - tilt * sizes
        loss, slip, by_slope = _log_loss(
            scores, targets, USUAL_SLOPE * np.exp(shifts[-2]), counted, multilabel
        )
        pull = (slip / pivots).astype(np.float32)
        by_kernel = (inverse @ pull) @ dual.T - (inverse * np.sum(pull * dual / pivots, axis=1)) @ inverse
        by_weight = weights * np.tensordot(kernels, by_kernel, 2)
        others = [by_kernel.diagonal() @ (strength / balance), by_slope, -slip.sum(axis=0) @ sizes]
        gradient = np.concatenate([by_weight - weights * by_weight.sum(), others]) * doubts
        return loss + 0.5 * x @ x, gradient + x

    bounds = [(-7, 7)] * n_channels + [(-2, 4), (-4, 4), (-4, 4)]
    options = {"maxfun": 12, "ftol": 2e-3}
    best = minimize(
        objective, np.zeros(len(doubts)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return settings_at(best.x * doubts)


def _log_loss(
    scores: np.ndarray, truth: np.ndarray, slope: float, weights: np.ndarray, multilabel: bool
) -> tuple[float, np.ndarray, float]:
    """The loss, and its derivatives by the scores and by log slope."""
    logits = slope * (scores - 0.4)
    if multilabel:
        losses, chances = np.logaddexp(0, logits) - logits * truth, expit(logits)
    else:
        logs = log_softmax(logits, axis=1)
        losses, chances = -logs * truth, np.exp(logs)
    slip = (chances - truth) * weights[:, None]
    return float(weights @ losses.sum(axis=1)), slope * slip, float(np.sum(slip * logits))


def _system(kernel: np.ndarray, noise: np.ndarray) -> np.ndarray:
    kernel += 1
    # The second term keeps float32 rounding from breaking the factorisation.
    np.fill_diagonal(kernel, kernel.diagonal() * (1 + 4e-7 * len(kernel)) + noise)
    return kernel.T  # the same matrix, in the order that LAPACK need not copy
