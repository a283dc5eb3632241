"""The channels, axes and rate that a set of images or signals has, judged once from many of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from selftaught.data.decoders import FORMS
from selftaught.data.decoders.images import image_width, raw_planes
from selftaught.data.decoders.signals import signal_schema
from selftaught.data.messages import listing, parsing
from selftaught.data.schema import SHORTEST_SERIES, Request, Schema
from selftaught.data.sources import Source
from selftaught.errors import InputError

Value = TypeVar("Value")
Survey = tuple[Schema, tuple[str, ...]]  # with its guesses in words
# All of a usual labelled set is looked at, and of a larger one as much as takes about a second.
_FEWEST_PROBES, _MOST_PROBES, _PROBED_BYTES = 5, 200, 50_000_000
_AXES = {"yxc": "(height, width, channels)", "cyx": "(channels, height, width)"}
_AXES |= {"tc": "(time, channels)", "ct": "(channels, time)"}


def probes(source: Source, count: int) -> Iterator[Any]:
    """Items spread evenly over the source."""

    def items(how_many: int) -> Iterator[Any]:
        rows = np.unique(np.linspace(0, count - 1, how_many, dtype=int))
        return (source.fetch(np.array([row]))[0][0] for row in rows)

    largest = max(1, *map(_size, items(_FEWEST_PROBES)))
    return items(max(_FEWEST_PROBES, min(_MOST_PROBES, _PROBED_BYTES // largest)))


def usual_images(items: Iterable[Any], request: Request) -> Survey:
    found, orders, votes = [], [], []  # (channels, whether the last may be alpha); axes; looks of alpha
    for item in items:
        with suppress(InputError), parsing(FORMS["image"]):
            planes = raw_planes(item, None)
            found.append((3, False) if planes is None else (planes.values.shape[2], planes.may_have_alpha))
            if planes is not None:
                orders += [planes.axes] if planes.axes else []
                votes += [planes.shows_alpha()] if planes.may_have_alpha else []
    # Beside ordinary pictures, a fourth channel that ever looks like alpha is that.
    ordinary = sum(not image_width(channels) for channels, _ in found)
    alpha = any(votes) and 2 * (sum(votes) + ordinary) >= len(votes) + ordinary
    width = _most_common([image_width(channels - (alpha and extra)) for channels, extra in found], 0)
    axes = _most_common([own for own in orders if own != "yx"] or orders, "")
    guesses = [f"arrays: {_AXES[axes]}"] if axes in _AXES else []
    if votes:
        guesses.append("last channel: " + ("transparency" if alpha else "measured values, not transparency"))
    return Schema("image", width, axes=axes, alpha=alpha, whole_tiffs=True), tuple(guesses)


def usual_signals(items: Iterable[Any], request: Request) -> Survey:
    found, shapes = [], []
    for item in items:
        with suppress(InputError), parsing(FORMS["signal"]):
            is_array = isinstance(item, Path) and item.suffix.lower() == ".npy"
            if is_array and len(shape := np.load(item, mmap_mode="r").shape) == 2:
                shapes.append(shape)
            else:
                found.append(signal_schema(item, request))
    axes = _signal_axes(shapes)
    found += [Schema("signal", shape[axes.index("c")] if _steady(shapes) else min(shape)) for shape in shapes]
    if not found:
        return Schema("signal"), ()
    # Neither the order of the channels nor the rate makes a recording another kind of thing.
    channels = _most_common([(own.width, frozenset(own.columns)) for own in found], None)
    usual = [own for own in found if (own.width, frozenset(own.columns)) == channels]
    rates = [own.rate for own in usual if own.rate]
    schema = replace(usual[0], rate=_most_common(rates, None), axes=axes)
    guesses = [f"arrays: {_AXES[axes]}"] if axes else []
    if len(set(rates)) > 1:
        guesses.append(f"rate: {schema.rate:,} Hz, to which the other recordings are resampled")
    if extra := sorted({name for own in found for name in own.columns} - set(schema.columns)):
        guesses.append(f"not used: {listing(extra)}, which only some recordings have")
    return schema, tuple(guesses)


def _signal_axes(shapes: list[tuple[int, ...]]) -> str:
    """Time is the axis whose length varies, or else the one that is mostly longer."""
    return _steady(shapes) or _most_common(["tc" if rows > columns else "ct" for rows, columns in shapes], "")


def _steady(shapes: list[tuple[int, ...]]) -> str:
    for axes, place in (("ct", 0), ("tc", 1)):
        lengths = {shape[1 - place] for shape in shapes}
        # Two lengths, or only short ones, may as well be one stray file with other channels.
        if (
            len({shape[place] for shape in shapes}) == 1
            and len(lengths) > 2
            and min(lengths) >= SHORTEST_SERIES
        ):
            return axes
    return ""


def _most_common(values: Sequence[Value], default: Any) -> Value:
    return Counter(values).most_common(1)[0][0] if values else default


def _size(item: Any) -> int:
    with suppress(OSError, ValueError):
        if isinstance(item, Path):
            return item.stat().st_size
    return len(item) if isinstance(item, bytes) else getattr(item, "nbytes", 0)
