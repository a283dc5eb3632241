"""A signal as a picture."""

from functools import lru_cache
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image, ImageDraw

from selftaught.data import Samples
from selftaught.data.messages import shortened

_LANE_HEIGHT = 40  # pixels, at least
_SMALL_WIDTH = 600  # a wider plot has room for a legend
_SIGNALS_FOR_SCALE = 40
_COLOURS = ("#4f7df3", "#e8833a", "#22a06b", "#d6549b", "#8f6ee8", "#1ba3b5")  # legible on light and dark


def waveforms(signal: np.ndarray, side: int) -> Any:
    """The first channels, one above the other, each over its own range."""
    channels = signal[: len(_COLOURS)]
    image = Image.new("RGB", (side, side), "white")
    for lane, (values, colour) in enumerate(zip(channels, _COLOURS, strict=False)):
        times = np.flatnonzero(~np.isnan(values))
        times = times[:: 1 + len(times) // 5000]
        if len(times) > 1:
            levels = (values[times] - values[times].min()) / (np.ptp(values[times]) or 1)
            heights = 0.5 - 0.85 * (levels - 0.5)
            points = np.column_stack([times / (len(values) - 1), (lane + heights) / len(channels)]) * side
            ImageDraw.Draw(image).line(points.ravel().tolist(), colour, width=2)
    return image.reduce(2)


def lanes(signal: np.ndarray, pool: Samples, size: tuple[int, int]) -> str:
    """An SVG with a lane for each of the first channels, on the pool's usual scale or a wider one."""
    (width, height), names, spans = size, pool.schema.columns, _usual_spans(pool)
    channels = signal[: height // _LANE_HEIGHT]
    lane, parts = height / len(channels), []
    for number, values in enumerate(channels):
        times = np.flatnonzero(np.isfinite(values))
        if not len(times):
            continue
        if len(times) > 2 * width:  # the extremes of each pixel's stretch, so that no spike is lost
            stretches = np.array_split(times, width)
            times = np.unique(
                [part[end(values[part])] for part in stretches for end in (np.argmin, np.argmax)]
            )
        low, high = float(values[times].min()), float(values[times].max())
        levels = (values[times] - (low + high) / 2) / (max(high - low, spans[number]) or 1)
        xs, ys = width * times / max(1, len(values) - 1), lane * (number + 0.54 - 0.72 * levels)
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        colour = _COLOURS[number % len(_COLOURS)]
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        if width > _SMALL_WIDTH:
            name = shortened(names[number], 60) if len(names) == len(signal) else f"channel {number + 1}"
            legend = escape(f"{name}: {low:.4g} to {high:.4g}, {len(values):,} points")
            parts.append(f'<text x="6" y="{lane * number + 14:.1f}" fill="{colour}">{legend}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" preserveAspectRatio="none" stroke-linejoin="round" '
        'font-family="sans-serif" font-size="14">'
        f"{''.join(parts)}</svg>"
    )


@lru_cache(maxsize=1)
def _usual_spans(pool: Samples) -> np.ndarray:
    """Each channel's range in the livelier signals. On that scale a quiet signal looks quiet."""
    some = (pool[at].decode()[0] for at in range(0, len(pool), 1 + len(pool) // _SIGNALS_FOR_SCALE))
    spans = [np.ma.masked_invalid(values[0]).ptp(axis=1).filled(0) for values in some if values]
    return np.percentile(spans, 75, axis=0) if spans else np.zeros(pool.schema.width)
