"""Preparing recordings: interpolating gaps and standardising channels."""

from dataclasses import dataclass

import numpy as np

from selftaught.store import stored

_SHORTEST = 4  # points; second differences and halves need so many
_POINTS_FOR_UNITS = 4096  # of each recording, so that a long one does not rule
_GLITCH_SHARE = 0.002  # at either end; a few glitches must not set the scale
_LARGEST = 1e6  # in spreads; keeps the squares of a wild value finite in float32


@stored("signal-units")
@dataclass
class Units:
    """The centre and spread of each channel over the whole data set, so that samples keep their own."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def learn(cls, recordings: list[np.ndarray]) -> "Units":
        thinned = [values[:, :: 1 + values.shape[1] // _POINTS_FOR_UNITS] for values in recordings]
        centre, spread = np.array([_centre_and_spread(channel) for channel in np.hstack(thinned)]).T
        return cls(centre, spread)

    def __call__(self, recording: np.ndarray) -> np.ndarray:
        scaled = (recording - self.centre[:, None]) / self.spread[:, None]
        if not np.isfinite(scaled).all():
            _bridge_gaps(scaled)
        if scaled.shape[1] < _SHORTEST:
            scaled = np.pad(scaled, [(0, 0), (0, _SHORTEST - scaled.shape[1])], mode="edge")
        return scaled.clip(-_LARGEST, _LARGEST, out=scaled).astype(np.float32)


def _centre_and_spread(values: np.ndarray) -> tuple[float, float]:
    values = values[np.isfinite(values)].astype(np.float64)
    if not len(values):
        return 0.0, 1.0
    clipped = values.clip(*np.quantile(values, [_GLITCH_SHARE, 1 - _GLITCH_SHARE]))
    spreads = [part.std() for part in (clipped, values) if np.ptp(part)]
    return clipped.mean(), spreads[0] if spreads else abs(values[0]) or 1.0


def _bridge_gaps(recording: np.ndarray) -> None:
    for channel in recording:
        known = np.isfinite(channel)
        gaps = np.flatnonzero(~known)
        channel[gaps] = np.interp(gaps, np.flatnonzero(known), channel[known]) if known.any() else 0
