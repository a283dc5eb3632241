"""How good the model is, and whether the pool helped, from held-out predictions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from selftaught.classifier.calibration import calibrate, class_balance
from selftaught.classifier.task import Split, Task
from selftaught.store import stored

_TAIL, _Z = 0.05, 1.645  # a 90% interval
_FEWEST_PER_CLASS = 3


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


def enough_to_tell(task: Task, splits: list[Split]) -> bool:
    """Whether most classes have a few labels, and could be held out."""
    if not splits:
        return False
    counts = task.targets.sum(axis=0)
    tested = task.targets[tested_rows(splits)].any(axis=0)
    return bool(np.mean((tested & (counts >= _FEWEST_PER_CLASS))[counts > 0]) > 0.5)


def tested_rows(splits: list[Split]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *(split.test for split in splits)])


def held_out_decisions(task: Task, splits: list[Split], held_out: list[np.ndarray]) -> np.ndarray:
    """Predicted labels of the tested rows. No row's truth shapes the cuts that decide it."""
    scores, truth = np.concatenate(held_out), task.targets[tested_rows(splits)]
    if not task.multilabel:
        return np.eye(truth.shape[1], dtype=bool)[scores[:, : truth.shape[1]].argmax(axis=1)]
    decisions = np.zeros_like(truth)
    parts = np.unique(task.units[tested_rows(splits)], return_inverse=True)[1] % 5
    for own in (parts == part for part in np.unique(parts)):
        decisions[own] = calibrate(scores[~own], truth[~own], True).decisions(scores[own])
    return decisions


def score_of(truth: np.ndarray, decisions: np.ndarray, multilabel: bool, weights: np.ndarray) -> np.ndarray:
    """Balanced accuracy or macro F1 over the classes in `truth`, for each row of sample `weights`."""
    present = truth.any(axis=0)
    truth, decisions = truth[:, present], decisions[:, present]
    hits, sizes = weights @ (truth & decisions), weights @ truth
    return np.mean(2 * hits / (sizes + weights @ decisions) if multilabel else hits / sizes, axis=-1)


def weigh_evidence(
    task: Task, splits: list[Split], ours: np.ndarray, without_pool: np.ndarray | None
) -> Evidence:
    """From the held-out decisions with and without the pool. Each unit of a class counts as one draw."""
    rows = tested_rows(splits)
    truth = task.targets[rows]
    draws = np.unique(task.units[rows] * truth.shape[1] + truth.argmax(axis=1), return_inverse=True)[1]
    resampled = np.random.default_rng(task.seed).exponential(size=(400, draws.max() + 1))[:, draws]
    weights = np.vstack([np.ones(len(rows)), resampled])
    scores = score_of(truth, ours, task.multilabel, weights)
    value = scores[0]
    if task.multilabel:
        size = min(draws.max() + 1, (value * (1 - value) + 1e-9) / (scores[1:].var() + 1e-12))
    else:
        size = 1 / np.sum(np.bincount(draws, class_balance(truth) / len(rows)) ** 2)
    # The final model has more labels than a fold. With few, errors fall about as their square root.
    trained_share = np.mean([len(split.train) for split in splits]) / len(task.targets)
    score = _binomial_interval(value, size)
    score = replace(score, high=float(1 - (1 - score.high) * np.sqrt(trained_share)))
    if without_pool is None:
        return Evidence(score)
    gains = (scores - score_of(truth, without_pool, task.multilabel, weights)).round(9) + 0.0
    # One imagined disagreement, so that no disagreement at all does not read as certainty.
    reach = _Z * np.sqrt(gains[1:].var() + 1 / size**2)
    effect = Interval(*map(float, np.clip([gains[0], gains[0] - reach, gains[0] + reach], -1, 1)))
    return Evidence(score, effect)


def _binomial_interval(share: float, size: float) -> Interval:
    """Clopper and Pearson's. Wilson's is too narrow for a few samples with hardly a mistake."""
    right, wrong = share * size + 1e-9, max(1 - share, 0) * size + 1e-9
    low, high = betaincinv([right, right + 1], [wrong + 1, wrong], [_TAIL, 1 - _TAIL])
    return Interval(float(share), float(min(low, share)), float(max(high, share)))
