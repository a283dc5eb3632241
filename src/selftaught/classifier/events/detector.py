"""The detector that users hold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from selftaught.classifier.estimator import SelfTaughtClassifier
from selftaught.classifier.events import timeline
from selftaught.classifier.events.evidence import weigh
from selftaught.classifier.events.finder import Finder, Steady
from selftaught.classifier.task import Task
from selftaught.data import Samples
from selftaught.data.joining import join
from selftaught.data.recordings import Recordings
from selftaught.errors import InputError
from selftaught.execution import single_threaded_blas
from selftaught.heads import stretch_training
from selftaught.reading import as_samples, read_labelled
from selftaught.reading.marks.marked import BACKGROUND, Marks, given_marks
from selftaught.store import stored

_BACKGROUND_SAMPLES = (20, 100)  # at least and at most, for the classifier of a single kind of event
_NO_MARKS = (
    "a detector needs marked stretches of sound or signals, with unmarked time between them: a table with "
    "file, start, end and label, an Audacity label file, or a Raven selection table"
)


class Event(NamedTuple):
    """`start` and `end` are in seconds for sound, and else in points."""

    file: str
    start: float
    end: float
    label: str
    confidence: float


@stored("SelfTaughtDetector")
class SelfTaughtDetector(SelfTaughtClassifier):
    """Finds events in long recordings of sound or signals, from a few marked ones.

    It is also the `SelfTaughtClassifier` of the marked stretches, and has the same parameters.

    Attributes
    ----------
    event_evidence_ : what was found in held-out stretches, with `f1`; None with too few marks.
    min_confidence_ : the confidence above which `detect` gives an event.
    """

    def fit(
        self,
        X: Any,
        y: Any = None,
        pool: Any = None,
        groups: Any = None,
        *,
        marks: Sequence[Sequence[Any]] | None = None,
        **options: Any,
    ) -> "SelfTaughtDetector":
        """Learn from marked stretches. What is unmarked in their recordings is background.

        `X` is a table, a label file or a folder, or a list of them. Or `X` is the recordings, and `marks`
        has rows of (recording's number, start, end, label). The rest is as for `SelfTaughtClassifier`.
        """
        if marks is not None:
            X, y = given_marks(as_samples(X, kind=self.kind), marks)
        task = self.prepare(X, y, pool, groups)
        super().fit(task, **options)
        stretches = replace(task.labelled.source, label_names=tuple(map(str, task.coding.classes)))
        if (marked := Marks.of(stretches, task.targets)) is None:
            raise InputError(_NO_MARKS)
        with single_threaded_blas():
            return self._fit_finder(marked, task.seed)

    def prepare(self, X: Any, y: Any = None, pool: Any = None, groups: Any = None) -> Task:
        """Where the marks are of one class, some unmarked stretches make the second."""
        if isinstance(X, Task):
            return super().prepare(X, y, pool, groups)
        if y is None:
            X, y = read_labelled(X if isinstance(X, list | tuple) else [X], kind=self.kind)
        X = as_samples(X, kind=self.kind, grouped=True)
        if (
            len(y) == len(X)
            and np.ndim(y) == 1
            and len(np.unique(y)) == 1
            and (marks := Marks.of(X, np.asarray(y)))
        ):
            rng = np.random.default_rng(self._options().seed)
            unmarked = marks.background(int(np.clip(len(X), *_BACKGROUND_SAMPLES)), rng)
            X, groups = replace(X, groups=X.groups if groups is None else np.asarray(groups)), None
            X, y = join([(X, np.asarray(y)), (unmarked, np.full(len(unmarked), BACKGROUND))], ["", ""])
        return super().prepare(X, y, pool, groups)

    @property
    def min_confidence_(self) -> float:
        return self.finder_.confidence.cut

    def detect(self, X: Any, min_confidence: float | None = None) -> list[Event]:
        """The events in the recordings `X`, in order. A recording that cannot be read is an error."""
        samples, events = self._samples(X), []
        for name, found in zip(samples.names, self.detections(samples, min_confidence), strict=True):
            if isinstance(found, str):
                raise InputError(f"{name}: {found}")
            events += found
        return events

    def detections(self, X: Any, min_confidence: float | None = None) -> Iterator[list[Event] | str]:
        """For each recording in turn its events, or else why it cannot be read."""
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        samples = self._samples(X)
        return self._detections(samples, self.min_confidence_ if min_confidence is None else min_confidence)

    def _detections(self, samples: Samples, least: float) -> Iterator[list[Event] | str]:
        recordings, finder, is_sound = Recordings(samples), self.finder_, samples.traits.is_sound
        for index, name in enumerate(samples.names):
            try:
                recording = recordings[index]
                found = finder.find(recording, least, self.n_jobs)
            except InputError as error:
                yield str(error)
                continue
            duration = recording.length / ((recording.rate or 1) if is_sound else 1)
            spans = (np.column_stack([found["start"], found["end"]]) * finder.features.meter.step).clip(
                0, duration
            )
            spans = spans.round(4) if is_sound else spans.round().astype(int)
            rows = zip(spans.tolist(), found["label"].tolist(), found["score"].tolist(), strict=True)
            yield [Event(name, a, b, finder.labels[label], sure) for (a, b), label, sure in rows if a < b]

    def _fit_finder(self, marks: Marks, seed: int) -> "SelfTaughtDetector":
        classes = np.unique(marks.labels)
        features, shape, line = timeline.prepare(marks, classes, seed, self.n_jobs)
        head, held = stretch_training.train(line, shape, features.widths, seed, self.n_jobs)
        features = features.first_blocks(len(head.shape.gains))
        duration = float(line.weights @ (line.folds >= 0)) * features.meter.step
        confidence, self.event_evidence_ = weigh(held, duration)
        steady = Steady.learn(line, len(head.shape.gains), len(classes))
        self.finder_ = Finder(features, head, steady, confidence, classes.tolist(), line.by_class)
        return self


def estimator_for(samples: Samples, y: np.ndarray) -> type[SelfTaughtClassifier]:
    """Marked stretches make a detector, unless they cover their recordings."""
    return SelfTaughtDetector if Marks.of(samples, y) else SelfTaughtClassifier
