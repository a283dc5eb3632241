"""The folds of a task, and a head run over them."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from selftaught.execution import map_blocks, tracked
from selftaught.features.examples import random_rows
from selftaught.heads.calibrating import label_thresholds
from selftaught.heads.kernel_ridge import KernelRidgeLearner
from selftaught.heads.paper import PaperLearner
from selftaught.heads.protocol import Learner, TrainingSet
from selftaught.heads.streamed_ridge import StreamedRidgeLearner
from selftaught.heads.tables import table_learner
from selftaught.learning.folds import N_FOLDS, Split, consecutive_folds, fold_numbers, trainable_splits
from selftaught.targets.related import Related, find_related
from selftaught.targets.task import Task

_POOL_FOR_FOLDS = 1500  # twice as many take eight times as long, and add less than a point
_PAPER_FOLDS = 3  # their fits are slow


class HeldOutScores(NamedTuple):
    """The labelled `samples`, scored by heads that did not train on them."""

    samples: np.ndarray
    scores: np.ndarray

    def decisions(self, task: Task) -> np.ndarray:
        """Predicted labels. No sample's truth shapes the thresholds that decide it."""
        truth = task.targets[self.samples]
        if not task.coding.multilabel:
            return self.scores[:, : truth.shape[1]].argmax(axis=1)[:, None] == np.arange(truth.shape[1])
        decisions = np.zeros_like(truth)
        parts = np.unique(task.groups[self.samples], return_inverse=True)[1] % N_FOLDS
        for tested in (parts == part for part in np.unique(parts)):
            decisions[tested] = label_thresholds(self.scores[~tested], truth[~tested]).decisions(
                self.scores[tested]
            )
        return decisions


class Folds(NamedTuple):
    task: Task  # with related samples in one group, and some of the pool that is not related to them
    splits: list[Split]
    related: Related | None


def plan_folds(method: str, task: Task) -> Folds:
    related, in_memory = find_related(task), task.training_set.in_memory
    pool = task.pool[~related.in_pool]
    pool = pool[random_rows(len(pool), _POOL_FOR_FOLDS, np.random.default_rng(task.seed))]
    task = replace(task, groups=related.groups, pool=pool)
    # Streamed samples cannot be compared, so where some samples are related, any of them may be.
    used = np.flatnonzero(in_memory | (not related.beyond_copies))
    targets = task.targets[used]
    groups = task.groups[used]
    n_folds = N_FOLDS if method == "auto" else _PAPER_FOLDS
    if related.ordered:
        folds = consecutive_folds(targets, groups, n_folds)
    else:
        folds = fold_numbers(targets, groups, n_folds, task.seed)
    splits = [Split(used[train], used[test]) for train, test in trainable_splits(targets, groups, folds)]
    if method == "auto" and not in_memory.all():
        del splits[:1]  # this head takes its settings from samples that are never tested
    return Folds(task, splits, related)


def learner_for(method: str, task: Task, splits: list[Split]) -> Learner:
    data = task.training_set
    if method != "auto":
        from selftaught.methods.by_name import make_method

        return PaperLearner(data, make_method(method, task.seed, task.n_jobs), task.front_end)
    if cells := task.front_end.cells:
        return table_learner(data, cells, partial(_ridge_learner, splits=splits))
    return _ridge_learner(data, splits)


def _ridge_learner(data: TrainingSet, splits: list[Split]) -> Learner:
    return KernelRidgeLearner(data) if data.in_memory.all() else StreamedRidgeLearner(data, splits)


def cross_validate(learner: Learner, task: Task, splits: list[Split]) -> HeldOutScores:
    """Every choice that looks at labels is made anew from each split's training samples."""
    rows = task.labelled.rows[:, 0]
    splits = [Split(train, test[rows[test] >= 0]) for train, test in splits if (rows[test] >= 0).any()]

    def run(split: Split) -> np.ndarray:
        return learner.fit(split.train).scores(rows[split.test])

    scores = list(tracked(map_blocks(run, splits, task.n_jobs), "Cross-validating", len(splits)))
    samples = np.concatenate([np.zeros(0, int), *(split.test for split in splits)])
    return HeldOutScores(samples, np.concatenate(scores or [np.zeros((0, task.targets.shape[1]))]))
