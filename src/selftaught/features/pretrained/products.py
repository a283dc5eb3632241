"""Random features for the squared cosine between embeddings (Kar and Karnick 2012).

With many classes, a linear head on a few hundred numbers cannot keep each class to itself. The square
ignores all but near neighbours, and so can.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selftaught.features.pretrained.network import unit
from selftaught.store import stored


@stored("embedding-products", n_features=16_384)
@dataclass
class Products:
    centre: np.ndarray  # of the embeddings; about the origin, all cosines would be alike
    n_features: int = 4096  # half as many cost half a point with 77 classes, and more gain nothing

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        first, second = unit(embeddings - self.centre) @ self._directions
        return unit(first * second)

    @cached_property
    def _directions(self) -> np.ndarray:
        """The random directions. They are not stored, since NumPy never changes this generator's stream."""
        shape = 2, len(self.centre), self.n_features
        return np.random.RandomState(0).standard_normal(shape).astype(np.float32)
