"""A table to samples: it lists files, or holds texts, features, series or one recording."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from selftaught.data import limits
from selftaught.data.checksums import CHECKSUM_COLUMN, check_unchanged
from selftaught.data.items import file_samples, item_samples
from selftaught.data.joining import join
from selftaught.data.labels import (
    refuse_other_separators,
    with_label_columns,
    with_label_sets,
    with_labels,
)
from selftaught.data.messages import listing
from selftaught.data.samples import Labelled, Samples
from selftaught.data.schema import PLURALS, SHORTEST_SERIES, Request, Schema, check_width, find_columns
from selftaught.data.sheets import cells
from selftaught.data.sheets.formats import open_sheet
from selftaught.data.sheets.recording import sheet_recording
from selftaught.data.sheets.sheet import Batch, Sheet
from selftaught.data.sources import Held
from selftaught.data.spelling import SEPARATOR, tidy
from selftaught.data.tables.columns import choose_features
from selftaught.data.tables.listed import resolve
from selftaught.data.tables.roles import Roles, find_roles
from selftaught.data.tables.spool import RowSpool, TextSpool
from selftaught.errors import InputError

ReadEach = Callable[[Sequence[Any], Request], list[Labelled]]


def read_table(source: Any, request: Request, read_each: ReadEach) -> Labelled:
    """`source` is a path, a data frame or a 2-D array of objects. It is read once, as a stream.

    `read_each` reads the files whose rows a table points to.
    """
    path = source.absolute() if isinstance(source, Path) else None
    title = source if path else "the data"
    with open_sheet(source, request) as sheet:
        roles = find_roles(sheet, request)
        request.check_not_a_feature([sheet.names[column] for column in roles.labels])
        wanted = [*(roles.labels if request.labelled else ()), roles.group if request.grouped else None]
        kept: dict[int, list[pa.Array]] = {column: [] for column in wanted if column is not None}
        samples = _content(sheet, roles, _keeping(sheet.batches(), kept), request, path, title, read_each)
    if request.label:
        samples = replace(samples, schema=replace(samples.schema, label=request.label))
    columns = {column: pa.concat_arrays(parts) for column, parts in kept.items() if parts}
    if roles.group in columns:
        samples = replace(samples, groups=_groups(cells.strings(columns[roles.group])))
    if not roles.labels or roles.labels[0] not in columns:
        return samples, None
    if len(roles.labels) > 1:
        marks = np.column_stack([cells.strings(columns[column]) for column in roles.labels])
        return with_label_columns(samples, marks, [sheet.names[column] for column in roles.labels], title)
    return _with_label_column(samples, columns[roles.labels[0]], roles, title)


def _keeping(batches: Iterator[Batch], kept: dict[int, list[pa.Array]]) -> Iterator[Batch]:
    for batch in batches:
        for column, parts in kept.items():
            parts.append(batch[column])
        yield batch


def _content(
    sheet: Sheet,
    roles: Roles,
    batches: Iterator[Batch],
    request: Request,
    path: Path | None,
    title: object,
    read_each: ReadEach,
) -> Samples:
    if roles.text is not None:
        request.check_kind("text")
        texts = TextSpool(path)
        for batch in batches:
            texts.add(batch[roles.text])
        return Samples(
            request.like or Schema("text", columns=(sheet.names[roles.text],)), texts, range(texts.count)
        )
    if roles.file is not None:
        [checksums] = find_columns([CHECKSUM_COLUMN], sheet.names)
        return _listed_files(roles.file, roles.pool_row, checksums, batches, request, path, read_each)
    if request.kind == "signal" and not _rows_are_series(sheet, roles, request.like):
        signal, channels = sheet_recording(sheet, request.like)
        if request.like:
            check_width(len(signal), request.like)
        schema = request.like or Schema("signal", len(signal), channels)
        return Samples(schema, Held([signal], [path.name if path else "0"], path=path), range(1))
    if request.kind not in (None, "table", "signal"):
        needed = "'text' (or name yours with --text)" if request.kind == "text" else "'file'"
        raise InputError(
            f"holds table rows with the columns {listing(sheet.names)}; for {PLURALS[str(request.kind)]} "
            f"it needs a column {needed}"
        )
    return _feature_rows(sheet, roles, batches, request, path, title)


def _listed_files(
    file: int,
    row: int | None,
    checksum: int | None,
    batches: Iterator[Batch],
    request: Request,
    table: Path | None,
    read_each: ReadEach,
) -> Samples:
    names: list[str] = []
    rows: list[str] = []
    checksums: list[str] = []
    for batch in batches:
        names += cells.strings(batch[file], str.strip).tolist()
        rows += [] if row is None else cells.strings(batch[row], str.strip).tolist()
        checksums += [] if checksum is None else cells.strings(batch[checksum], str.strip).tolist()
    files = resolve(names, table)
    samples = _rows_of(files, rows, request, read_each) if any(rows) else file_samples(files, names, request)
    check_unchanged(samples, checksums)
    return samples


def _feature_rows(
    sheet: Sheet, roles: Roles, batches: Iterator[Batch], request: Request, path: Path | None, title: object
) -> Samples:
    as_signals = request.kind == "signal"
    features = choose_features(sheet, roles.others, request, title)
    spool = RowSpool(path, as_signals)
    for batch in batches:
        numbers, problems = features.reader.matrix(batch, features.numeric)
        spool.add(numbers, [batch[column] for column in features.categorical], problems)
    if as_signals:
        return item_samples(spool, spool.count, "signal", request)
    return Samples(features.schema, spool, range(spool.count))


def _rows_are_series(sheet: Sheet, roles: Roles, like: Schema | None) -> bool:
    """As in the UCR archive. Otherwise the table is one recording, with a channel per column."""
    if len(roles.others) < SHORTEST_SERIES:
        return False
    if like:
        return like.width == 1 and not set(like.columns) & set(sheet.names)
    return bool(roles.labels) or len(roles.others) > len(sheet.head[0])


def _rows_of(files: list[Path], rows: list[str], request: Request, read_each: ReadEach) -> Samples:
    """Samples that `suggest` pointed to by file and row."""
    if not request.labelled:  # which also stops a table that points to itself
        raise InputError("points to rows of other files; give those files instead")
    sources = list(dict.fromkeys(files))
    pools = dict(zip(sources, read_each(sources, replace(request, labelled=False, label=None)), strict=True))
    parts: list[Labelled] = []
    for file, row in zip(files, rows, strict=True):
        if not re.fullmatch("[0-9]{0,15}", row) or int(row or 0) >= len(pools[file][0]):
            raise InputError(f"{file} has no row {row[:20]!r}")
        parts.append((pools[file][0][int(row or 0)], None))
    return join(parts, [f"{file.name}:" for file in files])[0]


def _with_label_column(samples: Samples, column: pa.Array, roles: Roles, title: object) -> Labelled:
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        known = column.is_valid().to_numpy(zero_copy_only=False)
        samples, y = with_labels(samples, np.where(known, 0, np.nan), title)
        return samples, None if y is None else column.drop_null().to_numpy(zero_copy_only=False)
    labels = cells.strings(column)
    if roles.suggested:  # rows left blank are simply not done yet
        samples, labels = samples[labels != ""], labels[labels != ""]
        if not len(labels):
            return samples, labels.astype(str)
    distinct = set(labels)
    limits.check(max(map(len, distinct)), limits.LABEL_CHARACTERS, "characters in a label cell")
    if roles.several_labels and not any(SEPARATOR in label for label in distinct):
        refuse_other_separators(distinct)
    if any(SEPARATOR in label for label in distinct) or (roles.several_labels and {""} < distinct):
        sets = {label: {tidy(name) for name in label.split(SEPARATOR)} - {""} for label in distinct}
        return with_label_sets(samples, [sets[label] for label in labels])
    return with_labels(samples, labels.astype(str), title)


def _groups(names: np.ndarray) -> np.ndarray:
    """A row without a group is a group by itself."""
    limits.check(max(map(len, names)), limits.LABEL_CHARACTERS, "characters in a group's name")
    return np.array([name or f"row {row}" for row, name in enumerate(names)])
