"""Heads fitted to the labels so far, on rows of the working set."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from selftaught.classifier import SelfTaughtClassifier
from selftaught.classifier.evidence import Interval
from selftaught.classifier.task import Task
from selftaught.data.labels import label_matrix
from selftaught.execution import row_blocks, single_threaded_blas
from selftaught.features.examples import random_rows
from selftaught.heads.calibration import Calibration, Scored
from selftaught.learning.folds import balanced_subset, merged_groups
from selftaught.learning.labels import encode_labels
from selftaught.learning.metrics import Counts
from selftaught.page.rows import NONE_OF_THESE
from selftaught.page.working_set import WorkingSet

Labels = Mapping[int, tuple[str, ...]]  # by position, the oldest first; empty for "none of these"
# A refit costs the cube of its rows. These keep it to a third of a second; the saved model has no such cap.
_POOL_FOR_REFIT, _LABELS_FOR_REFIT = 800, 800
_SCORED_AT_ONCE = 256  # rows, so that their features stay in the processor's cache
LATEST, _LATEST_SHARE = (
    24,
    1 / 4,
)  # the labels whose effect is measured: two batches, or more if there are many


@dataclass(frozen=True)
class Guesses:
    """What a head says of each row of the working set."""

    classes: list[str]
    labels: list[tuple[str, ...]]
    confidence: np.ndarray
    probabilities: np.ndarray


class Estimate(NamedTuple):
    """What takes folds, and so comes later than the guesses."""

    classes: list[str]
    several: bool
    score: Interval | None
    calibration: Calibration
    weakest: str | None  # the class with the lowest held-out F1
    doubted: dict[int, tuple[str, ...]]  # by position, what a head that never saw the sample says instead
    n_latest: int
    moved: float | None  # the share of the unlabelled samples whose answer the latest labels changed


def label_array(labels: list[tuple[str, ...]]) -> tuple[np.ndarray, tuple[str, ...] | None] | None:
    """The `y` that `fit` would read from the table, and its columns' names. None if it has one class."""
    if max(map(len, labels), default=0) > 1:
        names = tuple(sorted({name for own in labels for name in own}))
        return label_matrix(labels, names), names
    y = np.array([own[0] if own else NONE_OF_THESE for own in labels])
    return (y, None) if len(set(y)) > 1 else None


def guess(working: WorkingSet, labels: Labels, seed: int, latest: Estimate | None = None) -> Guesses | None:
    """Without folds, so the calibration is that of the `latest` estimate where it fits."""
    if (task := _task(working, labels, seed)) is None:
        return None
    model = SelfTaughtClassifier(n_jobs=task.n_jobs).fit(task, estimate=False)
    if latest and (latest.classes, latest.several) == (model.classes_.tolist(), model.multilabel_):
        model.calibration_ = latest.calibration
    return _guesses(model, working)


def estimate(working: WorkingSet, labels: Labels, seed: int) -> Estimate | None:
    if (task := _task(working, labels, seed)) is None:
        return None
    model = SelfTaughtClassifier(n_jobs=task.n_jobs).fit(task)
    classes, held, weakest, doubted = model.classes_.tolist(), model.held_out_, None, {}
    if held is not None:
        counts = Counts.of(held.truth, held.decisions)
        f1 = np.where((counts.true > 0) & (model.classes_ != NONE_OF_THESE), counts.f1, 1)
        weakest = classes[f1.argmin()] if f1.min() < 1 else None
        for row in np.flatnonzero((held.truth != held.decisions).any(axis=1)):
            position = int(task.labelled.positions[held.rows[row]])
            doubted[position] = _without_none(model.classes_[held.decisions[row]].tolist())
    n_latest, moved = max(LATEST, int(_LATEST_SHARE * len(labels))), None
    free = np.flatnonzero(~np.isin(working.encoded.positions, list(labels)))
    earlier = dict(list(labels.items())[:-n_latest])
    if len(free) and len(earlier) >= LATEST // 2 and (before := guess(working, earlier, seed)):
        now = _guesses(model, working)
        moved = float(np.mean([before.labels[row] != now.labels[row] for row in free]))
    score = model.evidence_.estimated_score
    return Estimate(classes, model.multilabel_, score, model.calibration_, weakest, doubted, n_latest, moved)


def shares(guesses: Guesses, rows: list[int]) -> dict[str, float]:
    """Of these rows, the share that gets each label."""
    counts = Counter(name for row in rows for name in guesses.labels[row] or [NONE_OF_THESE])
    return {name: count / len(rows) for name, count in counts.items()}


def _task(working: WorkingSet, labels: Labels, seed: int) -> Task | None:
    everyone = working.encoded
    labelled = everyone[working.rows(sorted(labels))]  # in the pool's order, by which related samples show
    if (found := label_array([labels[at] for at in labelled.positions.tolist()])) is None:
        return None
    coding, targets = encode_labels(found[0], len(labelled), found[1])
    pool = everyone[~np.isin(everyone.fingerprints, labelled.fingerprints)]
    pool = pool[random_rows(len(pool), _POOL_FOR_REFIT, np.random.default_rng(seed))]
    groups = merged_groups(np.arange(len(labelled)), labelled.samples.groups)
    # With no count of the pool, `fit` spares itself the run without it.
    task = Task(labelled, pool, coding, targets, groups, 0, seed, everyone.features.n_jobs)
    return task.subset(balanced_subset(targets, _LABELS_FOR_REFIT, seed))


def _guesses(model: SelfTaughtClassifier, working: WorkingSet) -> Guesses:
    encoded, scorer = working.encoded, model._scorer()
    with single_threaded_blas():
        parts = [
            scorer.score([block[rows] for block in encoded.features.blocks], encoded.vitals[rows])
            for rows in row_blocks(len(encoded), _SCORED_AT_ONCE)
        ]
    scored = Scored(*map(np.concatenate, zip(*parts, strict=True)))
    labels, confidence, _ = zip(*model._answers(scored), strict=True)
    probabilities = model.calibration_.probabilities(scored)
    return Guesses(
        model.classes_.tolist(), list(map(_without_none, labels)), np.array(confidence), probabilities
    )


def _without_none(labels: list[str]) -> tuple[str, ...]:
    return tuple(name for name in labels if name != NONE_OF_THESE)
