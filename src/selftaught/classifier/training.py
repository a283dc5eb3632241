"""From a task to a head, its calibration and the evidence for it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from selftaught.classifier.cross_validation import Folds, cross_validate, learner_for, plan_folds
from selftaught.classifier.evidence import (
    Evidence,
    enough_to_tell,
    for_the_pool,
    held_out_without_pool,
    weigh_evidence,
)
from selftaught.classifier.results import HeldOut
from selftaught.classifier.task import Task
from selftaught.features.encoded import EncodedSamples
from selftaught.features.examples import random_rows
from selftaught.heads.calibrating import calibrate
from selftaught.heads.calibration import Calibration, Scored
from selftaught.heads.novelty import Novelty
from selftaught.heads.overlap import pool_overlap
from selftaught.heads.protocol import Fit, Head
from selftaught.heads.set_aside import lopsidedness, pool_hurts
from selftaught.heads.shares import matched_shares
from selftaught.learning.folds import Split, balanced_subset
from selftaught.learning.kernels import cosines_of
from selftaught.learning.metrics import balanced_score

_SAMPLES_FOR_CURVE, _TESTS_FOR_CURVE, _HALVINGS = 2000, 300, 4  # a rough curve is enough
_POOL_FOR_SHARES, _LABELLED_FOR_OVERLAP = 1000, 100  # more would not make the shares any surer
_LEAST_OVERLAP = 0.4  # below that for pseudo-labels, since a rare class has few neighbours in its own pool
_UNTESTED_SLOPE = 1 / 10  # of the usual, where each class is one recording, and may be told by that alone


class Trained(NamedTuple):
    task: Task  # without the pool's lessons, if it was set aside
    head: Head
    novelty: Novelty
    calibration: Calibration
    evidence: Evidence
    held_out: HeldOut | None


def train(method: str, task: Task, estimate: bool = True) -> Trained:
    """The default method does without a pool that hurts."""
    folds = plan_folds(method, task) if estimate else Folds(task, [], None)
    learner = learner_for(method, folds.task, folds.splits)
    held = cross_validate(learner, folds.task, folds.splits)
    truth, decisions = task.targets[held.samples], held.decisions(folds.task)
    alone, shares = held_out_without_pool(method, folds, held), _rough_shares(task)
    evidence = weigh_evidence(method, folds, learner, held.samples, decisions, alone)
    some = _some_labelled(task)
    rows = task.labelled.rows[some, 0], task.pool.rows[:, 0]
    lopsided = lopsidedness(shares, task.labelled.features.blocks, *rows, task.targets[some])
    if method == "auto" and alone is not None and pool_hurts(held.scores, alone.scores, truth, lopsided):
        del learner  # its matrices are large
        trained = train(method, task.untaught(keep_pool=True))
        aside = replace(trained.evidence, pool_effect=evidence.pool_effect, pool_set_aside=True)
        return trained._replace(evidence=aside)
    evidence = for_the_pool(evidence, folds.task, overlaps=shares is not None)
    if len(folds.task.pool) < len(task.pool) and task.training_set.in_memory.all():
        learner = learner_for(method, task, [])  # the model itself learns from the whole pool
    fit = learner.fit(np.arange(len(task.targets)))
    novelty = Novelty.learn(task.labelled[task.training_set.in_memory])
    scored = _judged(novelty, task.labelled[held.samples], held.scores)
    # Picks may be too remote to show an overlap, but their pool holds the classes.
    pool = None if shares is None and not evidence.picked else _familiar_pool(task, fit, novelty)
    calibration = calibrate(scored, truth, task.coding.multilabel, task.targets.mean(axis=0), pool)
    if evidence.n_related and not len(truth) and not task.coding.multilabel:
        calibration.slope *= _UNTESTED_SLOPE
    held_out = HeldOut(held.samples, truth, decisions, calibration.probabilities(scored))
    told = evidence.estimated_score is not None
    return Trained(task, fit.head(), novelty, calibration, evidence, held_out if told else None)


def _judged(novelty: Novelty, samples: EncodedSamples, scores: np.ndarray) -> Scored:
    return Scored(scores, *novelty.judge(samples.blocks, samples.vitals[samples.rows[:, 0]]))


def _some_pool(task: Task) -> EncodedSamples:
    return task.pool[random_rows(len(task.pool), _POOL_FOR_SHARES, np.random.default_rng(task.seed))]


def _some_labelled(task: Task) -> np.ndarray:
    in_memory = np.flatnonzero(task.training_set.in_memory)
    return in_memory[balanced_subset(task.targets[in_memory], _LABELLED_FOR_OVERLAP, task.seed)]


def _rough_shares(task: Task) -> np.ndarray | None:
    """Of the classes in the pool, before any head is fitted; None unless it holds them."""
    if task.coding.multilabel or not len(task.pool):
        return None
    own = _some_labelled(task)
    rows, n = np.concatenate([task.labelled.rows[own, 0], _some_pool(task).rows[:, 0]]), len(own)
    kernel, targets = task.pool.features.weighted(task.front_end.prior_weights, rows), task.targets[own]
    shares = matched_shares(kernel[:n, :n], kernel[:n, n:].mean(axis=1), targets[:, targets.any(axis=0)])
    return shares if pool_overlap(*cosines_of(kernel), n) >= _LEAST_OVERLAP else None


def _familiar_pool(task: Task, fit: Fit, novelty: Novelty) -> Scored | None:
    pool = _some_pool(task)
    scored = _judged(novelty, pool, fit.scores(pool.rows[:, 0]))
    return scored.take(scored.familiarity == 1) if (scored.familiarity == 1).any() else None


def learning_curve(method: str, task: Task) -> list[tuple[int, float]]:
    """(labelled samples, held-out score) for training sets halved down to about one per class."""
    in_memory = np.flatnonzero(task.training_set.in_memory)
    task = task.subset(in_memory[balanced_subset(task.targets[in_memory], _SAMPLES_FOR_CURVE, task.seed)])
    task, splits, _ = plan_folds(method, task)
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
