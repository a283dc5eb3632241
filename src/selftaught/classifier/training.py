"""From a task to a head, its calibration and the evidence for it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from selftaught.classifier.cross_validation import cross_validate, fit_all, learner_for, splits_for
from selftaught.classifier.evidence import Evidence, enough_to_tell, weigh_evidence
from selftaught.classifier.results import HeldOut
from selftaught.classifier.task import Task
from selftaught.heads.calibration import Calibration, calibrate
from selftaught.heads.protocol import Head
from selftaught.learning.folds import Split, balanced_subset
from selftaught.learning.metrics import balanced_score

_SAMPLES_FOR_CURVE, _TESTS_FOR_CURVE, _HALVINGS = 2000, 300, 4  # a rough curve is enough


class Trained(NamedTuple):
    task: Task  # without the pool's lessons, if it was set aside
    head: Head
    calibration: Calibration
    evidence: Evidence = Evidence()
    held_out: HeldOut | None = None


def train(method: str, task: Task, estimate: bool = True) -> Trained:
    """If the pool clearly hurts, the default method does without its lessons."""
    splits = splits_for(method, task) if estimate else []
    learner = learner_for(method, task, splits)
    held = cross_validate(learner, task, splits)
    truth = task.targets[held.samples]
    calibration = calibrate(held.scores, truth, task.coding.multilabel)
    trained = Trained(task, fit_all(learner, task).head(), calibration)
    del learner  # its matrices are large
    if not enough_to_tell(task, held.samples):
        return trained
    decisions, without_pool = held.decisions(task), None
    if task.n_pool and task.pool_teaches:
        alone = task.untaught(keep_pool=False)
        without_pool = decisions  # a streamed ridge learns from the pool through its front end only
        if method != "auto" or alone.front_end is not task.front_end or task.training_set.in_memory.all():
            without_pool = cross_validate(learner_for(method, alone, splits), alone, splits).decisions(alone)
    evidence = weigh_evidence(task, splits, held.samples, decisions, without_pool)
    if method == "auto" and evidence.pool_effect and evidence.pool_effect.high < 0:
        trained = train(method, task.untaught(keep_pool=True))
        aside = replace(trained.evidence, pool_effect=evidence.pool_effect, pool_set_aside=True)
        return trained._replace(evidence=aside)
    held_out = HeldOut(held.samples, truth, decisions, calibration.probabilities(held.scores))
    return trained._replace(evidence=evidence, held_out=held_out)


def learning_curve(method: str, task: Task) -> list[tuple[int, float]]:
    """(labelled samples, held-out score) for training sets halved down to about one per class."""
    in_memory = np.flatnonzero(task.training_set.in_memory)
    task = task.subset(in_memory[balanced_subset(task.targets[in_memory], _SAMPLES_FOR_CURVE, task.seed)])
    splits = splits_for(method, task)
    if not splits or not enough_to_tell(task, np.concatenate([split.test for split in splits])):
        return []
    splits = splits[: -(-_TESTS_FOR_CURVE // len(splits[0].test))]
    learner, most = learner_for(method, task, splits), min(len(split.train) for split in splits)
    sizes = [most >> halvings for halvings in range(_HALVINGS, 0, -1)]
    curve = []
    for size in [*(size for size in sizes if size >= task.targets.shape[1]), most]:
        shrunk = [
            Split(train[balanced_subset(task.targets[train], size, task.seed + i)], test)
            for i, (train, test) in enumerate(splits)
        ]
        held = cross_validate(learner, task, shrunk)
        score = balanced_score(task.targets[held.samples], held.decisions(task), task.coding.multilabel)
        curve.append((size, float(score)))
    return curve
