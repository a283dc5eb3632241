"""The choice of block weights, ridge penalty and logit adjustment, by leave-one-out."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax

from selftaught.heads.calibration import NEUTRAL_SCORE, USUAL_SLOPE
from selftaught.heads.protocol import TrainingSet
from selftaught.learning.folds import balanced_subset
from selftaught.learning.kernels import cosines_of, submatrix
from selftaught.learning.ridge import Ridge, balanced_weights

_MOST_ROWS = 1200  # enough to settle a dozen numbers; each step costs the cube of it
_USUAL_PENALTY, _USUAL_ADJUSTMENT = 0.07, 0.11  # the priors' means, typical of tasks with many labels
# The priors' standard deviations: of each log weight; then of log penalty, log slope and the adjustment.
_WEIGHT_DEVIATION, _OTHER_DEVIATIONS = 0.7, (1.5, 0.5, 0.03)
_WEIGHT_BOUNDS, _OTHER_BOUNDS = (-7, 7), [(-2, 4), (-4, 4), (-4, 4)]  # in deviations; float32 is safe within
_MOST_SEPARATION = 4  # blocks that separate the classes this well are all good enough
# Where many classes share their features, ridge strains to hold every wrong class at 0, and tuning answers
# with a large penalty. Softmax asks only that they be lower, so it takes over between these penalties.
_MANY_CLASSES, _SOFTMAX_PENALTIES = 8, (0.15, 0.45)
_ROUGH_SEARCH = {"maxfun": 12, "ftol": 2e-3}  # the loss is too noisy to deserve more


class Settings(NamedTuple):
    weights: np.ndarray  # of the feature blocks; they add up to 1
    penalty: float
    adjustment: float  # scores fall by this times the log of a class's size, which ridge would favour
    many_classes: bool

    @property
    def softmax_share(self) -> float:
        """Of the scores; ridge gives the rest."""
        return self.many_classes * float(np.interp(np.log(self.penalty), np.log(_SOFTMAX_PENALTIES), [0, 1]))


def centred_log_sizes(sizes: np.ndarray) -> np.ndarray:
    logs = np.log(sizes.clip(1))
    return logs - logs.mean()


def settings_for(
    data: TrainingSet, samples: np.ndarray, grams: np.ndarray, rows: np.ndarray, prior: np.ndarray
) -> Settings:
    """Settings chosen on some of the labelled `samples`, without copies, which would predict each other.

    `rows` gives each labelled sample's place in the kernel matrices `grams`.
    """
    samples = samples[np.sort(np.unique(data.fingerprints[samples], return_index=True)[1])]
    samples = samples[balanced_subset(data.targets[samples], _MOST_ROWS, data.seed)]
    kernels = np.array([submatrix(gram, rows[samples]) for gram in grams])
    if data.separation_gain:
        prior = prior * np.exp(data.separation_gain * separations(kernels, data.targets[samples]))
    return choose_settings(kernels, data.targets[samples], prior / prior.sum(), data.multilabel)


def separations(kernels: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Per block, by how many standard deviations classmates' cosines exceed those of other pairs.

    It draws on every pair of samples, so with a few labels it is steadier than a leave-one-out loss.
    """
    pairs = ~np.eye(len(targets), dtype=bool)
    members = targets / np.sqrt(targets.sum(axis=1, keepdims=True).clip(1), dtype=np.float32)
    shared = (members @ members.T)[pairs]
    if not len(shared) or not shared.std():
        return np.zeros(len(kernels))
    contrast = (shared - shared.mean()) / (shared.var() * len(shared))
    cosines = (cosines_of(kernel.copy())[0][pairs] for kernel in kernels)
    return np.array([own @ contrast / (own.std() + 1e-6) for own in cosines], float).clip(0, _MOST_SEPARATION)


def choose_settings(
    kernels: np.ndarray, targets: np.ndarray, prior: np.ndarray, multilabel: bool
) -> Settings:
    """Minimises the leave-one-out log loss plus Gaussian priors around the usual settings.

    A handful of labels hardly moves the settings; a few hundred decide them.
    """
    from scipy.optimize import minimize

    n_blocks = len(prior)
    deviations = np.concatenate([np.full(n_blocks, _WEIGHT_DEVIATION), _OTHER_DEVIATIONS])
    balance, sizes = balanced_weights(targets, multilabel), targets.sum(axis=0)
    # A class's only sample cannot be predicted from the others.
    counted = balance * (multilabel or sizes[targets.argmax(axis=1)] > 1)
    log_sizes = np.zeros(len(sizes)) if multilabel else centred_log_sizes(sizes)
    many = not multilabel and len(sizes) >= _MANY_CLASSES

    def settings_at(shifts: np.ndarray) -> Settings:
        weights = prior * np.exp(shifts[:n_blocks])
        penalty, adjustment = _USUAL_PENALTY * np.exp(shifts[-3]), _USUAL_ADJUSTMENT + shifts[-1]
        return Settings(weights / weights.sum(), penalty, 0.0 if multilabel else adjustment, many)

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        shifts = x * deviations
        weights, penalty, adjustment, _ = settings_at(shifts)
        inverse = Ridge(np.tensordot(weights.astype(np.float32), kernels, 1) + 1, penalty / balance).inverse
        dual, pivots = inverse @ targets.astype(np.float32), inverse.diagonal()[:, None]
        scores, slope = targets - dual / pivots - adjustment * log_sizes, USUAL_SLOPE * np.exp(shifts[-2])
        loss, by_score, by_slope = _log_loss(scores, targets, slope, counted, multilabel)
        by_dual = (by_score / pivots).astype(np.float32)
        by_pivot = np.sum(by_dual * dual / pivots, axis=1)
        by_kernel = (inverse @ by_dual) @ dual.T - (inverse * by_pivot) @ inverse
        by_weight = weights * np.tensordot(kernels, by_kernel, 2)
        others = [by_kernel.diagonal() @ (penalty / balance), by_slope, -by_score.sum(axis=0) @ log_sizes]
        gradient = np.concatenate([by_weight - weights * by_weight.sum(), others]) * deviations
        return loss + 0.5 * x @ x, gradient + x

    bounds, start = [_WEIGHT_BOUNDS] * n_blocks + _OTHER_BOUNDS, np.zeros(len(deviations))
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=_ROUGH_SEARCH)
    return settings_at(best.x * deviations)


def _log_loss(
    scores: np.ndarray, truth: np.ndarray, slope: float, weights: np.ndarray, multilabel: bool
) -> tuple[float, np.ndarray, float]:
    """The loss, and its derivatives by the scores and by log slope."""
    logits = slope * (scores - NEUTRAL_SCORE)
    if multilabel:
        losses, probabilities = np.logaddexp(0, logits) - logits * truth, expit(logits)
    else:
        logs = log_softmax(logits, axis=1)
        losses, probabilities = -logs * truth, np.exp(logs)
    residuals = (probabilities - truth) * weights[:, None]
    return float(weights @ losses.sum(axis=1)), slope * residuals, float(np.sum(residuals * logits))
