"""What a head learns from, and what every head offers to cross-validation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from selftaught.features.front_end import Blocks, FrontEnd
from selftaught.heads.names import ZeroShot
from selftaught.learning.block_kernels import BlockKernels

MOST_IN_MEMORY = 4000  # labelled samples; their kernel matrices grow with the square of this


@dataclass(frozen=True)
class TrainingSet:
    """Labelled samples, their augmentations and the pool, each as rows of `features`."""

    features: BlockKernels
    prior_weights: np.ndarray  # of the feature blocks
    rows: np.ndarray  # labelled samples x augmentations; -1 where one is not among the features
    pool: np.ndarray
    targets: np.ndarray  # labelled samples x classes, boolean
    multilabel: bool
    fingerprints: np.ndarray  # of the labelled samples; equal for copies
    # `stream(project)` gives batches of (sample numbers, `project(blocks)`) for those not in memory.
    stream: Callable[[Callable[[Blocks], Any]], Iterator[tuple[np.ndarray, Any]]]
    whitening_strength: float
    seed: int
    n_jobs: int | None
    pool_teaches: bool = True  # if not, the pool only stands for "none of these"
    separation_gain: float = 0.0
    zero_shot: Callable[[], ZeroShot | None] = lambda: None  # lazy, since it may load an encoder

    @property
    def in_memory(self) -> np.ndarray:
        """Whether each labelled sample is among the features."""
        return self.rows[:, 0] >= 0


class Head(Protocol):
    """What a model file keeps."""

    def scores(self, blocks: Blocks) -> np.ndarray:
        """A column per class; with a pool, as many again that score its other classes as 0."""

    def folded(self, front_end: FrontEnd) -> tuple[FrontEnd, "Head"]:
        """A front end and a head that give the same scores, with less work if the head has a linear part."""


class Fit(NamedTuple):
    scores: Callable[[np.ndarray], np.ndarray]  # of rows of the features
    head: Callable[[], Head]
    # Leave-one-out scores of these training samples, which are in memory; a column per class.
    left_out: Callable[[np.ndarray], np.ndarray] | None = None
    pool_trust: float = 0.0  # from 0 to 1: how far its scores of the pool may serve as labels


class Learner(Protocol):
    """Holds what can be prepared without labels, so that all folds share it."""

    def fit(self, train: np.ndarray) -> Fit:
        """Learn from the labelled samples of these rising numbers, looking at no other label."""
