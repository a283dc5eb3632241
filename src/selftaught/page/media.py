"""One sample in a form that every browser takes, whatever its file's format."""

import io
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import soundfile
import soxr
from PIL import Image
from scipy import sparse

from selftaught.data import Clip, Samples
from selftaught.data.suggestions import content_cells
from selftaught.errors import InputError
from selftaught.report.previews import shortened, spectrogram, visible

_SIDES = {False: 400, True: 2400}  # of a picture on a card, and enlarged; in pixels of a dense screen
_PLOTS = {False: (480, 300), True: (1200, 640)}
_MOST_LANES = {False: 6, True: 16}
_SIGNALS_FOR_SCALE = 40
_LOSSLESS_PIXELS = 250_000  # larger pictures go as JPEG, which is far quicker to write
_MOST_CHARACTERS, _MOST_FIELDS = 20_000, 200
_PLAYED_RATES, _USUAL_RATE = (8000, 96_000), 48_000  # what browsers must play
_COLOURS = ("#4f7df3", "#e8833a", "#22a06b", "#d6549b", "#8f6ee8", "#1ba3b5")  # legible on light and dark


def contents(sample: Samples, ids: dict[str, str]) -> dict[str, Any]:
    """A text and its other columns, or a table's row. The other kinds have a `picture`."""
    if sample.kind not in ("text", "table"):
        return {"fields": list(ids.items())}
    values, problems = sample.decode()
    if problems:
        return {"text": f"Cannot be read: {problems[0]}", "fields": []}
    if sample.kind == "text" or sample.schema.columns or sample.schema.categories:
        cells = content_cells(sample)
    elif sparse.issparse(row := values.numbers):
        pairs = zip(row.indices[:_MOST_FIELDS], row.data, strict=False)
        cells = {"column: value": ", ".join(f"{at + 1}: {value:.6g}" for at, value in pairs)}
    else:
        cells = {f"column {at + 1}": f"{value:.6g}" for at, value in enumerate(row[0, :_MOST_FIELDS])}
    text = {"text": shortened(cells.pop("text"), _MOST_CHARACTERS)} if sample.kind == "text" else {}
    return text | {"fields": list((ids | cells).items())[:_MOST_FIELDS]}


def usual_spans(pool: Samples) -> np.ndarray:
    """Each channel's range in the livelier signals. On that scale a quiet signal looks quiet."""
    if pool.kind != "signal":
        return np.zeros(0)
    some = (pool[at].decode()[0] for at in range(0, len(pool), 1 + len(pool) // _SIGNALS_FOR_SCALE))
    spans = [np.ma.masked_invalid(values[0]).ptp(axis=1).filled(0) for values in some if values]
    return np.percentile(spans, 75, axis=0) if spans else np.zeros(pool.schema.width)


def picture(sample: Samples, large: bool, spans: np.ndarray) -> tuple[bytes, str]:
    """The image itself, a spectrogram or a plot; and its media type."""
    value = _decoded(sample, _SIDES[large])
    if sample.kind == "signal":
        return _plot(value, sample.schema.columns, spans, large).encode(), "image/svg+xml"
    if sample.kind == "audio":
        from matplotlib import colormaps

        loudness = 255 - visible(spectrogram(value, *_PLOTS[large]))
        image = Image.fromarray(colormaps["magma"](loudness, bytes=True)[..., :3])
    else:
        image = Image.fromarray(visible(value))
        image.thumbnail((_SIDES[large], _SIDES[large]))
    form = "png" if sample.kind == "image" and image.width * image.height <= _LOSSLESS_PIXELS else "jpeg"
    image.save(file := io.BytesIO(), form, quality=92, compress_level=1)
    return file.getvalue(), f"image/{form}"


def sound(sample: Samples) -> bytes:
    """As 16-bit WAV."""
    clip: Clip = _decoded(sample, None)
    rate = clip.rate if _PLAYED_RATES[0] <= clip.rate <= _PLAYED_RATES[1] else _USUAL_RATE
    wave = clip.wave if rate == clip.rate else soxr.resample(clip.wave, clip.rate, rate)
    soundfile.write(file := io.BytesIO(), wave / np.abs(wave).max(initial=1), rate, "PCM_16", format="WAV")
    return file.getvalue()


def _decoded(sample: Samples, min_side: int | None) -> Any:
    values, problems = sample.decode(min_side=min_side)
    if problems:
        raise InputError(f"{sample.names[0]}: {problems[0]}")
    return values[0]


def _plot(signal: np.ndarray, names: tuple[str, ...], spans: np.ndarray, large: bool) -> str:
    """A lane for each of the first channels, at least `spans` high; the large plot spells out its range."""
    (width, height), channels = _PLOTS[large], signal[: _MOST_LANES[large]]
    lane, parts = height / len(channels), []
    for number, values in enumerate(channels):
        times = np.flatnonzero(np.isfinite(values))
        if not len(times):
            continue
        if len(times) > 2 * width:  # the extremes of each pixel's stretch, so that no spike is lost
            stretches = np.array_split(times, width)
            times = np.unique([own[end(values[own])] for own in stretches for end in (np.argmin, np.argmax)])
        low, high = float(values[times].min()), float(values[times].max())
        levels = (values[times] - (low + high) / 2) / (max(high - low, spans[number]) or 1)
        xs, ys = width * times / max(1, len(values) - 1), lane * (number + 0.54 - 0.72 * levels)
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        colour = _COLOURS[number % len(_COLOURS)]
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        if large:
            name = shortened(names[number], 60) if len(names) == len(signal) else f"channel {number + 1}"
            legend = escape(f"{name}: {low:.4g} to {high:.4g}, {len(values):,} points")
            parts.append(f'<text x="6" y="{lane * number + 14:.1f}" fill="{colour}">{legend}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" preserveAspectRatio="none" stroke-linejoin="round" '
        'font-family="sans-serif" font-size="14">'
        f"{''.join(parts)}</svg>"
    )
