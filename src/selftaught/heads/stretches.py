"""The head of a detector: kernel ridge on the mean features of a stretch's parts, and of its two flanks."""

from dataclasses import dataclass

import numpy as np

from selftaught.execution import row_blocks
from selftaught.learning.events import EVENT, events_of
from selftaught.store import stored

_STRETCHES_AT_ONCE = 512  # their features stay in the cache


@stored("stretch-shape", n_parts=16, starts_per_length=64)
@dataclass(frozen=True)
class StretchShape:
    """Which stretches are tried, and what is taken from each."""

    lengths: np.ndarray  # in steps
    plausible: np.ndarray  # lengths x classes: a factor on the score, from 0 to 1
    usual: float  # the median length of a mark
    gains: np.ndarray  # of the first step features; any others are not used
    flank: float  # of the geometric mean of a stretch's length and the usual one
    n_parts: int = 3
    flank_gain: float = 0.5
    softness: float = 0.1  # keeps a stretch of bare background from being scaled up to length 1
    starts_per_length: int = 6

    def __post_init__(self) -> None:
        if not 1 <= self.lengths.min() <= self.lengths.max() < 1 << 16:
            raise ValueError("the lengths of events are out of range")

    @property
    def margins(self) -> tuple[int, int]:
        """How many steps before and after its start a stretch can look."""
        edges = self._edges(np.zeros(1), self.lengths[-1:])[0]
        return int(-edges[0]), int(edges[-1]) + 1

    def sums(self, steps: np.ndarray) -> np.ndarray:
        """Running sums, from which the mean of any part is one difference."""
        sums = np.zeros((len(steps) + 1, len(self.gains)))
        np.cumsum(steps[:, : len(self.gains)] * self.gains, axis=0, dtype=float, out=sums[1:])
        return sums

    def rows(self, sums: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        edges = self._edges(starts, lengths).clip(0, len(sums) - 1)
        gains = np.r_[self.flank_gain, np.ones(self.n_parts), self.flank_gain] / np.diff(edges).clip(1)
        means = np.diff(sums[edges], axis=1).astype(np.float32)
        means *= gains[..., None].astype(np.float32)
        return means.reshape(len(starts), -1)

    def normalised(self, rows: np.ndarray) -> np.ndarray:
        """Scale the rows to about length 1, in place, so that a faint event resembles a strong one."""
        rows /= np.sqrt(np.vecdot(rows, rows) + self.softness)[:, None]
        return rows

    def grid(self, first: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """The start, and the place in `lengths`, of each stretch that starts between these steps."""
        strides = (self.lengths // self.starts_per_length).clip(1).tolist()
        starts = [np.arange(first + -first % stride, stop, stride) for stride in strides]
        return np.concatenate(starts), np.repeat(np.arange(len(starts)), list(map(len, starts)))

    def _edges(self, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        flanks = (self.flank * np.sqrt(lengths * self.usual)).clip(1)
        parts = lengths[:, None] * np.linspace(0, 1, self.n_parts + 1)
        return np.floor(starts[:, None] + np.column_stack([-flanks, parts, lengths + flanks]) + 0.5).astype(
            int
        )


@stored("stretch-head")
@dataclass
class StretchHead:
    """Scores near 1 for a stretch that is an event from its start to its end, and near 0 for any other."""

    shape: StretchShape
    landmarks: np.ndarray  # means of training rows
    weights: np.ndarray  # landmarks x classes
    sharpness: float = 2.0

    def likeness(self, rows: np.ndarray) -> np.ndarray:
        """The kernel between normalised rows and the landmarks."""
        products = rows @ self.landmarks.T
        products -= 1
        products *= self.sharpness
        return np.exp(products, out=products)

    def candidates(self, steps: np.ndarray, first: int, stop: int, least: float) -> np.ndarray:
        """The stretches that start between these steps and score above `least`. `steps` has the margins."""
        (starts, sizes), origin = self.shape.grid(first, stop), first - self.shape.margins[0]
        found = self.above(least, self.shape.sums(steps), starts - origin, sizes)
        found["start"] += origin
        found["end"] += origin
        return found

    def above(self, least: float, sums: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """An event for each of these stretches and each class for which it scores above `least`."""
        shape, found = self.shape, [np.empty(0, EVENT)]
        for some in row_blocks(len(starts), _STRETCHES_AT_ONCE):
            firsts, lengths = starts[some], shape.lengths[sizes[some]]
            scores = self.likeness(shape.normalised(shape.rows(sums, firsts, lengths))) @ self.weights
            scores *= shape.plausible[sizes[some]]
            rows, labels = np.nonzero(scores > least)
            found.append(events_of(firsts[rows], (firsts + lengths)[rows], labels, scores[rows, labels]))
        return np.concatenate(found)
