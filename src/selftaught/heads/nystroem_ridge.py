"""The head for many labelled samples: ridge in the span of some of them, from sums over batches."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy import linalg

from selftaught.execution import map_blocks, row_blocks
from selftaught.features.front_end import Blocks
from selftaught.heads.protocol import Fit, TrainingSet
from selftaught.heads.tuning import centred_log_sizes, settings_for
from selftaught.learning.block_kernels import BlockKernels
from selftaught.learning.folds import Split
from selftaught.learning.ridge import Ridge, balanced_weights

_LEAST_PIVOT = 1e-4  # a landmark this close to the span of the others adds only rounding
_ROUNDING = 1e-5  # of sums that were made in float32
_ROWS_AT_ONCE = 1024  # enough to keep BLAS busy, and few enough to share among threads
_CLEAR_SCORE = 0.6  # a pool sample that scores this for a class is no example of "none of these"


class NystroemLearner:
    """Minimises sum_i w_i ||y_i - f(x_i)||^2 + penalty ||f||^2, with the samples in memory as landmarks.

    It keeps the normal equations of each split's test samples apart, so `fit` takes only those splits.
    The blocks' weights, which all splits share, come from landmarks that no split tests.
    """

    def __init__(self, data: TrainingSet, splits: list[Split]) -> None:
        landmarks = np.flatnonzero(data.in_memory)
        self.data, self.parts = data, np.zeros(len(data.rows), int)
        if splits:  # samples that no fold may train on are a part of their own
            self.parts[np.setdiff1d(np.arange(len(data.rows)), np.concatenate(splits[0]))] = -1
        for part, split in enumerate(splits, 1):
            self.parts[split.test] = part
        rows = data.rows[landmarks, 0]
        self.landmarks = BlockKernels([block[rows] for block in data.features.blocks], len(rows), data.n_jobs)
        self.places, untested = np.cumsum(data.in_memory) - 1, landmarks[self.parts[landmarks] == 0]
        self.weights = settings_for(
            data, untested, self.landmarks.grams, self.places, data.prior_weights
        ).weights
        self.kernel = self.landmarks.weighted(self.weights, np.arange(len(landmarks)))
        del self.landmarks.grams
        self.basis = _orthonormal_basis(self.kernel)
        blocks = data.features.blocks
        bands = ([block[band] for block in blocks] for band in row_blocks(blocks[0].shape[0], _ROWS_AT_ONCE))
        self.points = np.vstack(list(map_blocks(self._project, bands, data.n_jobs)))
        self.roots = np.sqrt(balanced_weights(data.targets, data.multilabel), dtype=np.float32)[:, None]
        self.moments: dict[int, Any] = defaultdict(int)
        self.crossed: dict[int, Any] = defaultdict(int)
        self._add(landmarks, self.points[rows])
        for samples, points in data.stream(self._project):
            self._add(samples, points)

    def fit(self, train: np.ndarray) -> Fit:
        parts, in_memory = np.unique(self.parts[train]), train[self.data.in_memory[train]]
        _, penalty, adjustment, _ = settings_for(
            self.data, in_memory, self.kernel[None], self.places, np.ones(1)
        )
        moments = sum((self.moments[part] for part in parts), np.zeros(1))
        crossed = sum((self.crossed[part] for part in parts), np.zeros(1))
        penalties = penalty + _ROUNDING * moments.diagonal()
        ridge = Ridge(moments.copy(), penalties)
        solution, pool = ridge.dual(crossed), self.points[self.data.pool]
        # Where every class weighs the same and has many samples, ridge favours none.
        sizes = self.data.targets[train].sum(axis=0)
        bias = -adjustment * centred_log_sizes(sizes.clip(max=len(self.basis) / len(sizes)))
        if len(pool):
            others = pool[(pool @ solution).max(axis=1) < _CLEAR_SCORE].astype(np.float64)
            solution = np.hstack([solution, Ridge(moments + others.T @ others, penalties).dual(crossed)])
            bias = np.append(bias, 0 * bias)
        dual, landmarks = self.basis @ solution[:-1], np.arange(len(self.basis))

        def left_out() -> np.ndarray:
            points, targets = self.points[self.data.rows[in_memory, 0]], self.data.targets[in_memory]
            leverages = np.sum(ridge.dual(points.T).T * points, axis=1)[:, None] * self.roots[in_memory] ** 2
            errors = targets - points @ solution[:, : len(sizes)]
            return targets - errors / (1 - leverages).clip(_ROUNDING) + bias[: len(sizes)]

        return Fit(
            lambda rows: self.points[rows] @ solution + bias,
            lambda: self.landmarks.linear_map(self.weights, landmarks, dual, solution[-1] + bias),
            left_out,
        )

    def _project(self, blocks: Blocks) -> np.ndarray:
        """Coordinates in the landmarks' span, and a constant for the intercept."""
        parts = zip(self.weights.astype(np.float32), self.landmarks.kernels, blocks, strict=True)
        products = sum(weight * kernel.against(block) for weight, kernel, block in parts)
        return np.pad(products @ self.basis, [(0, 0), (0, 1)], constant_values=1)

    def _add(self, samples: np.ndarray, points: np.ndarray) -> None:
        points, targets = points * self.roots[samples], self.data.targets[samples] * self.roots[samples]
        for part in np.unique(self.parts[samples]):
            own = points[members := self.parts[samples] == part]
            self.moments[part] += own.T @ own
            self.crossed[part] += own.T @ targets[members]


def _orthonormal_basis(kernel: np.ndarray) -> np.ndarray:
    """Landmarks x coordinates, by pivoted Cholesky."""
    factor, pivots, rank, _ = linalg.lapack.spstrf(kernel, tol=_LEAST_PIVOT)
    basis = np.zeros((len(kernel), rank), np.float32)
    basis[pivots[:rank] - 1] = linalg.solve_triangular(factor[:rank, :rank], np.eye(rank, dtype=np.float32))
    return basis
