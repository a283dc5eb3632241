"""A table that is one recording: a row per moment, a column per channel."""

from typing import Any

import numpy as np

from selftaught.data import limits
from selftaught.data.row_ids import is_id_name, is_row_id, name_words
from selftaught.data.schema import Request, Schema, match_columns, plain_name
from selftaught.data.sheets.formats import open_sheet
from selftaught.data.sheets.numbers import NumberReader
from selftaught.data.sheets.sheet import Sheet
from selftaught.errors import InputError

_CLOCKS = {"time", "timestamp", "datetime", "date", "epoch", "elapsed", "clock", "ticks", "millis", "micros"}
_CLOCKS_IF_FIRST_WORD = {"t", "ts", "sec", "secs", "second", "seconds", "ms", "frame", "step"}
_ABOUT = {"labels", "class", "target", "activity", "subject", "user", "person", "session", "trial"}


def read_recording(source: Any, request: Request) -> tuple[np.ndarray, tuple[str, ...]]:
    with open_sheet(source, request) as sheet:
        return sheet_recording(sheet, request.like)


def sheet_recording(sheet: Sheet, like: Schema | None) -> tuple[np.ndarray, tuple[str, ...]]:
    """The (channels, time) values, and the channels' names if it has any."""
    if like and like.columns and sheet.named:
        columns = match_columns(like.columns, sheet.names)
        reader = NumberReader(sheet, columns)
    else:
        reader = NumberReader(sheet, list(range(len(sheet.names))))
        columns = _channels(sheet, reader, like)
    if sheet.named and all(reader.column([own[:1] for own in sheet.head], c)[1].all() for c in columns):
        sheet.head = [column[1:] for column in sheet.head]  # a row of units under the names
    blocks, size = [], 0
    for batch in sheet.batches():
        block, problems = reader.matrix(batch, columns)
        if problems:
            raise InputError(problems[min(problems)])
        blocks.append(block.T)
        limits.check(size := size + block.size, limits.RECORDING_VALUES, "values")
    signal = np.concatenate(blocks, axis=1)
    filled = np.flatnonzero(~np.isnan(signal).all(axis=0))
    names = tuple(sheet.names[column] for column in columns if sheet.named)
    signal = signal[:, filled[0] : filled[-1] + 1] if len(filled) else signal
    is_one_line = signal.shape[1] == 1 and not sheet.named
    return (signal.T, ()) if is_one_line else (signal, names)


def _channels(sheet: Sheet, reader: NumberReader, like: Schema | None) -> list[int]:
    """The numeric columns, without clocks, counters and labels."""
    numeric = {}
    for column, name in enumerate(sheet.names):
        values, bad = reader.column(sheet.head, column)
        if bad.any() and reader.comma[column] is None:
            reader.refuse_doubtful(sheet.head, column, bad)
        empty = not name and np.isnan(values).all()
        if bad.sum() <= (~np.isnan(values)).sum() and not empty and not _is_about(name, values):
            numeric[column] = values
    if not numeric:
        raise InputError("has no column of numbers")
    if like and like.width == len(numeric) and not sheet.named:
        return list(numeric)
    channels = [c for c, values in numeric.items() if not _is_clock(sheet.names[c], values, first=c == 0)]
    return channels or list(numeric)


def _is_about(name: str, values: np.ndarray) -> bool:
    """A code for the whole recording, repeated on each row. As a channel it would give the class away."""
    plain, constant = plain_name(name), len(np.unique(values[~np.isnan(values)])) == 1
    return plain in ("label", "group") or (constant and (plain in _ABOUT or is_id_name(name)))


def _is_clock(name: str, values: np.ndarray, first: bool) -> bool:
    """A logger's clock jitters, and now and then steps back."""
    values = values[np.isfinite(values)]
    steps = np.diff(values)
    if 20 * (steps < 0).sum() >= (steps > 0).sum():
        return False
    words = name_words(name)
    if _CLOCKS.intersection(words) or words[0] in _CLOCKS_IF_FIRST_WORD:
        return True
    even = len(steps) >= 8 and np.ptp(steps) <= 0.01 * steps.mean()
    jittery = len(steps) >= 30 and steps.min() > 0 and steps.std() <= 0.3 * steps.mean()
    return bool((first and (even or jittery)) or (steps.min() >= 0 and is_row_id(name, values, numeric=True)))
