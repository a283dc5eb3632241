"""The one driver that runs any head over the folds."""

from typing import NamedTuple

import numpy as np

from selftaught.classifier.near_copies import originals_of, purged
from selftaught.classifier.task import Task
from selftaught.execution import map_blocks, tracked
from selftaught.heads.calibration import calibrate
from selftaught.heads.kernel_ridge import KernelRidgeLearner
from selftaught.heads.nystroem_ridge import NystroemLearner
from selftaught.heads.paper import PaperLearner
from selftaught.heads.protocol import Fit, Learner
from selftaught.learning.folds import N_FOLDS, Split, fold_numbers, trainable_splits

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
        for own in (parts == part for part in np.unique(parts)):
            decisions[own] = calibrate(self.scores[~own], truth[~own], True).decisions(self.scores[own])
        return decisions


def splits_for(method: str, task: Task) -> list[Split]:
    folds = fold_numbers(task.targets, task.groups, N_FOLDS if method == "auto" else _PAPER_FOLDS, task.seed)
    splits = trainable_splits(task.targets, task.groups, folds)
    if not task.training_set.in_memory.all():
        return splits[method == "auto" :]  # the default head then takes its settings from the first fold
    if task.labelled.source.kind == "table":  # rows of a few columns are often close by chance
        return splits
    originals = originals_of(task.labelled.kernel(), task.targets, task.labelled.fingerprints)
    return [Split(purged(split, originals, task.targets), split.test) for split in splits]


def learner_for(method: str, task: Task, splits: list[Split]) -> Learner:
    data = task.training_set
    if method != "auto":
        from selftaught.methods.by_name import make_method

        return PaperLearner(data, make_method(method, task.seed, task.n_jobs), task.front_end)
    return KernelRidgeLearner(data) if data.in_memory.all() else NystroemLearner(data, splits)


def cross_validate(learner: Learner, task: Task, splits: list[Split]) -> HeldOutScores:
    """Every choice that looks at labels is made anew from each split's training samples."""
    rows = task.labelled.rows[:, 0]
    splits = [Split(train, test[rows[test] >= 0]) for train, test in splits if (rows[test] >= 0).any()]

    def run(split: Split) -> np.ndarray:
        return learner.fit(split.train).scores(rows[split.test])

    scores = list(tracked(map_blocks(run, splits, task.n_jobs), "Cross-validating", len(splits)))
    samples = np.concatenate([np.zeros(0, int), *(split.test for split in splits)])
    return HeldOutScores(samples, np.concatenate(scores or [np.zeros((0, task.targets.shape[1]))]))


def fit_all(learner: Learner, task: Task) -> Fit:
    return learner.fit(np.arange(len(task.targets)))
