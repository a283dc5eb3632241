"""The Nystroem approximation: a Gaussian kernel as plain features, so that a linear head can use it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selftaught.features.front_end import Matrix
from selftaught.learning.kernels import gaussian_kernel
from selftaught.learning.nystroem import nystroem_map
from selftaught.store import stored

_LEAST_PIVOT = 1e-3  # a landmark closer to the span of the others would magnify the rounding of float32
_LEAST_VARIANCE = 1e-9  # below it the points are all the same


@stored("landmarks")
@dataclass
class Landmarks:
    """Nystroem's map for the kernel exp(-(squared distance / `width`) ** `power`).

    Products of mapped rows equal the kernel exactly when one of the two is a landmark.
    """

    points: Matrix
    width: float
    power: float
    mixing: np.ndarray

    @classmethod
    def learn(cls, points: np.ndarray, width: float, power: float = 1.0) -> "Landmarks":
        points = np.unique(points, axis=0)
        precise = points.astype(np.float64)
        mixing = nystroem_map(gaussian_kernel(precise, precise, 1 / width, power), _LEAST_PIVOT)
        return cls(points, width, power, mixing.astype(np.float32))

    @staticmethod
    def usual_width(points: np.ndarray) -> float:
        """The mean squared distance between two of `points`."""
        variance = float(points.var(axis=0, dtype=np.float64).sum())
        return 2 * variance if variance > _LEAST_VARIANCE else 1.0

    def __call__(self, rows: Matrix) -> np.ndarray:
        # In float64 a row's result does not depend on which others share its batch.
        points, mixing = self._precise
        kernel = gaussian_kernel(rows.astype(np.float64), points, 1 / self.width, self.power)
        return (kernel @ mixing).astype(np.float32)

    @cached_property
    def _precise(self) -> tuple[Matrix, np.ndarray]:
        return self.points.astype(np.float64), self.mixing.astype(np.float64)
