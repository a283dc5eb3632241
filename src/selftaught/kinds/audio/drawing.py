"""A sound as a picture."""

import numpy as np

from selftaught.data import Clip

_WINDOW_SECONDS = 0.032  # of a spectrogram
_MEL_CORNER = 700  # Hz


def spectrogram(clip: Clip, width: int, height: int) -> np.ndarray:
    """Decibels, dark for loud, with pitch rising upwards on the mel scale."""
    length = max(64, round(_WINDOW_SECONDS * clip.rate))
    wave = np.pad(clip.wave, (0, max(0, length - len(clip.wave))))
    starts = np.linspace(0, len(wave) - length, width, dtype=int)
    power = np.abs(np.fft.rfft(wave[starts[:, None] + np.arange(length)] * np.hanning(length))) ** 2
    corner = _MEL_CORNER * length / clip.rate
    rows = (np.geomspace(length // 2 + corner, 1 + corner, height) - corner).round().astype(int)
    decibels = 10 * np.log10(power[:, rows].T + 1e-12)
    return -np.maximum(decibels, decibels.max() - 70)
