"""A search through recordings of any length, block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from selftaught.classifier.events.evidence import Confidence
from selftaught.data.recordings import Recording
from selftaught.execution import map_blocks, row_blocks, tracked
from selftaught.features.steps import Excerpt, StepFeatures
from selftaught.heads.stretches import StretchHead
from selftaught.learning.events import EVENT, merged, suppressed
from selftaught.store import stored

_BLOCK = 4096  # steps


@stored("event-finder")
@dataclass
class Finder:
    features: StepFeatures
    head: StretchHead
    confidence: Confidence
    labels: list[str]
    longest: np.ndarray  # mark of each class, in steps
    by_class: bool  # whether events of different classes may lie on each other

    def find(self, recording: Recording, least: float, n_jobs: int | None, block: int = _BLOCK) -> np.ndarray:
        """The events above this confidence, with times in steps and their confidence for a score."""
        n_steps = self.features.meter.n_steps(recording)
        blocks = row_blocks(n_steps, block)
        found = map_blocks(
            partial(self._search, recording, self.confidence.least_score(least)), blocks, n_jobs
        )
        shown = tracked(found, "Searching", len(blocks))
        parts = [suppressed(own, self.by_class) for own in _apart(zip(blocks, shown, strict=True))]
        events = merged(np.concatenate(parts), self.longest)
        events["score"] = self.confidence(events["score"])
        return events

    def _search(self, recording: Recording, least: float, steps: slice) -> np.ndarray:
        before, after = self.head.shape.margins
        encoded = self.features.encode(Excerpt(recording, steps.start - before, steps.stop + after))
        return self.head.candidates(encoded, steps.start, steps.stop, least)


def _apart(blocks: Iterator[tuple[slice, np.ndarray]]) -> Iterator[np.ndarray]:
    """The candidates in batches that share no time, so that no batch bears on the choice within another."""
    waiting = np.empty(0, EVENT)
    for steps, found in blocks:
        waiting = np.concatenate([waiting, np.sort(found, order=["start", "end", "label"])])
        reached = np.r_[-1, np.maximum.accumulate(waiting["end"])]
        settled = np.flatnonzero(reached <= np.r_[waiting["start"], steps.stop])[-1]
        yield waiting[:settled]
        waiting = waiting[settled:]
    yield waiting
