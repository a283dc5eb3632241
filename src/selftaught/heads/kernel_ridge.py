"""The default head: exact kernel ridge on the labelled samples, their augmentations and the pool."""

import threading
from functools import partial
from typing import NamedTuple

import numpy as np

from selftaught.heads.overlap import pool_overlap
from selftaught.heads.protocol import Fit, TrainingSet
from selftaught.heads.self_training import SelfTraining
from selftaught.heads.shares import matched_shares
from selftaught.heads.tuning import Settings, centred_log_sizes, settings_for
from selftaught.heads.whitening import Whitening, whiten
from selftaught.learning.kernels import cosines_of, submatrix
from selftaught.learning.ridge import Ridge, balanced_weights

# Where tuning moves no block's weight by this factor, it has found only noise, and the prior weights serve.
_LEAST_WEIGHT_FACTOR = 1.7
# Pools of other classes reach an overlap of about 0.5 at most; pools with the targets 0.6 or more.
_OVERLAPS = (0.45, 0.58)
_PSEUDO_LABEL_SHARE = 0.6  # the labels alone keep the rest, which limits the harm of wrong pseudo-labels
_MOST_PSEUDO_SIZE = 20  # pseudo-labels add at most this to a class's size, for the logit adjustment
# Most classes must have this share of an even number of pseudo-labels.
_LEAST_FOUND, _LEAST_CLASSES_FOUND = 0.06, 0.7
# Trust fades between these shares of the pool that belong to its dominant class, but went to others.
_DOMINANT_SHARE, _MISSED_SHARES = 0.5, (0.05, 0.17)
# Penalties on pool rows. They grow with the number of rows, so that a set weighs the same however large.
_POOL_PENALTY, _PENALTY_PER_PSEUDO_LABEL, _PENALTY_PER_OTHER = 0.1, 0.006, 0.001


class _Examples(NamedTuple):
    """Rows of a kernel, with the targets and the ridge penalty of each."""

    rows: np.ndarray
    targets: np.ndarray
    penalties: np.ndarray


class KernelRidgeLearner:
    def __init__(self, data: TrainingSet) -> None:
        self.data, self.grams = data, data.features.grams
        self._prior_geometry: _Geometry | None = None
        self._lock = threading.Lock()

    def fit(self, train: np.ndarray) -> Fit:
        settings = settings_for(self.data, train, self.grams, self.data.rows[:, 0], self.data.prior_weights)
        geometry = self._geometry(settings.weights)
        dual, bias, trust = self._solve(geometry, train, settings)

        def scores(rows: np.ndarray) -> np.ndarray:
            return (geometry.kernel @ dual)[geometry.places[rows]] + bias

        def left_out() -> np.ndarray:
            targets = self.data.targets[train]
            penalties = settings.penalty / balanced_weights(targets, self.data.multilabel)
            ridge = Ridge(submatrix(geometry.kernel, train), penalties)
            return ridge.leave_one_out(targets) + bias[: targets.shape[1]]

        plain = geometry.whitening.plain_dual(dual) if geometry.whitening else dual
        weights, rows, intercept = geometry.weights, geometry.rows, bias + dual.sum(axis=0)
        head = partial(self.data.features.linear_map, weights, rows, plain, intercept)
        return Fit(scores, head, left_out, trust)

    def _geometry(self, weights: np.ndarray) -> "_Geometry":
        prior = self.data.prior_weights
        if np.abs(np.log(weights / prior)).max() > np.log(_LEAST_WEIGHT_FACTOR):
            return _Geometry(self.data, weights)
        with self._lock:
            self._prior_geometry = self._prior_geometry or _Geometry(self.data, prior)
            return self._prior_geometry

    def _solve(
        self, geometry: "_Geometry", train: np.ndarray, settings: Settings
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Dual, bias and trust in the pool. A second set of scores takes it for "none of these"."""
        kernel, pool, targets = geometry.kernel, geometry.pool, self.data.targets[train]
        examples = [self._labelled(geometry, train, settings.penalty)]
        dual, sizes, others, trust = _dual(kernel, examples), targets.sum(axis=0), pool, 0.0
        if geometry.self_training:
            scores = kernel[pool[0] :] @ dual - settings.adjustment * centred_log_sizes(sizes)
            pseudo_labels, is_other = geometry.self_training.pseudo_labels(train, targets, scores)
            examples.append(_pseudo_labelled(pool, pseudo_labels, settings.penalty))
            found, others = pseudo_labels.sum(axis=0), pool[is_other]
            if trust := geometry.overlap * _plausibility(found, geometry.shares(train, targets)):
                dual += _PSEUDO_LABEL_SHARE * trust * (_dual(kernel, examples) - dual)
                sizes = sizes + trust * _MOST_PSEUDO_SIZE * found / (found + _MOST_PSEUDO_SIZE)
        bias = -settings.adjustment * centred_log_sizes(sizes)
        if not len(pool):
            return dual, bias, trust
        penalties = np.full(len(others), _PENALTY_PER_OTHER * len(others) + _POOL_PENALTY)
        examples.append(_Examples(others, np.zeros((len(others), len(sizes))), penalties))
        return np.hstack([dual, _dual(kernel, examples)]), np.append(bias, 0 * bias), trust

    def _labelled(self, geometry: "_Geometry", train: np.ndarray, penalty: float) -> _Examples:
        """A sample and its augmentations together weigh as much as one sample."""
        rows, targets = self.data.rows[train], self.data.targets[train]
        penalties = penalty * (rows >= 0).sum(axis=1) / balanced_weights(targets, self.data.multilabel)
        owners = np.nonzero(rows >= 0)[0]
        return _Examples(geometry.places[rows[rows >= 0]], targets[owners], penalties[owners])


class _Geometry:
    """All that the pool teaches under one weighting of the blocks. It looks at no label.

    The kernel's rows are the labelled samples, then their augmentations, then the pool.
    """

    def __init__(self, data: TrainingSet, weights: np.ndarray) -> None:
        labelled, n = data.rows.T[data.rows.T >= 0], len(data.rows)
        self.weights, self.rows = weights, np.concatenate([labelled, data.pool])
        self.places = np.zeros(self.rows.max() + 1, int)  # of the features' rows in the kernel
        self.places[self.rows] = np.arange(len(self.rows))
        self.pool = np.arange(len(labelled), len(self.rows))
        self.kernel = data.features.weighted(weights, self.rows)
        self.overlap = 0.0
        self.whitening: Whitening | None = None
        self.self_training: SelfTraining | None = None
        if len(self.pool) and data.pool_teaches:
            samples = np.concatenate([np.arange(n), self.pool])
            cosines, lengths = cosines_of(submatrix(self.kernel, samples))
            if not data.multilabel:
                self.overlap = float(np.interp(pool_overlap(cosines, lengths, n), _OVERLAPS, [0, 1]))
            self.whitening = whiten(self.kernel, n, cosines[n:, n:], data.whitening_strength)
            if self.overlap:
                cosines = cosines_of(submatrix(self.kernel, samples))[0] if self.whitening else cosines
                self.self_training = SelfTraining(cosines, n)
        self.kernel += 1  # the intercept

    def shares(self, train: np.ndarray, targets: np.ndarray) -> np.ndarray:
        to_pool = self.kernel[train, self.pool[0] :].mean(axis=1, dtype=float)
        return matched_shares(submatrix(self.kernel, train), to_pool, targets)


def _plausibility(found: np.ndarray, shares: np.ndarray) -> float:
    """From 0 to 1, for these numbers of pseudo-labels per class in a pool of these shares.

    Self-training splits a pool that is nearly all of one class among the classes, or finds only that one.
    Either moves the boundary.
    """
    found = found / max(1, found.sum())
    if np.mean(found * len(found) > _LEAST_FOUND) < _LEAST_CLASSES_FOUND:
        return 0.0
    missed = shares.max() - max(found[shares.argmax()], _DOMINANT_SHARE)
    return float(np.interp(missed, _MISSED_SHARES, [1, 0]))


def _pseudo_labelled(pool: np.ndarray, pseudo_labels: np.ndarray, penalty: float) -> _Examples:
    chosen = pseudo_labels.any(axis=1)
    classmates = pseudo_labels[chosen] @ pseudo_labels.sum(axis=0)
    penalties = _PENALTY_PER_PSEUDO_LABEL * classmates + _POOL_PENALTY + penalty
    return _Examples(pool[chosen], pseudo_labels[chosen], penalties)


def _dual(kernel: np.ndarray, examples: list[_Examples]) -> np.ndarray:
    rows, targets, penalties = map(np.concatenate, zip(*examples, strict=True))
    dual = np.zeros((len(kernel), targets.shape[1]), np.float32)
    dual[rows] = Ridge(submatrix(kernel, rows), penalties).dual(targets)
    return dual
