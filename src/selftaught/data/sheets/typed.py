"""Tables whose values have types of their own: JSON, Parquet and data frames."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from selftaught.data import limits
from selftaught.data.schema import Request, plain_name
from selftaught.data.sheets.sheet import Sheet, batched, numbered_names, rows_per_batch, text_array
from selftaught.data.spelling import joined, label_text
from selftaught.data.suffixes import open_text, suffix
from selftaught.errors import InputError


def json_sheet(path: Path, request: Request, files: ExitStack) -> Sheet:
    """Objects need not all have the same keys, and a label may first appear on the last line."""
    scanned = islice(_objects(path, request), None if request.labelled else 20_000)
    names = _column_of_keys(dict.fromkeys(key for record in scanned for key in record))
    columns = list(dict.fromkeys(names.values()))
    records: Iterator[dict[str, Any]] = _objects(path, request)
    if list(names) != columns:
        records = ({names.get(key, key): value for key, value in record.items()} for record in records)
    rows = ([_text(record.get(name)) for name in columns] for record in records)
    return Sheet.of(columns, batched(rows if columns else (), len(columns)))


def parquet_sheet(path: Path, request: Request, files: ExitStack) -> Sheet:
    from pyarrow.parquet import ParquetFile

    # Opened by Python, so that a name is never taken for a URL.
    file = ParquetFile(files.enter_context(path.open("rb")), buffer_size=1 << 16, pre_buffer=False)
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in file.schema_arrow.names if name not in index or not name.startswith("__")]
    places = [file.schema_arrow.names.index(name) for name in names]
    batches = file.iter_batches(rows_per_batch(len(names)), use_threads=False)
    return Sheet.of(names, ([batch.column(place) for place in places] for batch in batches))


def frame_sheet(frame: Any) -> Sheet:
    if isinstance(frame, np.ndarray):
        names, columns = numbered_names(frame.shape[1]), list(frame.T)
    elif hasattr(frame, "iloc"):
        names, columns = list(frame.columns), [column for _, column in frame.items()]
    else:
        table = pa.table(frame)
        names, columns = table.column_names, table.columns
    arrays = [_array(column) for column in columns]
    step = rows_per_batch(len(names))
    batches = ([array[start : start + step] for array in arrays] for start in range(0, len(frame), step))
    named = names != list(range(len(names)))
    return Sheet.of([str(name) for name in names], batches, named=named)


def _array(column: Any) -> pa.Array:
    try:
        array = column if isinstance(column, pa.ChunkedArray) else pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError, UnicodeError):  # values of mixed types
        return text_array([None if type(value).__name__ == "NAType" else _text(value) for value in column])
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _objects(path: Path, request: Request) -> Iterator[dict[str, Any]]:
    is_first = True
    with open_text(path, request.encoding) as file:
        for number, line in enumerate(limits.lines(file, limits.LONG_LINE_CHARACTERS), 1):
            if line.isspace():
                continue
            if is_first and (line.lstrip()[0] == "[" or line.strip() == "{"):  # one value, not a line each
                line += file.read(limits.LONG_LINE_CHARACTERS)
                if len(line) > limits.LONG_LINE_CHARACTERS:
                    raise InputError("is over the limit for one JSON array; save it as JSON Lines")
            try:
                value = json.loads(line, strict=False)
            except ValueError as error:
                raise InputError(f"line {number} is not JSON ({error})") from None
            if is_first and suffix(path.name) == ".json" and _is_by_column(value):
                raise InputError(
                    "holds one object of lists or objects; save an object per row, as pandas does with "
                    "to_json(orient='records')"
                )
            is_first = False
            for record in value if isinstance(value, list) else [value]:
                if not isinstance(record, dict):
                    raise InputError(f'line {number} is not an object such as {{"text": ..., "label": ...}}')
                yield record


def _is_by_column(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(item, dict | list) for item in value.values())


def _column_of_keys(keys: dict[str, None]) -> dict[str, str]:
    """The column for each key; "Label" on one line is "label" on another."""
    roles = ("file", "text", "label", "labels", "group")
    return {key: plain_name(key) if plain_name(key) in roles else key for key in keys}


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        return joined(value)
    return None if value != value else label_text(value)
