"""Labels that were picked are no random sample, so their held-out score is not that of the pool.

`suggest` picks samples that are unlike each other and hard, and these score low when held out. A user who
only confirms sure guesses labels easy ones, which score high.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from selftaught.classifier.task import Task
from selftaught.learning.kernels import cosines_of, kth_largest
from selftaught.learning.ridge import Ridge, balanced_weights

_MOST_LABELLED, _FEWEST_IN_POOL = 2000, 30  # the cost grows with the cube of the first
_LEAST_Z = 3.0  # high, since samples that are each other's neighbours make z vary more than by 1
_PENALTY = 0.07  # the head's usual one
_SLOPES, _USUAL_SLOPE, _LOG_UNCERTAINTY = np.geomspace(1, 60, 30), 8.0, 0.7  # with a log-normal prior


class SelectionBias(NamedTuple):
    """The errors that one simple model expects, on the held-out labelled samples and on the pool."""

    held_out: float
    pool: float

    def corrected(self, score: float) -> float:
        """An easier pool takes away a share of the errors, and a harder one a share of the hits."""
        if self.pool < self.held_out:
            return 1 - (1 - score) * self.pool / self.held_out
        return score * (1 - self.pool) / (1 - self.held_out)


def selection_bias(task: Task) -> SelectionBias | None:
    """None unless the labelled samples are clearly no random sample of their classes in the pool."""
    n = len(task.targets)
    if task.coding.multilabel or n > _MOST_LABELLED or len(task.pool) < _FEWEST_IN_POOL:
        return None
    rows = np.concatenate([task.labelled.rows[:, 0], task.pool.rows[:, 0]])
    kernel = task.pool.features.weighted(task.front_end.prior_weights, rows)
    # A pool from elsewhere may seem hard only because it holds other classes.
    return bias_of(kernel, task.targets, may_be_harder=task.labelled.source is task.pool.source)


def bias_of(kernel: np.ndarray, targets: np.ndarray, may_be_harder: bool) -> SelectionBias | None:
    """`kernel` holds the labelled samples, then the pool, and is overwritten.

    Plain ridge scores both, since pseudo-labels would make the head surer of the pool than it should be.
    """
    n, weights = len(targets), balanced_weights(targets)
    ridge = Ridge(kernel[:n, :n] + 1, _PENALTY / weights)
    scores = np.vstack([ridge.leave_one_out(targets), (kernel[n:, :n] + 1) @ ridge.dual(targets)])
    classes, margins = scores.argmax(axis=1), scores.max(axis=1) - kth_largest(scores, 2)
    nearness, ease = (_rank_z(own, classes, n) for own in (cosines_of(kernel)[0][:, :n].max(axis=1), margins))
    # A pool that is farther from the labelled samples than they are from each other may hold other classes.
    is_hard = nearness < 0 and min(nearness, ease) < -_LEAST_Z
    is_easy = may_be_harder and ease > _LEAST_Z
    if not (is_hard or is_easy):
        return None
    evidence = np.array([weights @ log_softmax(slope * scores[:n], axis=1)[targets] for slope in _SLOPES])
    posterior = softmax(evidence - 0.5 * (np.log(_SLOPES / _USUAL_SLOPE) / _LOG_UNCERTAINTY) ** 2)
    chances = softmax(np.exp(posterior @ np.log(_SLOPES)) * scores, axis=1)
    errors, own = 1 - chances.max(axis=1), chances[n:] / chances[n:].sum(axis=0)  # each class counts alike
    bias = SelectionBias(float(weights @ errors[:n] / n), float(own.mean(axis=1) @ errors[n:]))
    return bias if (is_hard if bias.pool < bias.held_out else is_easy) else None


def _rank_z(values: np.ndarray, classes: np.ndarray, n: int) -> float:
    """Van Elteren's test of whether the first `n` values rank above the others of their class."""
    excess = variance = 0.0
    for k in np.unique(classes[:n]):
        own, others = values[:n][classes[:n] == k], np.sort(values[n:][classes[n:] == k])
        below = (np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")) / 2
        size = len(own) + len(others) + 1
        excess += np.sum(below - len(others) / 2) / size
        variance += len(own) * len(others) / size / 12
    return excess / np.sqrt(variance + 1e-12)
