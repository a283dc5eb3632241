"""One sample at a glance: a small picture, or a few words."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from selftaught.data import Clip, Samples

_SIDE = 160
_WINDOW_SECONDS = 0.032  # of a spectrogram
_MEL_CORNER = 700  # Hz
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # one would break an SVG
_LINE_COLOURS = ("#1f6fb2", "#d9730d", "#2e8b57", "#a23b72", "#6b5b95", "#777777")


def preview(sample: Samples) -> Any:
    """A Pillow image for an image, a sound or a signal; text for the rest."""
    values, problems = sample.decode(min_side=_SIDE)
    if problems:
        return f"unreadable: {problems[0]}"
    if sample.kind == "text":
        return shortened(" ".join(values[0][:2000].split()), 220)
    if sample.kind == "table":
        return _row_text(values, sample)
    return picture_of(values[0], _SIDE)


def picture_of(value: Any, side: int) -> Any:
    """A decoded image, sound or signal as a Pillow image, whose longer side is `side`."""
    from PIL import Image

    if isinstance(value, Clip):
        return Image.fromarray(visible(spectrogram(value, side, side)))
    if value.ndim == 2:
        return _waveforms(value, 2 * side)
    image = Image.fromarray(visible(value))
    size = [max(1, round(length * side / max(image.size))) for length in image.size]
    return image.resize((size[0], size[1]))


def shortened(text: str, length: int) -> str:
    text = _NOT_IN_XML.sub("\ufffd", text[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"


def visible(image: np.ndarray) -> np.ndarray:
    """As 8-bit grey or colour. Anything deeper is stretched over its own range."""
    image = np.atleast_3d(image)
    image = image[..., :3] if image.shape[2] >= 3 else image[..., 0]
    if image.dtype == np.uint8:
        return image
    low, high = np.percentile(image[:: 1 + len(image) // 500], [0.2, 99.8])
    return (255 * np.clip((image - low) / (high - low or 1), 0, 1)).astype(np.uint8)


def spectrogram(clip: Clip, width: int = _SIDE, height: int = _SIDE) -> np.ndarray:
    """Decibels, dark for loud, with pitch rising upwards on the mel scale."""
    length = max(64, round(_WINDOW_SECONDS * clip.rate))
    wave = np.pad(clip.wave, (0, max(0, length - len(clip.wave))))
    starts = np.linspace(0, len(wave) - length, width, dtype=int)
    power = np.abs(np.fft.rfft(wave[starts[:, None] + np.arange(length)] * np.hanning(length))) ** 2
    corner = _MEL_CORNER * length / clip.rate
    rows = (np.geomspace(length // 2 + corner, 1 + corner, height) - corner).round().astype(int)
    decibels = 10 * np.log10(power[:, rows].T + 1e-12)
    return -np.maximum(decibels, decibels.max() - 70)


def _waveforms(signal: np.ndarray, side: int) -> Any:
    """The first channels, one above the other, each over its own range."""
    from PIL import Image, ImageDraw

    channels = signal[: len(_LINE_COLOURS)]
    image = Image.new("RGB", (side, side), "white")
    for lane, (values, colour) in enumerate(zip(channels, _LINE_COLOURS, strict=False)):
        times = np.flatnonzero(~np.isnan(values))
        times = times[:: 1 + len(times) // 5000]
        if len(times) > 1:
            levels = (values[times] - values[times].min()) / (np.ptp(values[times]) or 1)
            heights = 0.5 - 0.85 * (levels - 0.5)
            points = np.column_stack([times / (len(values) - 1), (lane + heights) / len(channels)]) * side
            ImageDraw.Draw(image).line(points.ravel().tolist(), colour, width=2)
    return image.reduce(2)


def _row_text(table: Any, sample: Samples) -> str:
    schema, row = sample.schema, table.numbers
    columns = row.indices[:8] if sparse.issparse(row) else range(min(8, schema.width))
    cells = [f"{name}: {value}" for name, value in zip(schema.categories, table.categories[0], strict=True)]
    cells += [f"{schema.columns[c] if schema.columns else c}: {row[0, c]:.4g}" for c in columns]
    return shortened(" · ".join(cells), 220)
