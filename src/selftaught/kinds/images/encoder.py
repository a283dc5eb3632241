"""Pretrained models of pictures: for a whole picture, and for its cells."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selftaught.data import Samples
from selftaught.features.pretrained.format_1 import Format1Pictures
from selftaught.features.pretrained.network import Network
from selftaught.features.pretrained.pictures import PictureNetwork, squared
from selftaught.features.pretrained.use import EncoderUse
from selftaught.features.scaling import unit_dense_rows
from selftaught.kinds.images.intensity import Intensity
from selftaught.store import stored

FOR_PHOTOS = "facebook/dinov2-small"
SMALLEST_PHOTO = 32  # pixels a side; encoders have seen few pictures as small as a glyph
_WEIGHT = 1.5  # of the patches, against our own views together


class PictureEncoding(EncoderUse):
    networks: Mapping[int, type[Network]] = {1: Format1Pictures, 2: PictureNetwork}
    most_at_once = 8  # more gain nothing on a CPU, and leave cores idle at the end

    def choose(self, front_end: Any, samples: list[Samples]) -> tuple[str | None, str]:
        return (FOR_PHOTOS, "photos") if self.helps_on(front_end) else (None, "images this small")

    def helps_on(self, front_end: Any) -> str | None:
        return "photos" if front_end.usual_side > SMALLEST_PHOTO else None

    def weight(self, front_end: Any) -> float:
        return 4.0 if self.helps_on(front_end) else 0.04

    def network_input(self, value: np.ndarray, front_end: Any, size: int) -> np.ndarray:
        return squared(_as_bytes(value, front_end.intensity), size)


@stored("encoder-patches")
@dataclass
class EncoderPatches:
    depths: tuple[float, ...] = (0.75, 1.0)  # shares of the layers; earlier ones add little to our filters
    zoom: float = 1.5  # small defects need finer patches than telling objects apart does

    def __post_init__(self) -> None:
        if not 0 < self.zoom <= 4:
            raise ValueError("zoom is out of range")

    def weights(self, front_end: Any) -> np.ndarray:
        return np.full(len(self.depths), _WEIGHT / len(self.depths))

    def views(self, front_end: Any, image: np.ndarray) -> list[np.ndarray]:
        layers, found = patch_states(front_end, image, self.zoom), []
        for depth in self.depths:
            states = layers[round(depth * (len(layers) - 1))]
            states = states - states.mean(axis=2, keepdims=True)
            found.append(unit_dense_rows(states))
        return found


def patch_states(front_end: Any, image: np.ndarray, zoom: float = 1.0) -> list[np.ndarray]:
    """Every hidden layer, as rows x columns x width over the whole image. They are not cached.

    An encoder that takes any size sees the image at `zoom` times its own side.
    """
    return replace(front_end.encoder, recipe=max(2, front_end.recipe)).network.patch_states(
        _as_bytes(image, front_end.base.intensity), zoom
    )


def _as_bytes(image: np.ndarray, scale: Intensity) -> np.ndarray:
    """Ordinary pictures as they are; deep and scientific ones on the data set's intensity scale."""
    if image.dtype == np.uint8 and image.shape[2] in (1, 3):
        return image
    image = scale.scaled(image, scale.white(image)).clip(0, 1)
    if image.shape[2] not in (1, 3):
        groups = np.array_split(np.arange(max(3, image.shape[2])) % image.shape[2], 3)
        image = np.stack([image[..., group].mean(axis=2) for group in groups], axis=2)
    return (255 * image).round().astype(np.uint8)
