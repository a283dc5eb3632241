"""From a task to a head, its calibration and the evidence for it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from selftaught.classifier.calibration import Calibration, calibrate
from selftaught.classifier.evidence import (
    Evidence,
    enough_to_tell,
    held_out_decisions,
    score_of,
    tested_rows,
    weigh_evidence,
)
from selftaught.classifier.few_labels import MOST_LABELLED, fit_few
from selftaught.classifier.folds import even_subset, make_splits
from selftaught.classifier.many_labels import fit_many
from selftaught.classifier.paper_head import fit_paper_method
from selftaught.classifier.results import HeldOut
from selftaught.classifier.task import Fitted, Head, Split, Task
from selftaught.features.front_end import FrontEnd

_VALIDATION_ROWS = 3000
_ROWS_FOR_CURVE, _TESTS_FOR_CURVE = 2000, 300
Learner = Callable[[FrontEnd, Task, list[Split], bool], Fitted]


class Trained(NamedTuple):
    front_end: FrontEnd
    head: Head
    calibration: Calibration
    evidence: Evidence
    held_out: HeldOut | None


def train(
    method: str, task: Task, front_end: FrontEnd, without_pool: Callable[[], FrontEnd] | None
) -> Trained:
    """`without_pool` learns the front end from the labelled samples alone, to measure the pool's effect.

    If the pool clearly hurts, the default method does without its lessons.
    """
    learner, splits = _plan(method, task)
    head, held_out = learner(front_end, task, splits, True)
    assert head is not None
    rows = tested_rows(splits)
    scores = np.concatenate(held_out or [np.zeros((0, task.targets.shape[1]))])
    calibration = calibrate(scores, task.targets[rows], task.multilabel)
    if not enough_to_tell(task, splits):
        return Trained(front_end, head, calibration, Evidence(), None)
    ours = held_out_decisions(task, splits, held_out)
    if without_pool is None:
        evidence = weigh_evidence(task, splits, ours, None)
    else:
        plain = without_pool()
        theirs = learner(plain, replace(task, pool=None), splits, False).held_out
        evidence = weigh_evidence(task, splits, ours, held_out_decisions(task, splits, theirs))
        if method == "auto" and evidence.pool_effect and evidence.pool_effect.high < 0:
            alone = train(method, replace(task, pool_teaches=False), plain, None)
            score = alone.evidence.estimated_score
            return alone._replace(evidence=replace(evidence, estimated_score=score, pool_set_aside=True))
    seen = HeldOut(rows, task.targets[rows], ours, calibration.probabilities(scores))
    return Trained(front_end, head, calibration, evidence, seen)


def learning_curve(method: str, task: Task, front_end: FrontEnd) -> list[tuple[int, float]]:
    """(labelled samples, held-out score) for training sets halved down to about one per class."""
    task = task.subset(even_subset(task.targets, _ROWS_FOR_CURVE, task.seed))
    learner, splits = _plan(method, task)
    if not enough_to_tell(task, splits):
        return []
    splits = splits[: -(-_TESTS_FOR_CURVE // len(splits[0].test))]
    fewest, n_classes = min(len(split.train) for split in splits), task.targets.shape[1]
    sizes = [fewest >> halvings for halvings in range(4, -1, -1) if fewest >> halvings >= n_classes] or [
        fewest
    ]
    shrunk = [
        Split(rows[even_subset(task.targets[rows], size, task.seed + i)], test)
        for size in sizes
        for i, (rows, test) in enumerate(splits)
    ]
    held_out, truth = learner(front_end, task, shrunk, False).held_out, task.targets[tested_rows(splits)]
    curve = []
    for i, size in enumerate(sizes):
        decisions = held_out_decisions(task, splits, held_out[i * len(splits) : (i + 1) * len(splits)])
        curve.append((size, float(score_of(truth, decisions, task.multilabel, np.ones(len(truth))))))
    return curve


def _plan(method: str, task: Task) -> tuple[Learner, list[Split]]:
    n = len(task.labelled)
    if method != "auto":
        return partial(fit_paper_method, method), make_splits(task.targets, task.units, 3, task.seed)
    if n <= MOST_LABELLED:
        return fit_few, make_splits(task.targets, task.units, 5, task.seed)
    n_folds = max(5, n // _VALIDATION_ROWS)
    return fit_many, make_splits(task.targets, task.units, n_folds, task.seed, only=1)
