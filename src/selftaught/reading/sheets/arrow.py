"""Values into and out of Arrow arrays, by way of their buffers.

Arrow's own conversions (`pa.array`, `pa.scalar`, `to_numpy`, and any plain value given to a compute function)
import pandas if it is installed, which takes longer than reading a small table.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_numpy(array: pa.Array) -> np.ndarray:
    """Numbers or truth values as an array that may be read-only. A null becomes NaN."""
    if array.null_count:
        array = pc.fill_null(array.cast(pa.float64(), safe=False), from_numpy(np.array([np.nan]))[0])
    if pa.types.is_boolean(array.type):
        return np.from_dlpack(array.cast(pa.uint8())).astype(bool)
    return np.from_dlpack(array)


def from_numpy(values: np.ndarray) -> pa.Array:
    """A vector of numbers or truth values as an Arrow array."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def text_array(cells: Sequence[str | None]) -> pa.Array:
    """Strings as an Arrow array. Half of an emoji, as in a text that was cut short, becomes "?"."""
    encoded = [cell.encode(errors="replace") if cell else b"" for cell in cells]
    valid = np.packbits(np.array([cell is not None for cell in cells], bool), bitorder="little")
    buffers = valid, np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded)
    return pa.Array.from_buffers(pa.large_string(), len(encoded), list(map(pa.py_buffer, buffers)))


def text_scalar(cell: str) -> pa.Scalar:
    return text_array([cell])[0]


def equals(texts: pa.Array, cell: str) -> np.ndarray:
    return to_numpy(pc.equal(texts, text_scalar(cell)))


def selected(array: pa.Array, mask: np.ndarray) -> pa.Array:
    return array.filter(from_numpy(mask))


def nulled(array: pa.Array, mask: np.ndarray) -> pa.Array:
    """The array with nulls where `mask` is true."""
    return pc.if_else(from_numpy(mask), pa.nulls(1, array.type)[0], array)
