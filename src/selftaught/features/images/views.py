"""The ways an image becomes windows, and their codes become channels."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from selftaught.features.images.geometry import resized, straightening, warped
from selftaught.features.images.gradients import gradient_windows
from selftaught.features.images.intensity import Intensity, grey
from selftaught.features.windows import Pooled, contrast_normalised
from selftaught.store import stored

GRID = 8  # codes are first gathered in GRID x GRID cells


class Scene(NamedTuple):
    """One image in one orientation, with the small warp of a augmentation still to apply."""

    raw: np.ndarray
    small: np.ndarray  # oriented and scaled, at the largest side that a view needs
    orientation: np.ndarray
    jitter: np.ndarray
    intensity: Intensity
    white: float


@stored("image-windows", sides=512, size=32, step=100_000)
@dataclass(frozen=True)
class Windows:
    """Gradient descriptors (`size` cells of `step` px) or pixel patches (`size` px, every `step` px).

    They are cut from the image resized to each of `sides`. "grain" is `step` patches scattered over
    the image at its own resolution.
    """

    form: Literal["gradients", "patches", "grain"]
    sides: tuple[int, ...]
    size: int
    step: int
    floor: float
    margin: int = 0
    straighten: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.margin <= 64:
            raise ValueError("margin is out of range")

    def cut(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        """The windows, one per row, and the cell of each."""
        if self.form == "grain":
            return self._grain(scene), np.zeros(self.step, np.int32)
        image = scene.small
        if self.straighten:
            image = resized(image, self.sides[0])
            upright = straightening(image)
            image = warped(image, upright @ np.vstack([scene.jitter, [0, 0, 1]]))
        elif not np.array_equal(scene.jitter, np.eye(2, 3)):
            image = warped(resized(image, self.sides[0]), scene.jitter)
        grids = [self._grid(image, side) for side in self.sides]
        windows = np.concatenate([grid.reshape(-1, grid.shape[-1]) for grid in grids])
        return windows, np.concatenate([_cells(*grid.shape[:2]) for grid in grids])

    def _grid(self, image: np.ndarray, side: int) -> np.ndarray:
        image = resized(grey(image)[..., None] if self.form == "gradients" else image, side)
        if self.margin:
            image = np.pad(image, [(self.margin, self.margin)] * 2 + [(0, 0)], "edge")
        if self.form == "gradients":
            return gradient_windows(image[..., 0], self.step, self.size, self.floor)
        patches = sliding_window_view(image, (self.size, self.size, image.shape[2]))[
            :: self.step, :: self.step
        ]
        rows, columns = patches.shape[:2]
        return contrast_normalised(patches.reshape(rows * columns, -1), self.floor).reshape(rows, columns, -1)

    def _grain(self, scene: Scene) -> np.ndarray:
        extent = np.array(scene.raw.shape[:2])[:, None]
        offsets = scene.orientation @ (np.indices((self.size, self.size)).reshape(2, -1) - self.size // 2)
        centres = (_scatter(self.step) * (extent - self.size) + self.size // 2).astype(np.intp)
        y, x = (centres[:, :, None] + offsets.round().astype(np.intp)[:, None]).clip(0, extent[..., None] - 1)
        pixels = np.take(scene.raw.reshape(-1, scene.raw.shape[2]), y * extent[1] + x, axis=0)
        return contrast_normalised(grey(scene.intensity.scaled(pixels, scene.white)), self.floor)


@stored("image-pooling", regions=GRID)
@dataclass(frozen=True)
class Pooling:
    """A channel: root codes in `regions` x `regions` overlapping Gaussian regions, at unit length."""

    name: str
    weight: float
    regions: int
    statistic: Literal["sums", "peaks"]
    spread: float = 0.6  # of a region, in units of the distance between regions

    def features(self, pooled: Pooled) -> np.ndarray:
        weights = _regions(self.regions, self.spread)
        if self.statistic == "sums":
            return np.sqrt(weights @ pooled.sums).ravel()
        # The root mean square of the cells' peaks is a maximum that fades with distance.
        return np.sqrt(np.sqrt(weights**2 @ pooled.peaks**2)).ravel()


@cache
def _regions(count: int, spread: float) -> np.ndarray:
    apart = (np.arange(GRID) + 0.5) / GRID * count - (np.arange(count)[:, None] + 0.5)
    weights = np.exp(-0.5 * (apart / spread) ** 2) if count > 1 else np.ones((1, GRID))
    return np.kron(weights, weights).astype(np.float32)


@cache
def _cells(rows: int, columns: int) -> np.ndarray:
    down, across = (((np.arange(n) + 0.5) * GRID / n).astype(np.int32) for n in (rows, columns))
    return (down[:, None] * GRID + across).ravel()


@cache
def _scatter(count: int) -> np.ndarray:
    """Evenly spread points of the unit square that, unlike a grid, fall in step with no texture."""
    return (0.5 + np.outer([0.7548776662, 0.5698402910], np.arange(count))) % 1
