"""The cells of a picture, as a pretrained encoder's patches describe them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from selftaught.store import stored

_WEIGHT = 1.5  # against our own views together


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
        layers, found = front_end.patch_states(image, self.zoom), []
        for depth in self.depths:
            states = layers[round(depth * (len(layers) - 1))]
            states = states - states.mean(axis=2, keepdims=True)
            found.append(states / np.linalg.norm(states, axis=2, keepdims=True).clip(1e-12))
        return found
