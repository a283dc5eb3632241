"""A table's converted rows, in memory while they are few and in a nameless temporary file after that."""

import threading
import weakref
from abc import abstractmethod
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa

from selftaught.data.sources import Fetched, Source, gathered
from selftaught.data.spreadsheet import from_cell
from selftaught.data.values import Table
from selftaught.reading.sheets import cells
from selftaught.reading.sheets.arrow import from_numpy, text_array, to_numpy

_IN_MEMORY_BYTES = 1 << 26
_CHUNK_BYTES = 1 << 18


class Spool(Source):
    """Rows kept in small chunks, so that any few of them are cheap to fetch."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.count = 0
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115  (lives as long as the samples)
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._chunks: list[tuple[int, int, pa.Schema]] = []
        self._first_rows = np.empty(0, dtype=int)

    def append(self, columns: dict[str, pa.Array]) -> None:
        batch = pa.record_batch(columns)
        step, schema = max(1, _CHUNK_BYTES * len(batch) // max(1, batch.nbytes)), batch.schema
        for start in range(0, len(batch), step):
            chunk = batch.slice(start, step).serialize()
            self._chunks.append((self._file.tell(), chunk.size, schema))
            self._file.write(chunk)
        self._first_rows = np.append(self._first_rows, self.count + np.arange(0, len(batch), step))
        self.count += len(batch)

    def fetch(self, rows: np.ndarray) -> Fetched:
        return gathered(rows, np.searchsorted(self._first_rows, rows, "right") - 1, self._from_chunk)

    def _from_chunk(self, chunk: int, rows: np.ndarray) -> Fetched:
        offset, size, schema = self._chunks[chunk]
        with self._lock:
            self._file.seek(offset)
            data = self._file.read(size)
        batch = pa.ipc.read_record_batch(pa.py_buffer(data), schema)
        return self._items(batch.take(from_numpy(rows - self._first_rows[chunk])))

    @abstractmethod
    def _items(self, batch: pa.RecordBatch) -> Fetched: ...


class FileSpool(Spool):
    """The whole content of a file in each row."""

    def add(self, contents: pa.Array) -> None:
        empty = pa.nulls(len(contents), pa.large_binary())
        self.append({"content": contents if cells.is_file_content(contents) else empty})

    def _items(self, batch: pa.RecordBatch) -> Fetched:
        contents = batch["content"].to_pylist()
        problems = {position: "holds no file" for position, content in enumerate(contents) if not content}
        return [content or b"" for content in contents], problems


class RowSpool(Spool):
    """Gives a `Table`, or with `as_signals` just its numbers. Rows with a text come as texts or records."""

    def __init__(self, path: Path | None, as_signals: bool = False) -> None:
        super().__init__(path)
        self.as_signals = as_signals

    def add(
        self,
        numbers: np.ndarray,
        categories: list[pa.Array],
        problems: dict[int, str],
        texts: pa.Array | None = None,
    ) -> None:
        columns = {str(place): cells.text(column) for place, column in enumerate(categories)}
        if numbers.shape[1]:
            columns["numbers"] = pa.FixedSizeListArray.from_arrays(
                from_numpy(numbers.ravel()), numbers.shape[1]
            )
        if problems:
            columns["problem"] = text_array([problems.get(row) for row in range(len(numbers))])
        self.append(columns if texts is None else columns | {"text": texts})

    def _items(self, batch: pa.RecordBatch) -> Fetched:
        columns: dict[str, Any] = dict(zip(batch.schema.names, batch.columns, strict=True))
        reasons = columns.pop("problem").to_pylist() if "problem" in columns else []
        problems = {position: why for position, why in enumerate(reasons) if why}
        if "text" not in columns:
            table = _table(columns, len(batch))
            return table.numbers if self.as_signals else table, problems
        texts = [from_cell(text) for text in columns.pop("text").to_pylist()]
        return (_table(columns, len(batch)).records(texts) if columns else texts), problems


def _table(columns: dict[str, Any], count: int) -> Table:
    numbers = np.empty((count, 0))
    if (lists := columns.pop("numbers", None)) is not None:
        numbers = to_numpy(lists.flatten()).copy().reshape(count, lists.type.list_size)
    categories = np.empty((count, len(columns)), dtype=object)
    for out, column in zip(categories.T, columns.values(), strict=True):
        out[:] = cells.strings(column, cells.category)
    return Table(numbers, categories)
