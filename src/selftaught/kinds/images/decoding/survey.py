"""The channels and axes that a set of images has, judged once from many of them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from selftaught.data import Schema
from selftaught.data.messages import parsing
from selftaught.errors import InputError
from selftaught.kinds.images.decoding.files import image_width, raw_planes
from selftaught.reading.survey import Survey, most_common

_AXES = {"yxc": "(height, width, channels)", "cyx": "(channels, height, width)"}


def usual_images(items: Iterable[Any]) -> Survey:
    found, orders, votes = [], [], []  # (channels, whether the last may be alpha); axes; looks of alpha
    for item in items:
        with suppress(InputError), parsing("an image"):
            planes = raw_planes(item, None)
            found.append((3, False) if planes is None else (planes.values.shape[2], planes.may_have_alpha))
            if planes is not None:
                orders += [planes.axes] if planes.axes else []
                votes += [planes.shows_alpha()] if planes.may_have_alpha else []
    # Beside ordinary pictures, a fourth channel that ever looks like alpha is that.
    ordinary = sum(not image_width(channels) for channels, _ in found)
    alpha = any(votes) and 2 * (sum(votes) + ordinary) >= len(votes) + ordinary
    width = most_common([image_width(channels - (alpha and extra)) for channels, extra in found], 0)
    axes = most_common([order for order in orders if order != "yx"] or orders, "")
    guesses = [f"arrays: {_AXES[axes]}"] if axes in _AXES else []
    if votes:
        guesses.append("last channel: " + ("transparency" if alpha else "measured values, not transparency"))
    return Schema("image", width, axes=axes, alpha=alpha), tuple(guesses)
