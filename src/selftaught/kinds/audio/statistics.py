"""What patches do not see: the timbre of a whole clip, and how it moves."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from selftaught.kinds.audio.spectrogram import Spectrogram
from selftaught.store import stored


@stored(
    "audio-statistics", n_cepstra=64, lags=1024, broad_bands=64, modulation_frames=1 << 16, n_modulations=64
)
@dataclass(frozen=True)
class ClipStatistics:
    n_cepstra: int = 13  # the usual number of MFCCs
    lags: tuple[int, ...] = (1, 5, 16)  # in frames, of the quick and slow changes
    change_gain: float = 1.5  # brings the changes to about the spread of the cepstra
    variance_floor: float = 0.3  # keeps the logarithm from magnifying axes that hold only noise
    broad_bands: int = 8  # mel bands in each envelope
    modulation_frames: int = 1024
    n_modulations: int = 13  # ranges, here from 0.2 to 50 times a second

    def __post_init__(self) -> None:
        if len(self.lags) > 8:
            raise ValueError("too many lags")

    def __call__(self, spectrogram: Spectrogram) -> dict[str, np.ndarray]:
        long_term = Spectrogram(spectrogram.powers.sum(axis=0, keepdims=True), spectrogram.settings)
        return {
            "timbre": self._timbre(spectrogram),
            "spectrum": long_term.levels[0],
            "modulation": self._modulation_spectrum(spectrogram).ravel(),
        }

    def _timbre(self, spectrogram: Spectrogram) -> np.ndarray:
        """The matrix logarithm of the covariance of the MFCCs and their deltas.

        A microphone or a room adds a constant to the cepstra, which this does not see.
        """
        cepstra = spectrogram.levels @ _cosines(spectrogram.settings.n_bands, self.n_cepstra)
        tracks = np.hstack(
            [cepstra, *(self.change_gain / lag**0.5 * _deltas(cepstra, lag) for lag in self.lags)]
        )
        weights = spectrogram.activity
        tracks -= weights @ tracks
        variances, axes = np.linalg.eigh((tracks.T * weights) @ tracks)
        logarithm = (axes * np.log(variances + self.variance_floor)) @ axes.T
        return logarithm[np.tri(len(axes), dtype=bool).T]

    def _modulation_spectrum(self, spectrogram: Spectrogram) -> np.ndarray:
        """How strongly the envelopes of broad bands flutter, in each range of rates."""
        envelopes = np.sqrt(np.sqrt(spectrogram.coarsened(1, self.broad_bands).powers.T, order="C"))
        laps = -(-envelopes.shape[1] // self.modulation_frames)
        size = laps * self.modulation_frames
        spectra = np.abs(np.fft.rfft(envelopes - envelopes.mean(axis=1, keepdims=True), size)) ** 2
        ranges = np.add.reduceat(
            spectra, laps * _range_starts(self.modulation_frames, self.n_modulations), axis=1
        )
        energies = size * (envelopes**2).sum(axis=1, keepdims=True)
        return np.log(ranges / (energies + 1e-9) + 1e-6)


@lru_cache(maxsize=8)
def _cosines(n_bands: int, n_cepstra: int) -> np.ndarray:
    """The orthonormal DCT-II."""
    cosines = np.cos(np.outer(np.arange(n_bands) + 0.5, np.arange(n_cepstra)) * np.pi / n_bands)
    return cosines / np.linalg.norm(cosines, axis=0)


@lru_cache(maxsize=8)
def _range_starts(n_frames: int, count: int) -> np.ndarray:
    return np.geomspace(2, n_frames / 2, count + 1).astype(int)[:-1]


def _deltas(tracks: np.ndarray, lag: int) -> np.ndarray:
    times = np.arange(len(tracks))
    return tracks.take(times + (lag + 1) // 2, 0, mode="clip") - tracks.take(times - lag // 2, 0, mode="clip")
