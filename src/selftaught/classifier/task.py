"""What a head learns from, and what it hands back."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from selftaught.data import Samples
from selftaught.features.front_end import Matrix


@dataclass(frozen=True)
class Task:
    labelled: Samples
    targets: np.ndarray  # samples x classes, boolean
    multilabel: bool
    fingerprints: np.ndarray  # equal for copies
    units: np.ndarray  # samples of one unit (copies, or one group) never part between folds
    pool: Samples | None
    seed: int
    n_jobs: int | None
    pool_teaches: bool = True  # if not, the pool only stands for "none of these"

    def subset(self, rows: np.ndarray) -> "Task":
        per_sample = ("labelled", "targets", "fingerprints", "units")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_sample})


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


class Head(Protocol):
    def scores(self, channels: list[Matrix]) -> np.ndarray:
        """A column per class; with a pool, as many again that score its other classes as 0."""


class Fitted(NamedTuple):
    head: Head | None  # from all the labelled samples; None unless asked for
    held_out: list[np.ndarray]  # per split, the scores of its test rows
