"""Images to channels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from selftaught.features.front_end import FeatureBlock, FrontEnd, Matrix
from selftaught.features.images.geometry import reoriented, resized
from selftaught.features.images.intensity import Intensity
from selftaught.features.images.views import GRID, Pooling, Scene, Windows
from selftaught.features.windows import WindowCoder
from selftaught.store import stored

_PIXELS_PER_BLOCK = 8_000_000
_TONES = np.linspace(0, 1, 9, dtype=np.float32)


@stored("image-view")
@dataclass
class View:
    windows: Windows
    coder: WindowCoder
    poolings: list[Pooling]


@stored("images", usual_side=100_000, working_side=512)
@dataclass
class ImageFrontEnd(FrontEnd):
    """Features are summed over `orientations`, so a model cannot tell those apart."""

    intensity: Intensity
    usual_side: int  # of the labelled images
    working_side: int
    orientations: np.ndarray  # 2 x 2 matrices
    jitters: np.ndarray  # 2 x 3 warps, one per augmentation
    views: list[View]

    @property
    def feature_blocks(self) -> list[FeatureBlock]:
        poolings = [pooling for view in self.views for pooling in view.poolings]
        return [
            *(FeatureBlock(pooling.name, pooling.weight) for pooling in poolings),
            FeatureBlock("tone", 0.02),
        ]

    @property
    def n_augmentations(self) -> int:
        return len(self.jitters)

    @cached_property
    def batch_size(self) -> int:
        return int(np.clip(_PIXELS_PER_BLOCK // max(self.usual_side, 512) ** 2 // 2, 1, 16))

    @property
    def pool_budget(self) -> int:
        return 3000 if self.working_side < 64 else int(np.clip(3e9 / self.usual_side**2, 500, 1500))

    @property
    def decode_hints(self) -> dict[str, Any]:
        return {"min_side": 2 * max(self.usual_side, self.working_side)}

    def encode(self, values: list[np.ndarray], augmentation: int = 0) -> list[Matrix]:
        rows = [[self._features(scene) for scene in self.scenes(image, augmentation)] for image in values]
        matrices = [
            np.array([sum(turn[c] for turn in row) for row in rows]) for c in range(len(self.feature_blocks))
        ]
        return [matrix / (np.linalg.norm(matrix, axis=1, keepdims=True) + 1e-9) for matrix in matrices]

    def scenes(self, image: np.ndarray, augmentation: int = 0) -> list[Scene]:
        """`image` in each orientation."""
        image, white = np.ascontiguousarray(image), self.intensity.white(image)
        large = image.shape[0] * image.shape[1] > self.working_side**2
        small = self.intensity.scaled(resized(image, self.working_side) if large else image, white)
        jitter = self.jitters[augmentation]
        return [
            Scene(image, reoriented(small, m), m, jitter, self.intensity, white) for m in self.orientations
        ]

    def patterns(self, n: int) -> list[Any]:
        """Atoms of the first view of pixels, as (height, width, channels) pictures."""
        view = next(view for view in self.views if view.windows.form == "patches")
        return list(
            view.coder.patterns[:n].reshape(-1, view.windows.size, view.windows.size, len(self.intensity.low))
        )

    def _features(self, scene: Scene) -> list[np.ndarray]:
        features = []
        for view in self.views:
            pooled = view.coder.pool(*view.windows.cut(scene), GRID**2)
            features += [pooling.features(pooled) for pooling in view.poolings]
        return [*features, _tones(scene.small)]


def _tones(image: np.ndarray) -> np.ndarray:
    """A soft histogram per channel. Windows ignore brightness, which is sometimes the class."""
    step = max(1, min(image.shape[:2]) // 32)
    values = np.ascontiguousarray(image[::step, ::step].reshape(-1, image.shape[2]).T).clip(0, 1)
    nearness = 1 - np.abs(values[:, None] - _TONES[:, None]) / _TONES[1]
    return np.sqrt(nearness.clip(0).mean(axis=2)).ravel()
