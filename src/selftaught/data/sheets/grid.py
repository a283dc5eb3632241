"""Rows of cells, as CSV files and spreadsheets hold them: titles above, gaps between."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from selftaught.data.schema import Request, plain_name
from selftaught.data.sheets.sheet import Sheet, batched, numbered_names, telling_names
from selftaught.data.spreadsheet import from_cell
from selftaught.data.suffixes import kind_of_file
from selftaught.errors import InputError

Row = tuple[int, list[str]]  # a line's number, and its cells
HEAD_ROWS = 30
_NUMBER = re.compile(r"\s*[+\-\u2212]?([.,]?\d[\d.,]*([eE][+-]?\d+)?|nan?|inf|\?)\s*", re.IGNORECASE)


def grid_sheet(rows: Iterator[Row], request: Request, decimal_comma: bool = False) -> Sheet:
    head = top_rows(rows)
    if not head:
        raise InputError("is empty")
    start, named = find_header([cells for _, cells in head], request)
    first = head[start][1]
    width = max(extent(cells) for _, cells in head[start:]) if not named else extent(first)
    names = [from_cell(name.strip()) for name in first[:width]] if named else numbered_names(width)
    if request.kind == "text":
        _refuse_text_as_name(names, request)
    # An empty row is a gap in a recording, and an empty sample in a table of one column.
    gaps = request.kind == "signal" and not {"file", "label", "labels"} & set(map(plain_name, names))
    body = _evened(chain(head[start + named :], rows), width, keep_empty=gaps or width == 1)
    if named and width > 1 and not _has_number(first):  # files joined end to end repeat their header
        header = first[:width]
        body = (row for row in body if row[1:] != header[1:] or row[0].lstrip("\ufeff") != header[0])
    return Sheet.of(names, batched(body, width), named=named, decimal_comma=decimal_comma)


def top_rows(rows: Iterator[Row]) -> list[Row]:
    first = next((row for row in rows if extent(row[1])), None)
    return [] if first is None else [first, *islice(rows, HEAD_ROWS)]


def find_header(head: list[list[str]], request: Request) -> tuple[int, bool]:
    """Where the table starts, and whether with names: titles and notes are narrower than its rows."""
    telling = telling_names(request)
    extents = [extent(cells) for cells in head]
    usual = max(Counter(filter(None, extents)).items(), key=lambda pair: pair[::-1])[0]
    wide = [at for at, own in enumerate(extents) if own >= usual]
    for at, cells in enumerate(head[: wide[0] + 8]):
        tells = any(plain_name(cell) in telling for cell in cells if len(cell) < 200)
        if tells and at <= wide[0] and (at == wide[0] or not any(extents[at + 1 : wide[0]])):
            return at, True
        below_numbers = any(_all_numbers(above) for above in head[wide[0] : at])
        if tells and at in wide and not _has_number(cells) and not below_numbers and _is_unique(at, head):
            return at, True
    return _header_by_numbers(head, wide[0])


def _header_by_numbers(head: list[list[str]], start: int) -> tuple[int, bool]:
    """With no name to go by. `start` is the first row of full width."""
    first = head[start][: extent(head[start])]
    if len(first) > 1 and first == [str(i) for i in range(len(first))]:  # as pandas names columns
        return start, True
    if not _all_numbers(first):
        if _has_number(first):  # a note such as "Sample rate,100", if names follow just above the numbers
            for at, (cells, below) in enumerate(pairwise(head[start + 1 :]), start + 1):
                if extent(cells) >= len(first) and not _has_number(cells) and _all_numbers(below):
                    return at, True
        return start, not any(kind_of_file(cell.strip()) in ("image", "audio") for cell in first)
    while start and _all_numbers(head[start - 1]) and len(head[start - 1]) == len(head[start]):
        start -= 1  # rows whose last values are missing
    if start == 1 and len(head[0]) == 1 and len(first) == 2:  # one name over "1,5": a decimal comma
        return 0, True
    return start, False


def _refuse_text_as_name(names: list[str], request: Request) -> None:
    """In a bare list of texts, the first would be lost and the others would move up a row."""
    sentences = [name for name in names if len(name.split()) >= 4]
    if sentences and not telling_names(request).intersection(map(plain_name, names)):
        raise InputError(
            f"{sentences[0][:60]!r} may be a text or a column's name; put the name 'text' above the texts, "
            "or name their column with --text"
        )


def extent(cells: list[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _has_number(cells: list[str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells))


def _all_numbers(cells: list[str]) -> bool:
    return _has_number(cells) and all(_NUMBER.fullmatch(cell) for cell in cells if cell.strip())


def _is_unique(at: int, head: list[list[str]]) -> bool:
    """A category may be called "text" too, but unlike a header its row shares values with others."""
    others = head[at + 1 :]
    return not any(a and a == b for cells in others for a, b in zip(head[at], cells, strict=False))


def _evened(rows: Iterator[Row], width: int, keep_empty: bool) -> Iterator[list[str]]:
    for line, cells in rows:
        if len(cells) != width:
            if extent(cells) > width:
                raise InputError(
                    f"line {line} has {extent(cells)} cells, but the table has {width} columns; "
                    "name every column, and put quotation marks around a cell that holds the separator"
                )
            cells = cells[:width] + [""] * (width - len(cells))
        if keep_empty or any(cells):
            yield cells
