"""Which columns name files, hold texts, or give labels and groups."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from selftaught.data.row_ids import is_named_row_id
from selftaught.data.schema import Request, find_columns, match_columns
from selftaught.data.sheets import cells
from selftaught.data.sheets.sheet import Sheet
from selftaught.data.suffixes import kind_of_file
from selftaught.errors import InputError

_MOST_BESIDE_CONTENT = 5


@dataclass
class Roles:
    labels: list[int]
    several_labels: bool  # the column is called "labels"
    group: int | None
    file: int | None
    text: int | None
    pool_row: int | None
    suggested: bool  # the table came from `suggest`
    others: list[int]


def find_roles(sheet: Sheet, request: Request) -> Roles:
    wanted = ["labels", "group", "pool_row", "suggested_label"]
    several, group, pool_row, guess = find_columns(wanted, sheet.names)
    labels = _labels(sheet, request if guess is None else replace(request, label=None))
    taken = {*labels, group, pool_row, guess}
    if guess is not None:
        taken.update(find_columns(["suggested_confidence", "sample"], sheet.names))
    others = [column for column in range(len(sheet.names)) if column not in taken]
    file = text = None
    if request.text and guess is None:
        [text] = match_columns([request.text], sheet.names, owner="--text names")
    elif request.kind != "table" or pool_row is not None:
        file, text = _content(sheet, others, request)
    group = None if group in labels else group
    return Roles(labels, labels == [several], group, file, text, pool_row, guess is not None, others)


def _labels(sheet: Sheet, request: Request) -> list[int]:
    if request.label:
        single = find_columns([request.label], sheet.names)[0] is not None
        wanted = [request.label] if single else [name.strip() for name in request.label.split(",")]
        if not request.label_may_be_absent or None not in find_columns(wanted, sheet.names):
            return match_columns(wanted, sheet.names, owner="--label names")
    found = [place for place in find_columns(["label", "labels"], sheet.names) if place is not None]
    if len(found) > 1 and request.labelled:
        raise InputError("has both 'label' and 'labels'; choose one with --label")
    return found


def _content(sheet: Sheet, others: list[int], request: Request) -> tuple[int | None, int | None]:
    """The column of files, or the one of texts."""
    like = request.like
    remembered = like.columns if like and like.kind == "text" else ()
    file, *texts = find_columns(["file", *remembered, "text"], sheet.names)
    text = next((place for place in texts if place is not None), None)
    wants_text = request.kind in (None, "text")
    if file is not None and (text is None or not wants_text or _names_media(sheet, file)):
        return file, None
    return (None, text) if text is not None else _content_by_looks(sheet, others, request.kind)


def _content_by_looks(sheet: Sheet, others: list[int], kind: str | None) -> tuple[int | None, int | None]:
    """Where no kind is given, the column must stand almost alone, or beside row ids only."""

    def stands_alone(column: int) -> bool:
        return all(_is_row_id(sheet, other) for other in others if other != column)

    if kind is None and len(others) > _MOST_BESIDE_CONTENT:
        return None, None
    words = [column for column in others if not cells.is_typed_number(sheet.head[column])]
    files = [column for column in words if _names_files(sheet, column)]
    if len(files) == 1 and (kind or len(others) <= 2 or stands_alone(files[0])):
        return files[0], None
    if kind == "text" and len(others) == 1:
        return None, others[0]
    prose = [column for column in words if _is_prose(sheet, column)]
    if kind != "text":
        prose = [column for column in prose if stands_alone(column)]
    return None, prose[0] if len(prose) == 1 else None


def _is_row_id(sheet: Sheet, column: int) -> bool:
    values = cells.text(sheet.head[column])
    return is_named_row_id(sheet.names[column], len(pc.unique(values)), len(values))


def _first_cells(sheet: Sheet, column: int) -> list[str]:
    return [cell.strip() for cell in cells.text(sheet.head[column][:20]).to_pylist() if cell.strip()]


def _names_files(sheet: Sheet, column: int) -> bool:
    first = _first_cells(sheet, column)
    return bool(first) and all(map(kind_of_file, first))


def _names_media(sheet: Sheet, column: int) -> bool:
    return any(kind_of_file(cell) in ("image", "audio") for cell in _first_cells(sheet, column))


def _is_prose(sheet: Sheet, column: int) -> bool:
    texts = cells.text(sheet.head[column][:200])
    varied = len(pc.unique(texts)) > len(texts) / 2
    return bool(varied and np.mean(pc.count_substring_regex(texts, r"\pL").to_numpy()) >= 12)
