"""Audacity's label files and Raven's selection tables, read as tables of file, start, end and label."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from selftaught.data.messages import listing, naming, notice
from selftaught.data.samples import Labelled
from selftaught.data.schema import Request, find_columns, match_columns
from selftaught.data.suffixes import open_text
from selftaught.errors import InputError
from selftaught.reading.marks.pairing import recording_of
from selftaught.reading.sheets import cells
from selftaught.reading.sheets.arrow import text_array
from selftaught.reading.sheets.formats import open_sheet
from selftaught.reading.sheets.sheet import Sheet
from selftaught.reading.tables import read_sheet
from selftaught.reading.tables.files import ReadEach
from selftaught.reading.tables.listed import resolve
from selftaught.reading.tables.stretches import offsets

UNNAMED = "event"  # the label of marks that all have none
_OUR_CONFIDENCE = re.compile(r" \([01]\.\d\d\)$")  # which `detect` puts after a label
_LABEL_COLUMNS = ["label", "annotation", "species", "common name", "class", "call type", "tags", "tag"]
_RAVENS_OWN = re.compile(
    r"selection|view|channel|(begin|end) (file|path|date|clock).*|.*\(.*\)", re.IGNORECASE
)


class _Mark(NamedTuple):
    file: Path
    start: float
    end: float
    label: str


def read_label_files(
    files: dict[Path, str], folder: Path, sounds: list[Path], request: Request, read_each: ReadEach
) -> Labelled:
    """Read `files`, given with their formats. Recordings are sought in `sounds`, named from `folder`."""
    marks: list[_Mark] = []
    for file, form in files.items():
        read = _audacity if form == "audacity" else _raven
        if len(files) == 1:
            marks += read(file, sounds, request)
            continue
        with naming(os.path.relpath(file, folder)):
            marks += read(file, sounds, request)
    regions = list(dict.fromkeys(mark for mark in marks if mark.end != mark.start))
    if not regions:
        raise InputError(
            "marks no stretch of time; select each event from its start to its end, and label that"
        )
    if n_points := sum(mark.end == mark.start for mark in marks):
        notice(f"{folder}: passed over {n_points:,} of the labels, which are points and not stretches")
    paths, starts, ends, labels = zip(*regions, strict=True)
    columns = {
        "file": text_array([os.path.relpath(path, folder) for path in paths]),
        "start (s)": pa.array(starts),
        "end (s)": pa.array(ends),
        "label": text_array(labels if any(labels) else [UNNAMED] * len(labels)),
    }
    sheet, first = Sheet.of(list(columns), iter([list(columns.values())])), next(iter(files))
    return read_sheet(sheet, folder / first.name, replace(request, label=None, columns=()), read_each)


def _audacity(path: Path, sounds: list[Path], request: Request) -> list[_Mark]:
    """Read lines of a start, an end and a text, between tabs. One that starts with \\ holds frequencies."""
    with open_text(path, request.encoding) as file:
        lines = [(number, line.strip()) for number, line in enumerate(file, 1)]
    rows = [(number, [*line.split("\t"), ""]) for number, line in lines if line and not line.startswith("\\")]
    if short := [number for number, row in rows if len(row) < 3]:
        raise InputError(f"line {short[0]} is not a start, an end and a label, with tabs between them")
    starts, ends = (_times([row[at] for _, row in rows], name) for at, name in enumerate(("start", "end")))
    recording = recording_of(path, sounds)
    labels = (_OUR_CONFIDENCE.sub("", " ".join(row[2:]).strip()) for _, row in rows)
    return [_Mark(recording, *mark) for mark in zip(starts, ends, labels, strict=True)]


def _raven(path: Path, sounds: list[Path], request: Request) -> list[_Mark]:
    """Read a selection table. It has a row for each view, and its times run on from file to file."""
    with open_text(path, request.encoding) as file:
        if sum(bool(line.strip()) for line in file) < 2:
            return []
    with open_sheet(path, Request(label="Begin Time (s)", encoding=request.encoding)) as sheet:
        names, parts = sheet.names, zip(*sheet.batches(), strict=True)
        columns = [
            cells.strings(pa.concat_arrays(list(map(cells.text, arrays))), str.strip).tolist()
            for arrays in parts
        ]
    begin, end = match_columns(["Begin Time (s)", "End Time (s)"], names, owner="a selection table has")
    starts, ends = (_times(columns[at], names[at]) for at in (begin, end))
    *named, offset = find_columns(["Begin Path", "Begin File", "File Offset (s)"], names)
    if listed := [columns[at] for at in named if at is not None and all(columns[at])]:
        files = _listed_files(listed[0], path, sounds, request.kind or "audio")
        if offset is not None:
            lengths, starts = np.subtract(ends, starts), _times(columns[offset], names[offset])
            ends = (starts + lengths).tolist()
    else:
        files = [recording_of(path, sounds)] * len(starts)
    label = _label_column(names, columns, request)
    labels = [""] * len(starts) if label is None else columns[label]
    return [_Mark(*mark) for mark in zip(files, starts, ends, labels, strict=True)]


def _listed_files(names: list[str], table: Path, sounds: list[Path], kind: str) -> list[Path]:
    """Find the files that a table names by their paths on the machine where it was made."""
    nearby: dict[str, list[Path]] = {}
    for sound in sounds:
        nearby.setdefault(sound.name, []).append(sound)
    found = [nearby.get(re.split(r"[\\/]", name)[-1], []) for name in names]
    if all(len(paths) == 1 for paths in found) and not os.path.isfile(names[0]):  # noqa: PTH113  (odd names)
        return [paths[0] for paths in found]
    return resolve(names, table, kind)


def _label_column(names: list[str], columns: list[list[str]], request: Request) -> int | None:
    if request.label and not request.label_may_be_absent:
        return match_columns([request.label], names, owner="--label names")[0]
    if known := [at for at in find_columns(_LABEL_COLUMNS, names) if at is not None and any(columns[at])]:
        return known[0]
    added = [at for at, name in enumerate(names) if not _RAVENS_OWN.fullmatch(name) and any(columns[at])]
    if len(added) > 1:
        raise InputError(
            f"its labels could be in {listing([names[at] for at in added])}; choose with --label"
        )
    return added[0] if added else None


def _times(column: list[str], name: str) -> list[float]:
    times = offsets(text_array(column), name)
    if not np.isfinite(times).all():
        raise InputError(f"mark {np.isfinite(times).argmin() + 1} has no {name!r}")
    return times.tolist()
