"""Occlusion: a part matters as far as the score falls without it. Places of one class need no trials."""

import os
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from selftaught.classifier.estimator import SelfTaughtClassifier
from selftaught.classifier.loading import load
from selftaught.classifier.one_class import SelfTaughtOneClass
from selftaught.classifier.one_class.estimator import LABELS
from selftaught.data import Samples, Table
from selftaught.data.messages import listing
from selftaught.data.sources import Held
from selftaught.data.spelling import label_text
from selftaught.errors import InputError
from selftaught.execution import map_blocks, reporting, row_blocks, tracked
from selftaught.features.decoded import n_bytes
from selftaught.features.encoding import refuse_unreadable
from selftaught.features.parts import GridParts, Parts

_BYTES_AT_ONCE = 1 << 26  # of a sample's variants


@dataclass(frozen=True, eq=False)
class Explanation:
    sample: str
    kind: str
    label: Any
    score: float  # the lead of `label` over the best other class; for one class, the oddness
    value: Any  # the decoded sample
    heat: np.ndarray  # for each pixel, point or one of `parts`; above 0 speaks for `label`, or for "unusual"
    parts: list[str]  # a text's distinct words, and the names of columns; otherwise empty
    one_class: bool = False


def explain(model: Any, X: Any, label: Any = None, *, trials: int | None = None) -> list[Explanation]:
    """Why a classifier or a one-class model, or one in a file, answers as it does for each sample.

    With `label`, a classifier shows what speaks for that class instead of the one that it chose.
    More `trials` for each sample give a finer map, and take longer.
    """
    return list(explanations(model, X, label, trials=trials))


def explanations(
    model: Any, X: Any, label: Any = None, *, trials: int | None = None
) -> Iterator[Explanation]:
    """As `explain`, one at a time."""
    model = load(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(model, SelfTaughtClassifier | SelfTaughtOneClass):
        raise InputError(f"explain takes a classifier or a one-class model, not a {type(model).__name__}")
    if trials is not None and not (isinstance(trials, Integral) and trials >= 1):
        raise InputError(f"trials must be a whole number from 1 up, not {trials!r}")
    model = copy(model)
    model.longest_recording_ = 0.0  # or each sample's trials would be counted as so many long recordings
    samples, column = model._samples(X), None if label is None else _column_of(model, label)

    def explained(position: int) -> Explanation:
        return _explained(model, samples[position], column, trials or samples.traits.trials)

    # Trials are spread over the threads by the model itself.
    found = map_blocks(explained, range(len(samples)), model.n_jobs if _has_places(model) else 1)
    return iter(tracked(found, "Explaining", len(samples)))


def _has_places(model: Any) -> bool:
    return isinstance(model, SelfTaughtOneClass) and bool(model.places_)


def _column_of(model: Any, label: Any) -> int:
    if isinstance(model, SelfTaughtOneClass):
        raise InputError("a one-class model shows what is unusual, and takes no label")
    names = [label_text(name) for name in model.classes_.tolist()]
    if label_text(label) not in names:
        raise InputError(f"there is no class {label!r}; the model's classes are {listing(names)}")
    return names.index(label_text(label))


def _explained(model: Any, sample: Samples, column: int | None, most: int) -> Explanation:
    values, problems = sample.decode(**model.front_end_.decode_hints)
    refuse_unreadable({sample.names[i]: why for i, why in problems.items()})
    value, one_class = (
        values if sample.traits.is_tabular else values[0],
        isinstance(model, SelfTaughtOneClass),
    )
    parts = sample.traits.parts(value, sample.schema, model.front_end_, most)
    if _has_places(model):
        score, cells = model._oddness_and_heat(value)
        heat, names = parts.heat(cells), []
    else:
        removed = parts.trials()
        scores = scores_without(model, sample, parts, np.insert(removed, 0, False, axis=0))
        column = int(scores[0].argmax()) if column is None else column
        leads = scores[:, 0] if one_class else leads_of(model, scores, column)
        falls = (leads[0] - leads[1:]) @ removed / removed.sum(axis=0)
        if isinstance(parts, GridParts) and np.median(falls) * leads[0] < 0:
            falls -= np.median(falls)  # any gap has an effect of its own, which is no evidence of the sample
        score, heat, names = leads[0], parts.heat(falls), parts.names
    label = LABELS[int(score > 1)] if one_class else model.classes_.tolist()[column]
    return Explanation(sample.names[0], sample.kind, label, float(score), value, heat, names, one_class)


def scores_without(model: Any, sample: Samples, parts: Parts, removed: np.ndarray) -> np.ndarray:
    """For each row of `removed`, a column per class, or the oddness alone."""
    is_table, found = sample.traits.is_tabular, []
    size = 1 if is_table else n_bytes(parts.without(removed[0])[0])
    for some in row_blocks(len(removed), 1 + _BYTES_AT_ONCE // max(1, size)):
        ways = [parts.without(own) for own in removed[some]]
        variants, counts = [variant for own in ways for variant in own], np.array([len(own) for own in ways])
        held = Held(Table.stacked(variants) if is_table else variants)
        with reporting(lambda steps, *_: iter(steps)):  # a bar for each sample would only flicker
            scores = model.decision_function(Samples(sample.schema, held, range(len(variants))))
        found.append(
            np.add.reduceat(scores.reshape(len(variants), -1), counts.cumsum() - counts) / counts[:, None]
        )
    scores = np.concatenate(found)
    if isinstance(model, SelfTaughtOneClass):
        return 1 - scores
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] < len(model.classes_) else scores


def leads_of(model: Any, scores: np.ndarray, column: int) -> np.ndarray:
    """Over the class that is the best other one in the first row. One of several labels has no rival."""
    if model.multilabel_:
        return scores[:, column]
    others = np.delete(scores, column, axis=1)
    return scores[:, column] - others[:, others[0].argmax()]
