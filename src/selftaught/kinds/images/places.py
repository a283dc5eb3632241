"""The cells of a picture, described by the energy of oriented filters at several scales, and by tone."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import fft, ndimage

from selftaught.kinds.images.geometry import resized
from selftaught.kinds.images.intensity import grey
from selftaught.learning.grids import regridded
from selftaught.store import stored

_SIDES = 64, 768  # smaller pictures leave too few cells, and larger ones take too long
_COARSEST_SIDE = 24  # pixels; the picture is halved until about this is left
_HALF_WEIGHT_SCALE = 2.0  # coarse scales see the lighting and the framing, which vary in good parts
_BRIGHTNESS_WEIGHT = 0.25  # low, since the lighting varies in good parts


@stored("textures", side=4096, n_scales=8, cell=64, n_directions=32)
@dataclass
class Textures:
    """Dark lines, bright lines, edges and spots. Energies count relative to those of the picture itself.

    So a faint crack on a clean part stands out, and the grain of a rough one does not.
    """

    side: int
    n_scales: int
    usual: np.ndarray  # each filter's mean energy, scales x filters
    cell: int = 8  # pixels
    n_directions: int = 8
    elongation: float = 4.0  # of a filter, whose deviation across is one pixel
    black: float = 0.1  # added before the logarithm, which evens out the lighting
    floor: float = 0.2  # of the usual energy; a plain picture is not amplified further
    longest_aspect: float = 16.0

    def __post_init__(self) -> None:
        if not (1 <= self.longest_aspect <= 64 and 1 <= self.elongation <= 64):
            raise ValueError("the shape of a texture filter is out of range")

    @classmethod
    def learn(cls, front_end: Any, examples: list[np.ndarray]) -> "Textures":
        side = int(np.clip(front_end.usual_side, *_SIDES))
        bare = cls(side, 1 + int(np.log2(side / _COARSEST_SIDE)), np.zeros(0))
        means = [
            [energies.mean(axis=(0, 1)) for energies in bare._energies(bare._levels(front_end, image))]
            for image in examples
        ]
        return replace(bare, usual=np.mean(means, axis=0) + np.float32(1e-5))

    def weights(self, front_end: Any) -> np.ndarray:
        scales = 1 / (1 + (np.arange(self.n_scales) / _HALF_WEIGHT_SCALE) ** 2)
        weights = np.append(scales, [_BRIGHTNESS_WEIGHT, 1][: len(front_end.without_encoder.intensity.low)])
        return weights / weights.sum()

    def views(self, front_end: Any, image: np.ndarray) -> list[np.ndarray]:
        levels, found = self._levels(front_end.without_encoder, image), []
        for energies, usual in zip(self._energies(levels), self.usual, strict=True):
            relative = energies / usual
            found.append(np.log1p(relative / (np.median(relative, axis=(0, 1)).mean() + self.floor)))
        cells = regridded(levels, found[0].shape[:2])
        brightness = grey(cells)[..., None]
        return [*found, *map(self._tones, [brightness, cells - brightness][: cells.shape[2]])]

    def _levels(self, front_end: Any, image: np.ndarray) -> np.ndarray:
        small = resized(np.ascontiguousarray(image), self.side, self.longest_aspect)
        scaled = front_end.intensity.scaled(small, front_end.intensity.white(image))
        # Like a logarithm, but it also takes what is darker than any usual picture.
        return np.arcsinh((scaled + np.float32(self.black)) / np.float32(self.black))

    def _energies(self, levels: np.ndarray) -> list[np.ndarray]:
        plane, found = grey(levels), []
        for scale in range(self.n_scales):
            cell = max(1, self.cell >> scale)
            rows, columns = (max(1, round(length / (cell << scale))) for length in plane.shape)
            waves = self._filtered(regridded(plane, (rows * cell, columns * cell)))
            parts = np.concatenate([waves.real.clip(min=0), waves.real.clip(max=0), waves.imag[:-1]])
            parts *= parts
            means = _cell_means(rows, cell) @ parts @ _cell_means(columns, cell).T
            found.append(np.sqrt(means.transpose(1, 2, 0), order="C"))
        return found

    def _filtered(self, plane: np.ndarray) -> np.ndarray:
        """Real parts answer to lines, and imaginary ones to edges; the last filter, to spots."""
        margin = round(3 * self.elongation)
        shape = tuple(fft.next_fast_len(length + 2 * margin) for length in plane.shape)
        margins = [
            (margin, whole - length - margin) for whole, length in zip(shape, plane.shape, strict=True)
        ]
        spectrum = fft.fft2(np.pad(plane, margins, "symmetric"))
        waves = fft.ifft2(spectrum * _filters(shape, self.n_directions, self.elongation), overwrite_x=True)
        return waves[:, margin : margin + plane.shape[0], margin : margin + plane.shape[1]]

    @staticmethod
    def _tones(cells: np.ndarray) -> np.ndarray:
        """A cell's brightness or colour, and its step from the cells around. These show stains."""
        return np.dstack([cells, cells - ndimage.uniform_filter(cells, (5, 5, 1))])


@lru_cache(maxsize=8)
def _filters(shape: tuple[int, int], n_directions: int, elongation: float) -> np.ndarray:
    """Spectra of a Gaussian's second derivatives, kept on one side; and of its Laplacian."""
    y, x = np.meshgrid(*(np.float32(2 * np.pi * fft.fftfreq(length)) for length in shape), indexing="ij")
    angles = np.linspace(0, np.pi, n_directions, endpoint=False, dtype=np.float32)[:, None, None]
    across, along = x * np.cos(angles) + y * np.sin(angles), y * np.cos(angles) - x * np.sin(angles)
    lines = across.clip(0) ** 2 * np.exp(-((across**2 + (elongation * along) ** 2) / 2).clip(max=30))
    radii = x**2 + y**2
    return np.concatenate([lines, [radii * np.exp(-radii)]])


@lru_cache(maxsize=256)
def _cell_means(n_cells: int, cell: int) -> np.ndarray:
    return np.eye(n_cells, dtype=np.float32).repeat(cell, axis=1) / cell
