"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Detector
from pyarrow import csv as arrow_csv

from selftaught.data import limits
from selftaught.data.schema import Request
from selftaught.data.sheets.grid import HEAD_ROWS, Row, extent, find_header, grid_sheet, top_rows
from selftaught.data.sheets.sheet import Batch, Sheet
from selftaught.data.suffixes import open_text, suffix
from selftaught.errors import InputError

_QUOTED = re.compile(r'(?<![^,;\t\r\n ])"(?:[^"]|"")*+(?:"|\Z)')
_NO_DELIMITER = "\uffff"
_STRETCH = 1 << 21  # characters


def delimited_sheet(path: Path, request: Request, files: ExitStack) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    file = files.enter_context(open_text(path, request.encoding))
    delimiter = "\t" if suffix(path.name) in (".tsv", ".tab") else _delimiter(_outline(file.read(1 << 18)))
    head = [cells for _, cells in top_rows(_Reader(file, delimiter).rows())]
    if head and extent(head[find_header(head, request)[0]]) == 1 and len(head[0]) == 1:
        delimiter = _NO_DELIMITER  # under a single name, commas are part of the cells
    reader = _Reader(file, delimiter)
    sheet = grid_sheet(reader.rows(), request, decimal_comma=delimiter == ";")
    if len(sheet.names) > 1:
        sheet.rest = chain(reader.regular_batches(sheet.names), sheet.rest)
    return sheet


def _outline(sample: str) -> str:
    """The first rows without their digits, and without quoted prose, which the sample may cut short."""
    lines = islice(
        io.StringIO(_QUOTED.sub("x", sample) if '"' in sample else sample, newline=None), HEAD_ROWS
    )
    return re.sub(r"-?\d+(e-?\d+)?", "1", re.sub(r"""[\0\\'"]""", "", "".join(lines)))[:30_000]


@lru_cache(16)  # a folder's recordings mostly share one outline
def _delimiter(outline: str) -> str:
    dialect = Detector().detect(outline, delimiters=[",", ";", "\t"])
    return (dialect and dialect.delimiter) or ","


class _Reader:
    """Python's forgiving parser for rows; Arrow's quick one for stretches where the two cannot differ."""

    def __init__(self, file: IO[str], delimiter: str) -> None:
        file.seek(0)
        self.file, self.delimiter, self.lines_read = file, delimiter, 0

    def rows(self) -> Iterator[Row]:
        lines: list[str] = []
        for cells in csv.reader(self._remembered(lines), delimiter=self.delimiter, skipinitialspace=True):
            start = self.lines_read + 1
            self.lines_read += len(lines)
            if len(lines) > 1:
                _check_quotes(lines, self.delimiter, start)
            if cells and not (len(cells) == 1 and lines[0].isspace()):
                yield start, cells
            lines.clear()

    def regular_batches(self, names: list[str]) -> Iterator[Batch]:
        """Reads on from where `rows` has paused, and leaves off before the first irregular stretch."""
        width = len(names)
        while True:
            start = self.file.tell()
            text = self.file.read(max(_STRETCH, 2000 * width)) + self.file.readline(limits.LINE_CHARACTERS)
            batch = _regular(text, self.delimiter, width) if text else None
            if not batch or pc.index(batch[-1], names[-1]).as_py() >= 0:  # perhaps the header again
                self.file.seek(start)
                return
            self.lines_read += len(batch[0])
            yield batch

    def _remembered(self, lines: list[str]) -> Iterator[str]:
        for line in limits.lines(self.file, limits.LINE_CHARACTERS):
            lines.append(line)
            yield line


def _regular(text: str, delimiter: str, width: int) -> Batch | None:
    """The columns, if each line is one row of `width` cells, not all empty and none with a leading space."""
    data = text.encode()
    has_leading_space = text[0] == " " or f"{delimiter} " in text or "\n " in text
    if has_leading_space or data.count(b'"') % 2 or data[-1:] != b"\n":
        return None
    names = [str(column) for column in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    batch = [column.combine_chunks() for column in table.columns]
    lengths = sum(pc.binary_length(column).to_numpy() for column in batch)
    return batch if len(table) == data.count(b"\n") and np.all(lengths) else None


def _check_quotes(lines: list[str], delimiter: str, start: int) -> None:
    """A stray quotation mark is harmless within a line, but across lines it swallows rows."""
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"line {start}: a quotation mark opens a cell, and none closes it") from None
