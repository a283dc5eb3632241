"""Rows of cells, as CSV files and spreadsheets hold them: titles above, gaps between."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from selftaught.data.schema import Request, plain_name
from selftaught.errors import InputError
from selftaught.reading.sheets.arrow import equals, selected, to_numpy
from selftaught.reading.sheets.cells import matching
from selftaught.reading.sheets.header import Head, Header, extent, find_header
from selftaught.reading.sheets.sheet import Batch, Sheet, blank, telling_names

_HEAD_ROWS, _HEAD_CELLS, _FEWEST_HEAD_ROWS = 1000, 10_000, 30  # in which the header is looked for


class Rows(NamedTuple):
    """Some rows as columns of text. Short rows are filled up with empty cells."""

    columns: Batch
    lengths: np.ndarray  # how many cells each row had
    line: Callable[[int], int]  # where a row is in the file


def top_rows(blocks: Iterator[Rows]) -> tuple[Head, Iterator[Rows]]:
    """The first rows, and `blocks` as it was."""
    head: Head = []
    taken, size = [], 0
    for block in blocks:
        taken.append(block)
        sizes = size + np.cumsum(block.lengths[: _HEAD_ROWS - len(head)])
        count = max(int(np.searchsorted(sizes, _HEAD_CELLS)), _FEWEST_HEAD_ROWS - len(head))
        rows = zip(*(column[:count].to_pylist() for column in block.columns), strict=True)
        head += [list(cells[:length]) for cells, length in zip(rows, block.lengths.tolist(), strict=False)]
        size = sum(map(len, head))
        if count < len(block.lengths):
            break
    if not any(map(extent, head)):
        raise InputError("is empty")
    return head, chain(taken, blocks)


def grid_sheet(
    blocks: Iterator[Rows], request: Request, header: Header | None = None, **facts: bool
) -> Sheet:
    if header is None:
        head, blocks = top_rows(blocks)
        header = find_header(head, request)
    if request.traits.is_text:
        _refuse_text_as_name(header.names, request)
    return Sheet.of(header.names, _body(blocks, header, request), named=header.named, **facts)


def _body(blocks: Iterator[Rows], header: Header, request: Request) -> Iterator[Batch]:
    names, width, start = header.names, len(header.names), header.start
    # An empty row is a gap in a recording, and an empty sample in a table of one column.
    is_recording = request.traits.is_signal and not {"file", "label", "labels"} & set(map(plain_name, names))
    for block in blocks:
        count = len(block.lengths)
        kept, start = np.arange(count) >= start, max(0, start - count)
        _refuse_long_rows(block, kept, width, request.traits.is_signal)
        batch = block.columns[:width] + [blank(count)] * (width - len(block.columns))
        if (alone := block.lengths == 1).any():  # a line of spaces is no row
            kept &= ~(alone & to_numpy(pc.utf8_is_space(batch[0])))
        if width > 1 and not is_recording:
            kept &= ~_holds(batch, [""] * width)
        if header.named and width > 1 and not names[-1].isdigit():  # files joined end to end repeat them
            kept &= ~_holds(batch, names)
        if kept.any():
            yield batch if kept.all() else [selected(column, kept) for column in batch]


def _holds(batch: Batch, row: list[str]) -> np.ndarray:
    """Which rows equal `row`. Most differ in their last cell, so the others are seldom looked at."""
    found = np.ones(len(batch[0]), dtype=bool)
    for column, cell in zip(batch[::-1], row[::-1], strict=True):
        found &= equals(pc.utf8_trim(column, " \ufeff"), cell)
        if not found.any():
            break
    return found


def _refuse_long_rows(block: Rows, kept: np.ndarray, width: int, notes_allowed: bool) -> None:
    extents = np.zeros(len(kept), dtype=int)
    for count, column in enumerate(block.columns[width:], width + 1):
        extents[kept & ~equals(pc.utf8_trim_whitespace(column), "")] = count
    if notes_allowed and extents.any():  # a logger's closing remarks
        extents[matching(block.columns[0], r"^\W*\pL\PN*$")] = 0
    if extents.any():
        row = int(np.flatnonzero(extents)[0])
        raise InputError(
            f"line {block.line(row)} has {extents[row]} cells, but the table has {width} columns; "
            "name every column, and put quotation marks around a cell that holds the separator"
        )


def _refuse_text_as_name(names: list[str], request: Request) -> None:
    """Refuse a header that may be a text: it would be lost, and the other texts would move up a row."""
    sentences = [name for name in names if len(name.split()) >= 4]
    if sentences and not telling_names(request).intersection(map(plain_name, names)):
        raise InputError(
            f"{sentences[0][:60]!r} may be a text or a column's name; put the name 'text' above the texts, "
            "or name their column with --text"
        )
