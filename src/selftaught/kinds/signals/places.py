"""The stretches of a signal, described at several time scales."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage

from selftaught.features.places import half_windows
from selftaught.store import stored

_MOST_SCALES = 4
_WIDEST_SHARE = 0.25  # of a recording, that one stretch may span
_FLAT = 0.2  # of the usual swing; flatter stretches are not amplified further


@stored("signal-stretches", taps=64, dilations=1 << 26)
@dataclass
class SignalStretches:
    """Each channel's shape, level and swing in windows of `taps` means over `dilation` points."""

    dilations: tuple[int, ...]
    floors: np.ndarray  # of the swings, scales x channels
    taps: int = 8

    @classmethod
    def learn(cls, front_end: Any, examples: list[np.ndarray]) -> "SignalStretches":
        doublings = int(np.log2(max(1, _WIDEST_SHARE * front_end.length / cls.taps)))
        steps = np.geomspace(1, 2**doublings, min(doublings + 1, _MOST_SCALES))
        bare = cls(tuple(round(step) for step in steps), np.zeros(0))
        swings = [
            [scale.std(axis=2).mean(axis=0) for scale in bare._windows(front_end.units(recording))]
            for recording in examples
        ]
        return replace(bare, floors=_FLAT * np.mean(swings, axis=0) + np.float32(1e-4))

    def weights(self, front_end: Any) -> np.ndarray:
        return np.full(len(self.dilations), 1 / len(self.dilations))

    def views(self, front_end: Any, recording: np.ndarray) -> list[np.ndarray]:
        found = []
        for windows, floor in zip(self._windows(front_end.units(recording)), self.floors, strict=True):
            levels, swings = windows.mean(axis=2, keepdims=True), windows.std(axis=2, keepdims=True)
            swings += floor[:, None]
            shapes = (windows - levels) / (swings * np.float32(self.taps**0.5))
            found.append(np.dstack([shapes, np.arcsinh(levels), np.log(swings)]).reshape(1, len(windows), -1))
        return found

    def _windows(self, recording: np.ndarray) -> list[np.ndarray]:
        """Per scale: stretches x channels x taps."""
        found = []
        for dilation in self.dilations:
            means = ndimage.uniform_filter1d(recording, dilation, mode="nearest")
            found.append(half_windows(means[:, min(dilation, means.shape[1]) // 2 :: dilation].T, self.taps))
        return found
