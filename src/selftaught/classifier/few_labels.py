"""The default head: exact kernel ridge on the labelled samples, their augmentations and the pool."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from selftaught.classifier.kernels import Span, cosines_of, linear_head, weighted_sum
from selftaught.classifier.near_copies import originals_of, purged
from selftaught.classifier.presence import trust_in_guesses
from selftaught.classifier.ridge import Settings, log_sizes, ridge_dual, sample_weights, settings_for
from selftaught.classifier.self_training import guess_labels
from selftaught.classifier.task import Fitted, Split, Task
from selftaught.classifier.whitening import whiten
from selftaught.execution import map_blocks, tracked
from selftaught.features.encoding import encode_all, stacked_channels
from selftaught.features.examples import random_rows
from selftaught.features.front_end import FrontEnd

MOST_LABELLED = 4000
_MOST_VARIED_ROWS, _MOST_ROWS = 1600, 5000
_SHARE_OF_GUESSES = 0.6


class Solution(NamedTuple):
    weights: np.ndarray
    dual: np.ndarray  # a row per row of the kernels
    bias: np.ndarray
    scores: np.ndarray  # of the labelled samples


class _Rows(NamedTuple):
    rows: np.ndarray
    targets: np.ndarray
    noise: np.ndarray


def fit_few(front_end: FrontEnd, task: Task, splits: list[Split], final: bool) -> Fitted:
    """Every choice that looks at labels is made anew from each split's training rows."""
    n = len(task.labelled)
    n_augmentations = int(np.clip(_MOST_VARIED_ROWS // n, 1, front_end.n_augmentations))
    parts = [
        encode_all(
            front_end,
            task.labelled,
            augmentation=v,
            n_jobs=task.n_jobs,
            description="Encoding labelled samples",
        )
        for v in range(n_augmentations)
    ]
    if task.pool is not None:
        room = min(front_end.pool_budget, _MOST_ROWS - n * n_augmentations)
        some = task.pool[random_rows(len(task.pool), room, np.random.default_rng(task.seed))]
        parts.append(encode_all(front_end, some, n_jobs=task.n_jobs, description="Encoding the pool"))
    spans = [Span(channel, n) for channel in stacked_channels(parts)]
    kernels = [span.gram(task.n_jobs) for span in spans]
    originals = task.fingerprints
    if task.labelled.kind != "table":  # rows of a few columns are often close by chance
        own = weighted_sum(
            [c.weight for c in front_end.feature_blocks], (kernel[:n, :n] for kernel in kernels)
        )
        originals = originals_of(own, task.targets, task.fingerprints)
    problem = _Problem(task, kernels, front_end, n_augmentations)
    trainings = [purged(split, originals, task.targets) for split in splits] + [np.arange(n)] * final
    solutions = list(tracked(map_blocks(problem.solve, trainings, task.n_jobs), "Fitting", len(trainings)))
    held_out = [solution.scores[split.test] for solution, split in zip(solutions, splits, strict=False)]
    return Fitted(linear_head(spans, *solutions[-1][:3]) if final else None, held_out)


@dataclass
class _Problem:
    """The kernels' rows are the labelled samples, once per augmentation, and then the pool."""

    task: Task
    kernels: list[np.ndarray]
    front_end: FrontEnd
    n_augmentations: int

    def solve(self, train: np.ndarray) -> Solution:
        settings = settings_for(self.task, train, self.kernels, self.front_end)
        kernel, n = weighted_sum(settings.weights, self.kernels), len(self.task.labelled)
        pool, trust, whitening = np.arange(n * self.n_augmentations, len(kernel)), 0.0, None
        if len(pool) and self.task.pool_teaches:
            cosines, lengths = _cosines(kernel, train, pool)
            if not self.task.multilabel:
                trust = trust_in_guesses(cosines, lengths, len(train))
            strength = self.front_end.whitening_strength
            whitening = whiten(kernel, train, cosines[len(train) :, len(train) :], strength)
            del cosines
        dual, bias = self._ridge(kernel, train, pool, settings, trust)
        scores = kernel[:n] @ dual + bias
        return Solution(settings.weights, whitening.plain_dual(dual) if whitening else dual, bias, scores)

    def _ridge(
        self, kernel: np.ndarray, train: np.ndarray, pool: np.ndarray, settings: Settings, trust: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The dual and the bias. With a pool, a second set of scores takes it for "none of these"."""
        targets, parts = self.task.targets[train], [self._known_rows(train, settings.strength)]
        dual, sizes, others = _dual(kernel, *parts), targets.sum(axis=0), pool
        tilt = 0 if self.task.multilabel else settings.tilt
        if trust:
            scores = kernel[pool] @ dual + dual.sum(axis=0) - tilt * log_sizes(sizes)
            guesses = guess_labels(_cosines(kernel, train, pool)[0], targets, scores)
            parts.append(_guessed_rows(pool, guesses.targets, settings.strength))
            # The labels alone keep a share, which limits the harm of wrong or lopsided guesses.
            dual += _SHARE_OF_GUESSES * trust * (_dual(kernel, *parts) - dual)
            found, others = guesses.targets.sum(axis=0), pool[guesses.others]
            sizes = sizes + trust * 20 * found / (found + 20)
        bias = -tilt * log_sizes(sizes)
        if len(pool):
            noise = np.full(len(others), 0.001 * len(others) + 0.1)
            against_pool = _dual(kernel, *parts, _Rows(others, np.zeros((len(others), len(sizes))), noise))
            dual, bias = np.hstack([dual, against_pool]), np.append(bias, 0 * bias)
        return dual, bias + dual.sum(axis=0)

    def _known_rows(self, train: np.ndarray, strength: float) -> _Rows:
        task, count = self.task, self.n_augmentations
        targets, rows = task.targets[train], train + len(task.labelled) * np.arange(count)[:, None]
        noise = strength * count / sample_weights(targets, task.multilabel)
        return _Rows(rows.ravel(), np.tile(targets, (count, 1)), np.tile(noise, count))


def _cosines(kernel: np.ndarray, train: np.ndarray, pool: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = np.concatenate([train, pool])
    return cosines_of(kernel[np.ix_(both, both)])


def _guessed_rows(pool: np.ndarray, guessed: np.ndarray, strength: float) -> _Rows:
    """The guesses of a class weigh about the same in all, however many they are."""
    chosen = guessed.any(axis=1)
    peers = guessed[chosen] @ guessed.sum(axis=0)
    return _Rows(pool[chosen], guessed[chosen], 0.006 * peers + 0.1 + strength)


def _dual(kernel: np.ndarray, *parts: _Rows) -> np.ndarray:
    rows, targets, noise = map(np.concatenate, zip(*parts, strict=True))
    dual = np.zeros((len(kernel), targets.shape[1]), np.float32)
    dual[rows] = ridge_dual(kernel[rows][:, rows], targets, noise)
    return dual
