"""Columns of files and of texts, under any name."""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from selftaught.data.messages import listing, notice
from selftaught.data.row_ids import is_id_name, is_named_row_id, name_words
from selftaught.data.schema import plain_name
from selftaught.data.sheets import cells, times
from selftaught.data.sheets.sheet import Sheet
from selftaught.data.suffixes import kind_of_file
from selftaught.data.tables.listed import find_files
from selftaught.errors import InputError

_FILE_NAMES = ("file", "image", "audio", "path", "filename", "file name", "filepath", "file path")
_MOST_MEASUREMENTS = 7  # beside more, a column of files only says where they were taken from
_UNSPACED_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}"
_PROSE_LETTERS, _PROSE_WORDS = 12, 4  # in a text on average; a name or a code has fewer


def file_column(sheet: Sheet, others: list[int], kind: str | None, path: Path | None) -> int | None:
    """The column of file contents, of file names, or else of ids that are file names but for the ending."""
    found = [column for column in others if _holds_media(sheet, column) or names_files(sheet, column)]
    if not found:
        ids = [column for column in others if _is_row_id(sheet, column) or _is_key(sheet.names[column])]
        if kind in ("image", "audio") or (path and len(ids) == len(others)):
            found = [c for c in ids or others if find_files(_first_cells(sheet, c), path, kind)][:1]
        return next(iter(found), None)
    held = [column for column in found if _holds_media(sheet, column)]
    present = held or [column for column in found if find_files(_first_cells(sheet, column), path, kind)]
    if kind or stand_alone(sheet, others, found) or len(others) <= 2:
        found = present or found
    elif present and not held and sum(_is_measurement(sheet, c) for c in others) > _MOST_MEASUREMENTS:
        notice(
            f"read as rows of features; for the files instead, give --column '{sheet.names[present[0]]}=file'"
        )
        return None
    else:
        found = present
    usual = [column for column in found if plain_name(sheet.names[column]) in _FILE_NAMES]
    if len(chosen := usual or found) > 1 and not usual:
        names = [sheet.names[column] for column in chosen]
        raise InputError(f"has files in {listing(names)}; choose one, as in --column '{names[0]}=file'")
    return next(iter(chosen), None)


def prose_columns(sheet: Sheet, others: list[int], expected: bool) -> list[int]:
    """Beside other columns it takes whole phrases to make a text, unless one is `expected`."""
    wordy, phrases = [], []
    for column in others:
        if (
            cells.is_typed_number(head := sheet.head[column])
            or cells.is_file_content(head)
            or cells.is_list(head)
        ):
            continue
        texts = cells.filled(head[:200], 200)
        if len(pc.unique(texts)) <= len(head[:200]) / 2 or _mean_count(texts, r"\pL") < _PROSE_LETTERS:
            continue
        name = sheet.names[column]
        if (
            is_id_name(name)
            or "label" in name_words(name)
            or times.holds_times(head)
            or cells.matching(texts, r"^\[?\{").all()
        ):
            continue
        wordy.append(column)
        words = max(_mean_count(texts, r"\S+"), _mean_count(texts, _UNSPACED_WORD))
        phrases += [column] * (words >= _PROSE_WORDS and not _is_row_id(sheet, column))
    return phrases or (wordy if len(wordy) == 1 and (expected or stand_alone(sheet, others, wordy)) else [])


def _mean_count(texts: object, pattern: str) -> float:
    return float(pc.mean(pc.count_substring_regex(pc.utf8_slice_codeunits(texts, 0, 500), pattern)).as_py())


def stand_alone(sheet: Sheet, others: list[int], columns: list[int]) -> bool:
    return all(_is_row_id(sheet, other) for other in others if other not in columns)


def _is_key(name: str) -> bool:
    return is_id_name(name) or not {"file", "filename", "fname", "image", "audio"}.isdisjoint(
        name_words(name)
    )


def _is_row_id(sheet: Sheet, column: int) -> bool:
    name = sheet.names[column]
    if not is_named_row_id(name, 1, 1):
        return False
    values = cells.text(sheet.head[column])
    return is_named_row_id(name, len(pc.unique(values)), len(values))


def _is_measurement(sheet: Sheet, column: int) -> bool:
    values = cells.numbers(sheet.head[column][:200], False)[0]
    return len(np.unique(values[~np.isnan(values)])) > 2


def _first_cells(sheet: Sheet, column: int) -> list[str]:
    return cells.filled(sheet.head[column][:100], 20).to_pylist()


def _holds_media(sheet: Sheet, column: int) -> bool:
    head = sheet.head[column]
    return (
        cells.is_file_content(head)
        and head.null_count < len(head)
        and pc.mean(pc.binary_length(head)).as_py() > 40
    )


def names_files(
    sheet: Sheet, column: int, kinds: tuple[str, ...] = ("image", "audio", "signal", "text")
) -> bool:
    if cells.is_typed_number(sheet.head[column]):
        return False
    first = _first_cells(sheet, column)
    return 2 * sum(kind_of_file(cell) in kinds for cell in first) > len(first)
