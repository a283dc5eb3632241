"""Columns that hold a list of numbers in each cell."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selftaught.errors import InputError
from selftaught.reading.sheets import cells
from selftaught.reading.sheets.sheet import Batch, Sheet

_ENTRY = r"(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|nan|NaN)"
# In brackets, as JSON and NumPy print them; without, there must be too many for a date or a code.
_WRITTEN = rf"^(?:\[\s*{_ENTRY}(?:[,\s]+{_ENTRY})+\s*\]|{_ENTRY}(?:[,;\s]+{_ENTRY}){{7,}})$"


def stem(name: str) -> str:
    """The column that an entry such as `v[3]` came from; "" for any other name."""
    return found[1] if (found := re.fullmatch(r"(.*)\[\d+\]", name)) else ""


def holds_vectors(column: pa.Array) -> bool:
    if cells.is_list(column):
        while (
            pa.types.is_list(column.type) or cells.is_list(column) or pa.types.is_fixed_size_list(column.type)
        ):
            column = column.flatten()
        return len(column) > 0 and cells.is_typed_number(column)
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return False
    first = next(filter(None, column[:100].to_pylist()), "").strip()
    if not re.match(r"\[|[-+.\deE]++[,;\s]", first):
        return False
    some = cells.filled(column, 20)
    return len(some) > 0 and bool(cells.matching(some, _WRITTEN).all())


def vectors(column: pa.Array, name: str) -> pa.Array:
    """A column as lists of numbers, with null for a blank cell."""
    if cells.is_list(column):
        return column
    text = pc.utf8_trim(cells.text(column), "[] \n")
    parts = pc.split_pattern_regex(pc.if_else(cells.is_missing(pc.utf8_lower(text)), None, text), r"[,;|\s]+")
    with suppress(pa.ArrowInvalid):
        return parts.cast(pa.large_list(pa.float64()))
    raise InputError(f"{name!r} holds lists of numbers, but some have other things in them, such as '...'")


def common_length(column: pa.Array, name: str) -> int:
    """The length of a column's lists; 0 if they differ in length, or hold lists."""
    lists = vectors(column, name)
    lengths = set(pc.list_value_length(lists).to_pylist()) - {None, 0}
    return lengths.pop() if len(lengths) == 1 and not pa.types.is_nested(lists.type.value_type) else 0


def spread_out(sheet: Sheet, sizes: dict[int, int]) -> Sheet:
    """Replace each column that has a size with the columns `name[0]`, `name[1]`, ..."""
    names = [
        entry
        for column, name in enumerate(sheet.names)
        for entry in [f"{name}[{place}]" for place in range(sizes.get(column, 0))] or [name]
    ]

    def change(batch: Batch) -> Batch:
        return [
            entry
            for column, (array, name) in enumerate(zip(batch, sheet.names, strict=True))
            for entry in (_entries(vectors(array, name), sizes[column]) if sizes.get(column) else [array])
        ]

    return sheet.changed(names, change) if any(sizes.values()) else sheet


def _entries(lists: pa.Array, size: int) -> Batch:
    """A column for each entry. A list of another length leaves a remark that makes its row unreadable."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    values = cells.numbers(lists.filter(lengths == size).flatten(), None)[0]
    matrix = np.full(
        (size, len(lists)), np.nan, np.float32 if lists.type.value_type == pa.float32() else float
    )
    matrix[:, lengths == size] = values.reshape(-1, size).T
    entries = list(map(pa.array, matrix))
    if (odd := (lengths != size) & (lengths > 0)).any():
        remarks = pa.array([f"a list of {length}, not {size}" for length in lengths], pa.large_string())
        entries[0] = pc.if_else(odd, remarks, cells.text(entries[0]))
    return entries
