"""Plain measures of a raw sample. Front ends even these out, but they show a dead sensor or a blank."""

from typing import Any

import numpy as np

from selftaught.data import Clip, Table

BLANK = -1  # stands for the length of an empty text
# How many times weaker than any labelled sample a sample may be. Recording levels vary the most.
_WEAKER = {"image": 4, "signal": 10, "audio": 20}
_NOISIER = 2  # the same for the correlation of neighbouring values, to which this floor is added
_LEAST_CORRELATION = 0.1
# Where the scripts begin: Latin, Greek, Cyrillic, Armenian to Arabic, Indic, Thai to Khmer, accented Latin,
# Japanese and Chinese, Korean, and the rest.
_SCRIPT_STARTS = np.array([0, 0x370, 0x400, 0x530, 0x900, 0xE00, 0x1E00, 0x2000, 0xAC00, 0xD800])
# A text can only miss a script that fills over a fifth of every labelled one.
_LEAST_SHARE, _FEWER_LETTERS, _FIRST_CHARACTERS = 0.05, 5, 300
_LARGEST = 1e14  # float32 can still sum the squares
_MOST_ROWS = 128  # of a picture; enough to tell it from a blank


def vitals_of(values: Any) -> np.ndarray:
    """Per sample, a recording's length, and then the logarithms of some measures.

    Those are the autocorrelation and each channel's spread, or a text's share of letters in each script.
    """
    if isinstance(values, Table):
        return np.zeros((len(values), 1))
    if isinstance(values[0], str):
        lengths = [0 if text.strip() else BLANK for text in values]
        return np.column_stack([lengths, np.log(np.array([*map(_script_shares, values)]) + _LEAST_SHARE)])
    lengths, series = zip(*map(_length_and_series, values), strict=True)
    alike = len({own.shape for own in series}) == 1
    batches = [np.stack(series)] if alike else [own[None] for own in series]
    return np.column_stack([lengths, np.vstack([_measures(batch) for batch in batches])])


def tolerances(kind: str, n_measures: int) -> np.ndarray:
    """How far each logarithm may fall below those of the labelled samples."""
    if kind == "text":
        return np.full(n_measures, np.log(_FEWER_LETTERS))
    return np.log([_NOISIER] + [_WEAKER.get(kind, 1)] * n_measures)[:n_measures]


def _script_shares(text: str) -> np.ndarray:
    letters = "".join(filter(str.isalpha, text[:_FIRST_CHARACTERS])).encode("utf-32-le")
    scripts = np.searchsorted(_SCRIPT_STARTS, np.frombuffer(letters, "<u4"), "right") - 1
    return np.bincount(scripts, minlength=len(_SCRIPT_STARTS)) / max(1, len(scripts))


def _length_and_series(value: Any) -> tuple[float, np.ndarray]:
    """In seconds or points, and 0 for a picture; and an array of channels x time."""
    if isinstance(value, Clip):
        return len(value.wave) / value.rate, value.wave[None]
    if value.ndim == 2:
        return value.shape[1], value
    pixels = value[:: 1 + len(value) // _MOST_ROWS].transpose(2, 0, 1).astype(np.float32, order="C")
    pixels -= pixels.mean(axis=(1, 2), keepdims=True)  # a plain colour is a blank too
    return 0, pixels.reshape(1, -1) / (255 if value.dtype == np.uint8 else np.abs(value).max() or 1)


def _measures(batch: np.ndarray) -> np.ndarray:
    known = np.isfinite(batch)
    counts, centred = known.sum(axis=2).clip(1), np.where(known, batch, np.float32(0))
    centred -= (centred.sum(axis=2, dtype=float) / counts)[..., None]
    centred *= known
    centred.clip(-_LARGEST, _LARGEST, out=centred)
    energy = np.vecdot(centred, centred).astype(float) + 1e-60
    correlation = np.abs(np.vecdot(centred[..., 1:], centred[..., :-1]) / energy).mean(axis=1)
    # Of a short series, even white noise has some.
    correlation += _LEAST_CORRELATION + counts.mean(axis=1) ** -0.5
    return np.log(np.column_stack([correlation, np.sqrt(energy / counts)]))
