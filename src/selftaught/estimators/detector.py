"""The detector that users hold."""

from collections.abc import Iterator, Sequence
from typing import Any

from selftaught.estimators.base import fitted
from selftaught.estimators.classifier import SelfTaughtClassifier
from selftaught.features.front_end import Options
from selftaught.models.training import train
from selftaught.reading import as_samples, read_labelled
from selftaught.reading.marks.marked import given_marks
from selftaught.targets.answers import Event
from selftaught.targets.classes.target import target_of
from selftaught.targets.events.target import Events, with_background
from selftaught.targets.task import Task


class SelfTaughtDetector(SelfTaughtClassifier):
    """Finds events in long recordings of sound or signals, from a few marked ones.

    It is also the `SelfTaughtClassifier` of the marked stretches, and has the same parameters.

    Attributes
    ----------
    event_evidence_ : what was found in held-out stretches, with `f1`; None with too few marks.
    min_confidence_ : the confidence above which `detect` gives an event.
    """

    event_evidence_, min_confidence_ = fitted("finder.evidence"), fitted("finder.confidence.cut")

    def fit(
        self,
        X: Any,
        y: Any = None,
        pool: Any = None,
        groups: Any = None,
        *,
        marks: Sequence[Sequence[Any]] | None = None,
        estimate: bool = True,
        describe: Any = None,
    ) -> "SelfTaughtDetector":
        """Learn from marked stretches. What is unmarked in their recordings is background.

        `X` is a table, a label file or a folder, or a list of them. Or `X` is the recordings, and `marks`
        has rows of (recording's number, start, end, label). The rest is as for `SelfTaughtClassifier`.
        """
        if marks is not None:
            X, y = given_marks(as_samples(X, kind=self.kind), marks)
        task = self.prepare(X, y, pool, groups).described(describe)
        stretches = train(target_of(task, self.method, estimate))
        return self._keep(train(Events.of(task, stretches)), "SelfTaughtDetector")

    def prepare(self, X: Any, y: Any = None, pool: Any = None, groups: Any = None) -> Task:
        """Where the marks are of one class, some unmarked stretches make the second."""
        if not isinstance(X, Task):
            if y is None:
                X, y = read_labelled(X if isinstance(X, list | tuple) else [X], kind=self.kind)
            samples = as_samples(X, kind=self.kind, grouped=True)
            X, y, groups = with_background(samples, y, groups, Options.of(self.random_state).seed)
        return super().prepare(X, y, pool, groups)

    def detect(self, X: Any, min_confidence: float | None = None) -> list[Event]:
        """The events in the recordings `X`, in order. A recording that cannot be read is an error."""
        found = self.model_.answer(X, strict=True, events=True, min_confidence=min_confidence)
        return [event for answers in found for event in answers.events()]

    def detections(self, X: Any, min_confidence: float | None = None) -> Iterator[list[Event] | str]:
        """For each recording in turn its events, or else why it cannot be read."""
        found = self.model_.answer(X, events=True, min_confidence=min_confidence)
        return (answers.problems.get(0) or answers.events() for answers in found)
