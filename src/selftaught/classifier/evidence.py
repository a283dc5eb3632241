"""How good the model is, and whether the pool helped, from held-out predictions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from selftaught.classifier.task import Task
from selftaught.learning.folds import Split
from selftaught.learning.metrics import balanced_score
from selftaught.learning.ridge import balanced_weights
from selftaught.store import stored

_TAIL, _Z = 0.05, 1.645  # a 90% interval
_FEWEST_PER_CLASS = 3  # with two, a fold trains on half of a class
_RESAMPLES = 400  # of the Bayesian bootstrap; only their variance is used


@stored("interval")
@dataclass(frozen=True)
class Interval:
    """An estimate and its 90% interval."""

    value: float
    low: float
    high: float


@stored("evidence")
@dataclass(frozen=True)
class Evidence:
    """Balanced accuracy, or macro F1 for multi-label data. None where it cannot be told."""

    estimated_score: Interval | None = None
    pool_effect: Interval | None = None
    pool_set_aside: bool = False  # it clearly hurt, so the model and its score are those without it


def enough_to_tell(task: Task, tested: np.ndarray) -> bool:
    """Whether most classes have a few labels, and could be held out."""
    counts = task.targets.sum(axis=0)
    telling = task.targets[tested].any(axis=0) & (counts >= _FEWEST_PER_CLASS)
    return bool(2 * telling.sum() > np.count_nonzero(counts))


def weigh_evidence(
    task: Task, splits: list[Split], rows: np.ndarray, ours: np.ndarray, without_pool: np.ndarray | None
) -> Evidence:
    """From the held-out decisions with and without the pool. Each group of a class counts as one draw."""
    truth = task.targets[rows]
    draws = np.unique(task.groups[rows] * truth.shape[1] + truth.argmax(axis=1), return_inverse=True)[1]
    resampled = np.random.default_rng(task.seed).exponential(size=(_RESAMPLES, draws.max() + 1))[:, draws]
    weights = np.vstack([np.ones(len(rows)), resampled])
    scores = balanced_score(truth, ours, task.coding.multilabel, weights)
    value = scores[0]
    if task.coding.multilabel:
        size = min(draws.max() + 1, (value * (1 - value) + 1e-9) / (scores[1:].var() + 1e-12))
    else:
        size = 1 / np.sum(np.bincount(draws, balanced_weights(truth) / len(rows)) ** 2)
    # The final model has more labels than a fold. With few, errors fall about as their square root.
    trained_share = np.mean([len(split.train) for split in splits]) / len(task.targets)
    score = _binomial_interval(value, size)
    score = replace(score, high=float(1 - (1 - score.high) * np.sqrt(trained_share)))
    if without_pool is None:
        return Evidence(score)
    gains = (scores - balanced_score(truth, without_pool, task.coding.multilabel, weights)).round(9) + 0.0
    # One imagined disagreement, so that no disagreement at all does not read as certainty.
    reach = _Z * np.sqrt(gains[1:].var() + 1 / size**2)
    effect = Interval(*map(float, np.clip([gains[0], gains[0] - reach, gains[0] + reach], -1, 1)))
    return Evidence(score, effect)


def _binomial_interval(share: float, size: float) -> Interval:
    """Clopper and Pearson's. Wilson's is too narrow for a few samples with hardly a mistake."""
    right, wrong = share * size + 1e-9, max(1 - share, 0) * size + 1e-9
    low, high = betaincinv([right, right + 1], [wrong + 1, wrong], [_TAIL, 1 - _TAIL])
    return Interval(float(share), float(min(low, share)), float(max(high, share)))
