"""The stretches of a signal or a sound, described at several time scales."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from selftaught.data import Clip
from selftaught.features.audio.spectrogram import Augmentation
from selftaught.features.places.protocol import own_features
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
            [own.std(axis=2).mean(axis=0) for own in bare._windows(front_end.units(recording))]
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
            found.append(_stretches(means[:, min(dilation, means.shape[1]) // 2 :: dilation].T, self.taps))
        return found


@stored("sound-stretches", frames=64, taps=64, bands=64)
@dataclass
class SoundStretches:
    """The levels of all bands in windows of `taps` sums over so many `frames`."""

    frames: tuple[int, ...] = (2, 8)
    taps: int = 4
    bands: int = 2  # are summed into one

    def weights(self, front_end: Any) -> np.ndarray:
        return np.full(len(self.frames), 1 / len(self.frames))

    def views(self, front_end: Any, clip: Clip) -> list[np.ndarray]:
        base = own_features(front_end)
        whole = base.mel.spectrogram(clip, base.rate, Augmentation())
        windows = [
            _stretches(whole.coarsened(frames, self.bands).levels, self.taps) for frames in self.frames
        ]
        return [own.reshape(1, len(own), -1) for own in windows]


def _stretches(series: np.ndarray, taps: int) -> np.ndarray:
    """Windows along the first axis, one about every other point."""
    return sliding_window_view(np.pad(series, [(taps // 2 - 1, taps // 2), (0, 0)], "reflect"), taps, axis=0)[
        ::2
    ]
