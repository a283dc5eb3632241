"""Which columns of a feature table are numbers, which are categories, and which are neither."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selftaught.data.messages import listing, notice
from selftaught.data.row_ids import is_id_name, is_row_id
from selftaught.data.schema import Request, Schema, check_width, match_columns
from selftaught.data.sheets import cells
from selftaught.data.sheets.numbers import NumberReader
from selftaught.data.sheets.sheet import Sheet
from selftaught.errors import InputError

_MOST_LEVELS = 12
_WITH_UNIT = r"^\s*[+-]?\d*[.,]?\d+ ?[\pL°][\pL/²³]{0,5}\s*$"


@dataclass
class Features:
    schema: Schema
    numeric: list[int]
    categorical: list[int]
    reader: NumberReader


def choose_features(sheet: Sheet, columns: list[int], request: Request, title: object) -> Features:
    """`columns` are those without another role."""
    like = None if request.kind == "signal" else request.like
    if like and ((sheet.named and like.columns) or like.categories):
        places = match_columns(like.columns + like.categories, sheet.names)
        numeric = places[: like.width]
        return Features(like, numeric, places[like.width :], NumberReader(sheet, numeric))
    reader = NumberReader(sheet, columns)
    if like and len(columns) == like.width and not like.categories:
        return Features(like, columns, [], reader)
    # An empty column teaches nothing, and as numbers it would make later rows with a word there unreadable.
    by_position = like or request.kind == "signal" or not sheet.named
    if_empty = "unused" if sheet.is_short and not by_position else "number"
    types = {column: _type_of(sheet, column, reader) or if_empty for column in columns}
    numeric, categorical = ([c for c in columns if types[c] == own] for own in ("number", "category"))
    if like:
        check_width(len(numeric) + len(categorical), like)
        return Features(like, sorted(numeric + categorical), [], reader)
    if not numeric and not categorical:
        raise InputError(
            f"has no column to learn from among {listing(sheet.names)}; name a column of texts with --text, "
            "and call a column of file names 'file'"
        )
    if shown := [
        sheet.names[column] for column in columns if types[column] == "unused" and sheet.names[column]
    ]:
        notice(
            f"{title}: left out {listing(shown)}, which are empty or only tell rows apart "
            "(--text names a column of texts; --kind image or audio reads a column of files)"
        )
    keep_names = sheet.named or categorical
    names = [tuple(sheet.names[column] for column in own if keep_names) for own in (numeric, categorical)]
    match_columns(names[0] + names[1], sheet.names)  # refuses a name that is there twice
    return Features(Schema("table", len(numeric), names[0], names[1]), numeric, categorical, reader)


def _type_of(sheet: Sheet, column: int, reader: NumberReader) -> str | None:
    """One of number, category and unused; None if it is empty, and could be any."""
    name, head = sheet.names[column], sheet.head[column]
    values, bad = reader.column(sheet.head, column)
    known = values[~np.isnan(values)]
    if not len(known) and not bad.any():
        return "unused" if not name else "number" if pa.types.is_floating(head.type) else None
    if bad.any() and reader.comma[column] is None:
        reader.refuse_doubtful(sheet.head, column, bad)
    if not pa.types.is_dictionary(head.type) and _is_measured(known, int(bad.sum())):
        if sheet.named and is_row_id(name, values, numeric=True, first=column == 0):
            return "unused"
        return "category" if is_id_name(name) and (known == np.round(known)).all() else "number"
    texts = cells.strings(head)
    codes = np.where(texts == "", np.nan, pa.array(texts, pa.large_string()).dictionary_encode().indices)
    if np.nanmax(codes) >= _MOST_LEVELS and not is_id_name(name):
        _refuse_units(name, cells.text(head))
    is_prose = np.nanmax(codes) >= max(_MOST_LEVELS, 0.8 * len(texts)) and np.mean(list(map(len, texts))) > 40
    return "unused" if is_prose or is_row_id(name, codes, numeric=False) else "category"


def _is_measured(known: np.ndarray, others: int) -> bool:
    """A few words among many different numbers are slips; among 2, 3 and 4, "5 or more" is a level."""
    if not others:
        return True
    levels = len(np.unique(known)) <= _MOST_LEVELS and (known == np.round(known)).all() and others > 1
    return not levels and others < len(known) and others <= max(2, len(known) // 5)


def _refuse_units(name: str, texts: pa.Array) -> None:
    with_unit = texts.filter(pc.match_substring_regex(texts, _WITH_UNIT))
    if len(with_unit) > 0.9 * len(texts) and pc.any(pc.match_substring_regex(with_unit, r"\d[., ]")).as_py():
        raise InputError(
            f"{name!r} has units in its cells, as in {str(with_unit[0])!r}; keep only the numbers"
        )
