"""What windows do not see: how values are spread over time and over frequency.

Batches are (samples, channels, time), and the width of each result does not depend on their length.
"""

from functools import lru_cache

import numpy as np


def _quantiles(batch: np.ndarray, count: int) -> np.ndarray:
    """`count` evenly spaced order statistics along the last axis, a row per sample."""
    return np.sort(batch)[..., _ranks(batch.shape[-1], count)].reshape(len(batch), -1)


def step_quantiles(smooth: np.ndarray, lag: int, count: int) -> np.ndarray:
    """Quantiles of the change over `lag` points."""
    lag, stride = min(lag, smooth.shape[-1] - 1), max(1, lag // 4)
    return _quantiles(smooth[..., lag::stride] - smooth[..., :-lag:stride], count)


def half_quantiles(smooth: np.ndarray, width: int, count: int) -> np.ndarray:
    """Quantiles in each half of a batch that was smoothed over `width` points."""
    thinned = smooth[..., :: max(1, width // 2)]
    return _quantiles(thinned.take(_parts(thinned.shape[-1], 2), axis=-1), count)


def outline(batch: np.ndarray, count: int) -> np.ndarray:
    """The means of `count` stretches."""
    return batch.take(_parts(batch.shape[-1], count), axis=-1).mean(axis=-1)


def interval_quantiles(batch: np.ndarray, depth: int, count: int) -> np.ndarray:
    """Quantiles in the whole, its halves, quarters...: of the values, two differences and the spectrum."""
    slopes = np.diff(batch)
    found = []
    for series in (batch, slopes, np.diff(slopes), np.abs(np.fft.rfft(batch, norm="ortho"))):
        for level in range(depth):
            intervals = series.take(_parts(series.shape[-1], 2**level), axis=-1)
            found.append(_quantiles(intervals, count - 2 * level))
    return np.hstack(found)


def band_edges(length: int, most: int) -> np.ndarray:
    """Edges in cycles per point: every frequency of `length` points, or even bands refined at the low end."""
    n_bins = length // 2 + 1
    edges = np.arange(n_bins + 1.0)
    if n_bins > most + 1:
        spaced = np.r_[np.linspace(0, n_bins, most * 3 // 4), np.geomspace(1, n_bins, most // 4)]
        edges = np.unique(spaced.round())
    return (edges - 0.5) / length


def band_powers(batch: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The share of each channel's variance that lies between each pair of `edges`."""
    length = batch.shape[-1]
    taper = np.sin(np.pi * (np.arange(length, dtype=np.float32) + 1) / (length + 1))
    power = np.abs(np.fft.rfft((batch - batch.mean(axis=-1, keepdims=True)) * taper, norm="forward")) ** 2
    below = np.cumsum(power, axis=-1, dtype=np.float64) - power
    places = (edges * length + 0.5).clip(0, power.shape[-1])
    bins = np.minimum(places.astype(int), power.shape[-1] - 1)
    return np.diff(below[..., bins] + power[..., bins] * (places - bins)).clip(0).astype(np.float32)


@lru_cache(maxsize=256)
def _ranks(length: int, count: int) -> np.ndarray:
    return np.linspace(0, length - 1, count).round().astype(int)


def _parts(length: int, count: int) -> np.ndarray:
    """Indices of `count` equal stretches that cover `length` points; they may overlap by one."""
    size = -(-length // count)
    return _ranks(length - size + 1, count)[:, None] + np.arange(size)
