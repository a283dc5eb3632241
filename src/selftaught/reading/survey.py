"""What a kind's survey of its raw items draws on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from selftaught.data.schema import Schema
from selftaught.data.sources import Source

Value = TypeVar("Value")
Survey = tuple[Schema, tuple[str, ...]]  # with its guesses in words
# All of a usual labelled set is looked at, and of a larger one as much as takes about a second.
_FEWEST_PROBES, _MOST_PROBES, _PROBED_BYTES = 5, 200, 50_000_000


def probes(source: Source, count: int) -> Iterator[Any]:
    """Items spread evenly over the source."""

    def items(how_many: int) -> Iterator[Any]:
        rows = np.unique(np.linspace(0, count - 1, how_many, dtype=int))
        return (source.fetch(np.array([row]))[0][0] for row in rows)

    largest = max(1, *map(_size, items(_FEWEST_PROBES)))
    yield from items(max(_FEWEST_PROBES, min(_MOST_PROBES, _PROBED_BYTES // largest)))


def most_common(values: Sequence[Value], default: Any) -> Value:
    return Counter(values).most_common(1)[0][0] if values else default


def _size(item: Any) -> int:
    with suppress(OSError, ValueError):
        if isinstance(item, Path):
            return item.stat().st_size
    return len(item) if isinstance(item, bytes) else getattr(item, "nbytes", 0)
