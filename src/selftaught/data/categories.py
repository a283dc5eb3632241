"""The values that a table's categories take in the labelled rows, and other spellings of them."""

from collections import Counter
from functools import lru_cache

import numpy as np

MOST_LEVELS, FEW_LEVELS = 2000, 16
_LONGEST_CODE = 2  # in "Aa" beside "AA", or "m" beside "M", the letter case is the meaning


def levels_of(column: np.ndarray) -> tuple[str, ...]:
    """The commonest spelling of each value. Among many values, one seen once names a row, and is not kept."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for value, count in Counter(column.tolist()).most_common():
        counts[spellings.setdefault(value if len(value) <= _LONGEST_CODE else _gist(value), value)] += count
    common = counts.most_common(MOST_LEVELS)
    return tuple(value for value, count in common if count > 1 or len(counts) <= FEW_LEVELS)


def respelled(categories: np.ndarray, levels: tuple[tuple[str, ...], ...]) -> np.ndarray:
    """Each value as the labelled rows spell it, whatever its letter case and spacing."""
    categories = categories.copy()
    for column, own in zip(categories.T, levels, strict=True):
        known = _by_gist(own)
        others = set(column.tolist()).difference(own)
        if changes := {value: known[gist] for value in others if (gist := _gist(value)) in known}:
            column[:] = [changes.get(value, value) for value in column.tolist()]
    return categories


@lru_cache(256)
def _by_gist(levels: tuple[str, ...]) -> dict[str, str]:
    counts = Counter(map(_gist, levels))
    return {gist: level for level in levels if counts[gist := _gist(level)] == 1}


def _gist(value: str) -> str:
    value = " ".join(value.casefold().split())
    return value.lstrip("0") or "0" if value.isdecimal() else value  # a spreadsheet saves 007 as 7
