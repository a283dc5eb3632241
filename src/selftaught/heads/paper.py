"""One of the papers' methods as the head, on the principal axes of the features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from selftaught.features.examples import random_rows
from selftaught.features.front_end import Blocks, FrontEnd
from selftaught.heads.protocol import Fit, TrainingSet
from selftaught.learning.block_kernels import BlockKernels, LinearMap
from selftaught.store import stored

_DIMENSIONS = 300  # as many as the 2013 paper's visual words
ROWS_FOR_AXES = 1500  # five for each axis
_LEAST_VARIANCE = 1e-5  # as a share of the first axis's; less is float32's rounding
_RIDGE_DEVIATION = 0.3  # the usual one of ridge scores, which calibration expects


@stored("paper-head")
@dataclass
class PaperHead:
    axes: LinearMap
    estimator: Any
    gain: float  # with `offset`, brings its margins to the range of ridge scores
    offset: float = 0.4

    def scores(self, blocks: Blocks) -> np.ndarray:
        return self.scores_of(self.axes.scores(blocks))

    def folded(self, front_end: FrontEnd) -> tuple[FrontEnd, "PaperHead"]:
        return front_end, self

    def scores_of(self, reduced: np.ndarray) -> np.ndarray:
        margins = self.estimator.decision_function(reduced)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return self.offset + self.gain * margins


class PaperLearner:
    """Fits a paper's method on the pool's principal axes. Labelled samples make up for a small pool."""

    def __init__(self, data: TrainingSet, estimator: Any, front_end: FrontEnd) -> None:
        self.data, self.estimator = data, estimator
        labelled, rng = data.rows[data.in_memory, 0], np.random.default_rng(data.seed)
        sources = [data.pool] if len(data.pool) > _DIMENSIONS else [labelled, data.pool]
        drawn = [rows[random_rows(len(rows), ROWS_FOR_AXES, rng)] for rows in sources]
        blocks = [block[np.concatenate(drawn)] for block in data.features.blocks]
        self.axes = principal_axes(front_end, BlockKernels(blocks, len(drawn[0]), data.n_jobs))
        self.points = self.axes.scores(data.features.blocks)
        self.X = self.points[data.rows[:, 0]]
        for samples, points in data.stream(self.axes.scores):
            self.X[samples] = points

    def fit(self, train: np.ndarray) -> Fit:
        from sklearn.base import clone

        X, targets = self.X[train], self.data.targets[train]
        y = targets.astype(np.int8) if self.data.multilabel else targets.argmax(axis=1)
        head = PaperHead(self.axes, clone(self.estimator).fit(X, y, pool=self.points[self.data.pool]), 1)
        head.gain = _RIDGE_DEVIATION / (float(head.scores_of(X).std()) or 1)
        return Fit(lambda rows: head.scores_of(self.points[rows]), lambda: head)


def principal_axes(front_end: FrontEnd, features: BlockKernels) -> LinearMap:
    """The map onto the leading axes of the weighted blocks, by kernel PCA."""
    weights = np.array([block.weight * (not block.local) for block in front_end.feature_blocks])
    weights, n = weights / weights.sum(), features.blocks[0].shape[0]
    kernel = features.weighted(weights, np.arange(n))
    values, vectors = linalg.eigh(kernel, subset_by_index=(max(0, n - _DIMENSIONS), n - 1))
    kept = values >= _LEAST_VARIANCE * values[-1]
    dual = (vectors[:, kept] / np.sqrt(values[kept].clip(1e-12)))[:, ::-1]
    return features.linear_map(weights, np.arange(n), dual, 0)
