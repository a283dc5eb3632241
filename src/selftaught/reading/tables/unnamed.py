"""Names for the columns of a table that has no header."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from selftaught.data.schema import SHORTEST_SERIES, Request, Schema
from selftaught.data.suffixes import suffix
from selftaught.reading.row_ids import are_whole
from selftaught.reading.sheets import cells
from selftaught.reading.sheets.sheet import Sheet


def with_names(sheet: Sheet, request: Request, path: Path | None) -> Sheet:
    """Name the columns as the model's, if it has as many; or the first "label", if a series follows."""
    like = request.like
    layout = like.layout if like and not like.traits.is_signal else ()
    for columns in layout, [column for column in layout if column.role != "label"]:
        if len(columns) == len(sheet.names):
            return replace(sheet, names=[column.name for column in columns], named=True)
    is_tsv = path is not None and suffix(path.name) in (".tsv", ".txt")
    may_be_series = request.traits.is_signal or (is_tsv and not request.kind)
    if may_be_series and not request.label and not request.columns and _starts_with_labels(sheet, like):
        return replace(sheet, names=["label", *sheet.names[1:]])
    return sheet


def _starts_with_labels(sheet: Sheet, like: Schema | None) -> bool:
    """Whether the first column holds a few words or whole numbers, unlike the points that follow."""
    if len(sheet.names) <= SHORTEST_SERIES or (like and like.width > 1):
        return False
    if like and like.layout and len(sheet.names) in (len(like.layout), len(like.named("number"))):
        return len(sheet.names) > len(like.named("number")) and like.layout[0].role == "label"
    (first, words), *rest = (cells.numbers(column, False) for column in sheet.head[: SHORTEST_SERIES + 1])
    points, n_classes = np.array([values for values, _ in rest]), len(set(cells.strings(sheet.head[0])))
    if any(bad.any() for _, bad in rest) or not (1 < n_classes < len(first) or len(first) <= 2):
        return False
    varied = not are_whole(points[~np.isnan(points)]) or min(map(len, map(np.unique, points))) > 3 * n_classes
    return bool(words.all() or (are_whole(first) and varied))
