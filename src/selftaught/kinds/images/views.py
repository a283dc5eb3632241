"""The ways an image becomes windows, and their codes become feature blocks."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from selftaught.features.windows import Pooled, cut_windows
from selftaught.kinds.images.geometry import deskewing, padded, resized, warped
from selftaught.kinds.images.gradients import gradient_windows
from selftaught.kinds.images.intensity import Intensity, grey
from selftaught.store import stored

_R2_SEQUENCE = [0.7548776662, 0.5698402910]  # the steps of Roberts's low-discrepancy points


class Oriented(NamedTuple):
    """One image in one orientation."""

    raw: np.ndarray  # as it was decoded
    small: np.ndarray  # oriented and scaled, at the largest side that a view needs
    orientation: np.ndarray
    jitter: np.ndarray | None  # an augmentation's warp, which is still to be applied
    intensity: Intensity
    white: float
    longest_aspect: float

    def resized(self, image: np.ndarray, side: int) -> np.ndarray:
        return resized(image, side, self.longest_aspect)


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
    floor: float  # of contrast normalisation, so that noise in flat areas stays small
    margin: int = 0
    straighten: bool = False
    ink_spread: float = 0.22  # of the side, after straightening: a glyph then fills the image

    def __post_init__(self) -> None:
        if not 0 <= self.margin <= 64:
            raise ValueError("margin is out of range")

    def cut(self, image: Oriented, grid: int) -> tuple[np.ndarray, np.ndarray]:
        """The windows, one per row, and the place of each among `grid` x `grid` cells."""
        if self.form == "grain":
            return self._grain(image), np.zeros(self.step, np.int32)
        pixels, warp = grey(image.small)[..., None] if self.form == "gradients" else image.small, image.jitter
        if self.straighten or warp is not None:
            pixels = image.resized(pixels, self.sides[0])
            if self.straighten:
                upright = deskewing(pixels, self.ink_spread)
                warp = upright if warp is None else upright @ np.vstack([warp, [0, 0, 1]])
            pixels = warped(pixels, np.asarray(warp))
        found = [self._on_grid(padded(image.resized(pixels, side), self.margin)) for side in self.sides]
        windows = [scale.reshape(-1, scale.shape[-1]) for scale in found]
        cells = np.concatenate([_cells(*scale.shape[:2], grid) for scale in found])
        return np.concatenate(windows) if len(windows) > 1 else windows[0], cells

    def _on_grid(self, pixels: np.ndarray) -> np.ndarray:
        if self.form == "gradients":
            return gradient_windows(pixels[..., 0], self.step, self.size, self.floor)
        starts, offsets = _patch_indices(pixels.shape, self.size, self.step)
        return cut_windows(pixels, starts.ravel(), offsets, self.floor).reshape(*starts.shape, -1)

    def _grain(self, image: Oriented) -> np.ndarray:
        extent = np.array(image.raw.shape[:2])[:, None]
        centres = (_scatter(self.step) * (extent - self.size) + self.size // 2).astype(np.intp)
        offsets = image.orientation @ (np.indices((self.size, self.size)).reshape(2, -1) - self.size // 2)
        offsets = offsets.round().astype(np.intp)
        if extent.prod() <= self.step * self.size**2:
            plane = padded(grey(image.intensity.scaled(image.raw, image.white)), 2 * self.size)
            strides = np.array([plane.shape[1], 1])
            return cut_windows(plane, strides @ (centres + 2 * self.size), strides @ offsets, self.floor)
        # Of a large image, only the patches' own pixels are scaled.
        y, x = (centres[:, :, None] + offsets[:, None]).clip(0, extent[..., None] - 1)
        pixels = image.raw.reshape(-1, image.raw.shape[2]).take(y * extent[1] + x, axis=0)
        patches = grey(image.intensity.scaled(pixels, image.white))
        return cut_windows(patches, np.arange(self.step) * self.size**2, np.arange(self.size**2), self.floor)


@stored("image-pooling", regions=8)
@dataclass(frozen=True)
class Pooling:
    """A feature block: the roots of codes pooled in `regions` x `regions` overlapping Gaussian regions."""

    name: str
    weight: float
    regions: int
    statistic: Literal["sums", "peaks"]
    spread: float = 0.6  # of a region, in units of the distance between regions

    def features(self, pooled: Pooled, grid: int) -> np.ndarray:
        weights = _regions(self.regions, self.spread, grid)
        if self.statistic == "sums":
            return np.sqrt(weights @ pooled.sums).ravel()
        # The root mean square of the cells' peaks is a maximum that fades with distance.
        return np.sqrt(np.sqrt(weights**2 @ pooled.peaks**2)).ravel()


@lru_cache(maxsize=64)
def _regions(count: int, spread: float, grid: int) -> np.ndarray:
    apart = (np.arange(grid) + 0.5) / grid * count - (np.arange(count)[:, None] + 0.5)
    weights = np.exp(-0.5 * (apart / spread) ** 2) if count > 1 else np.ones((1, grid))
    return np.kron(weights, weights).astype(np.float32)


@lru_cache(maxsize=1024)
def _cells(rows: int, columns: int, grid: int) -> np.ndarray:
    down, across = (((np.arange(n) + 0.5) * grid / n).astype(np.int32) for n in (rows, columns))
    return (down[:, None] * grid + across).ravel()


@lru_cache(maxsize=256)
def _patch_indices(shape: tuple[int, int, int], size: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    """In the flattened image: where each patch starts, and its pixels from there."""
    places = np.arange(np.prod(shape)).reshape(shape)
    starts = places[: shape[0] - size + 1 : step, : shape[1] - size + 1 : step, 0]
    return starts.copy(), places[:size, :size].flatten()


@lru_cache(maxsize=8)
def _scatter(count: int) -> np.ndarray:
    """Evenly spread points of the unit square that, unlike a grid, fall in step with no texture."""
    return (0.5 + np.outer(_R2_SEQUENCE, np.arange(count))) % 1
