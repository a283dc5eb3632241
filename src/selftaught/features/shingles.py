"""Hashes of short stretches of raw content, which show that two samples were cut from one recording."""

from functools import cache
from typing import Any

import numpy as np

from selftaught.data.kind import Kind

_N_SHINGLES = 48  # per sample; samples that overlap by a third share several
_LENGTH = 16  # values in a shingle
_LEAST_DISTINCT = 12  # a stretch with fewer different values may recur by chance
_RESOLUTION = 1000  # steps within a shingle's range; finer ones would be lost to rescaling in float32


def shingles_of(kind: Kind, values: Any) -> np.ndarray:
    """A row of hashes for each decoded sample; 0 stands for none."""
    hashes = np.zeros((len(values), _N_SHINGLES), np.int64)
    for series, row in zip(kind.raw_series(values), hashes, strict=False):
        if series is not None:
            _compiled()(np.array(series, np.float32).ravel(), row)
    return hashes


@cache
def _compiled() -> Any:
    from selftaught.solvers.jit import kernel  # text and tables do without Numba, which is slow to import

    return kernel(_hash_peaks)


def _hash_peaks(series: np.ndarray, hashes: np.ndarray) -> None:
    """Each shingle lies around a peak, so it does not depend on where the sample was cut, nor on its gain."""
    step = max(_LENGTH // 2, len(series) // len(hashes) + 1)
    for part in range(len(series) // step):
        peak = part * step
        for i in range(peak, peak + step):
            peak = i if series[i] > series[peak] else peak
        start = peak - _LENGTH // 2
        if start < 0 or start + _LENGTH > len(series):
            continue
        low, distinct, is_peak = series[peak], 0, True
        for i in range(start, start + _LENGTH):
            low, is_peak, is_new = min(low, series[i]), is_peak and series[i] <= series[peak], True
            for j in range(start, i):
                is_new = is_new and series[j] != series[i]
            distinct += is_new
        if is_peak and distinct >= _LEAST_DISTINCT:
            for i in range(start, start + _LENGTH):
                level = (series[i] - low) / (series[peak] - low) * _RESOLUTION
                hashes[part] = hashes[part] * 1_000_003 + int(level + 0.37)  # whole numbers often land on .5
