"""A signal, step by step: coded shapes, and its level and spectrum against the background."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from selftaught.data.recordings import Recording
from selftaught.features.steps import Background, Excerpt, Meter
from selftaught.kinds.signals.scales import Scale, dilations_for, smoothed_and_sloped
from selftaught.kinds.signals.series import Units
from selftaught.kinds.signals.statistics import band_edges, band_powers
from selftaught.store import stored

_VALUES_AT_ONCE, _STEPS_AT_ONCE = 1 << 19, 4608
_BANDS, _BANDS_IN_ALL = (2, 48), 256  # per channel, and over all channels


@stored("signal-meter", points=1 << 30, widest_shape=1024, spectrum_width=1024)
@dataclass
class SignalMeter(Meter):
    points: int  # in a step
    background: Background
    units: Units
    bands: np.ndarray
    scales: list[Scale]
    widest_shape: int = 10  # in steps
    spectrum_width: int = 2  # in steps

    @property
    def step(self) -> float:
        return self.points

    @property
    def steps_at_once(self) -> int:
        return int(np.clip(_VALUES_AT_ONCE // (self.points * len(self.units.centre)), 16, _STEPS_AT_ONCE))

    def n_steps(self, recording: Recording) -> int:
        return max(1, round(recording.length / self.points))

    def measure(self, excerpt: Excerpt) -> Iterator[np.ndarray]:
        recording, first, stop = excerpt
        margin, n_steps = self.widest_shape, stop - first
        values = self._values(recording, first - margin, stop + margin)
        codes = []
        for scale in self.scales:
            smooth = smoothed_and_sloped(values[None], scale.dilation)[0]
            means = scale.pool_steps(smooth, margin * self.points, self.points, n_steps)
            codes.append(np.sqrt(means))
        levels, spectra = self._excess(excerpt)
        n_fine = len(codes) // 2
        yield np.hstack([*codes[n_fine:], levels])
        yield np.hstack([*codes[:n_fine], spectra])

    def _excess(self, excerpt: Excerpt) -> list[np.ndarray]:
        """Of each channel's mean, and of the logarithms of its band powers, over their backgrounds."""
        recording, first, stop = excerpt
        n_steps, size = self.n_steps(recording), self.steps_at_once
        start, end = self.background.reach(first, stop, n_steps)
        plain = np.vstack([self._plain(recording, at, min(at + size, end)) for at in range(start, end, size)])
        median = replace(self.background, quantile=0.5)  # a signal may leave its background either way
        excess = plain[first - start : stop - start] - median(plain, first, stop, n_steps)
        return np.split(np.arcsinh(excess), [len(self.units.centre)], axis=1)

    def _plain(self, recording: Recording, first: int, stop: int) -> np.ndarray:
        width, points = max(8, self.spectrum_width * self.points), self.points
        margin = -(-width // points)
        values = self._values(recording, first - margin, stop + margin)
        starts = (np.arange(stop - first) + margin) * points + (points - width) // 2
        powers = band_powers(sliding_window_view(values, width, axis=1)[:, starts], self.bands)
        means = values.reshape(len(values), -1, points).mean(axis=2)[:, margin:-margin]
        return np.hstack([means.T, np.log(powers + 1e-6).swapaxes(0, 1).reshape(stop - first, -1) / 2])

    def _values(self, recording: Recording, first: int, stop: int) -> np.ndarray:
        return self.units(recording.padded(first * self.points, stop * self.points))

    def with_atoms(self, excerpts: Sequence[Excerpt], seed: int, n_jobs: int | None) -> "SignalMeter":
        raw = [part.recording.padded(part.first * self.points, part.stop * self.points) for part in excerpts]
        units, scales = Units.learn(raw), []
        for dilation in dilations_for(self.widest_shape * self.points):
            smooth = [smoothed_and_sloped(units(values)[None], dilation)[0] for values in raw]
            scales.append(Scale.learn(smooth, dilation, seed))
        return replace(self, units=units, scales=scales)


def blank_meter(recordings: Sequence[Recording], step: float, background: Background) -> SignalMeter:
    """With about this `step`, and no atoms yet."""
    points, n_channels = max(1, round(step)), len(recordings[0].padded(0, 1))
    width = max(8, SignalMeter.spectrum_width * points)
    bands = band_edges(width, int(np.clip(_BANDS_IN_ALL // n_channels, *_BANDS)))
    return SignalMeter(points, background, Units(np.zeros(n_channels), np.ones(n_channels)), bands, [])
