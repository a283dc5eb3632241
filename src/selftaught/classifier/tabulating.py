"""The table of predictions, as `selftaught predict` writes it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.classifier.loading import load
from selftaught.data import Samples, segments
from selftaught.data.messages import listing
from selftaught.data.schema import Request, find_columns, plain_name
from selftaught.data.spelling import joined, label_text
from selftaught.data.suffixes import kind_of_file
from selftaught.errors import InputError
from selftaught.features.decoded import survey
from selftaught.reading import as_samples
from selftaught.reading.items import file_samples
from selftaught.writing import earlier
from selftaught.writing.checks import check_outputs
from selftaught.writing.files import save_table
from selftaught.writing.sorting import Sorter

_PROBES = 20  # files that are opened to see what a folder holds


class PredictionTable:
    """The header, then a row per sample, made as they are asked for. Arguments are checked at once."""

    def __init__(
        self,
        model: Any,
        X: Any,
        *,
        reject: bool = False,
        shares: Mapping[Any, float] | None = None,
        top: int | None = None,
        keep: str | Sequence[str] | None = None,
        segment: float | None = None,
        sort_into: str | os.PathLike[str] | None = None,
    ) -> None:
        samples, options = as_samples(X, like=model.schema_), {"reject": reject, "shares": shares, "top": top}
        options = {name: value for name, value in options.items() if value is not None and value is not False}
        self.one_class = hasattr(model, "oddness")
        if self.one_class and options:
            raise InputError(f"{next(iter(options))} does not apply to a one-class model")
        if sort_into is not None and segment is not None:
            raise InputError("segments are not files, so they cannot be sorted into folders")
        self.sorter = None if sort_into is None else Sorter(Path(sort_into), samples, model.classes_.tolist())
        if self.sorter and not self.one_class:
            _refuse_labelled_folder(model, Path(sort_into or ""), self.sorter.names)
        kept, self.own_cells = _kept(samples, keep) if keep else ([], repeat(()))
        self.pieces: Any = None if segment is None else segments(samples, segment)
        self.predictions = model.predictions(samples if self.pieces is None else self.pieces, **options)
        self.n_top = min(top or 0, len(model.classes_))
        self.header = ["sample", "label", "confidence", "status", *["oddness"] * self.one_class]
        self.header += [] if self.pieces is None else ["start", "end"]
        self.header += [f"{what}_{k + 1}" for k in range(self.n_top) for what in ("class", "probability")]
        self.header += _apart_from(self.header, kept)
        self.unreadable: dict[str, str] = {}  # why, by name; complete once all the rows have been taken

    def __iter__(self) -> Iterator[list[str]]:
        yield self.header
        own_cells = self.own_cells
        if self.pieces is not None:  # each piece gets the cells of its recording
            counts = np.diff(self.pieces.source.firsts).tolist()
            own_cells = (same for own, n in zip(own_cells, counts, strict=False) for same in repeat(own, n))
        for row, (found, own) in enumerate(zip(self.predictions, own_cells, strict=False)):
            if found.status.startswith("unreadable"):
                self.unreadable[found.sample] = found.status.removeprefix("unreadable: ")
            elif self.sorter:
                self.sorter.copy(row, found.labels)
            name, *span = (found.sample,) if self.pieces is None else self.pieces.source.place(row)
            cells = [name, joined(found.labels), _number(found.confidence), found.status]
            cells += [_number(found.oddness), *span] if self.one_class else span
            if self.n_top:
                for label, probability in found.top or [("", np.nan)] * self.n_top:
                    cells += [label_text(label), _number(probability)]
            yield [*cells, *own]


def write_predictions(
    model: Any,
    X: Any,
    path: str | os.PathLike[str],
    *,
    reject: bool = False,
    shares: Mapping[Any, float] | None = None,
    top: int | None = None,
    keep: str | Sequence[str] | None = None,
    segment: float | None = None,
    sort_into: str | os.PathLike[str] | None = None,
) -> dict[str, str]:
    """Write what `selftaught predict` writes to `path`, for a fitted model or its file.

    The options are those of the command. Returns why each unreadable sample is so, by name.
    """
    model = load(model) if isinstance(model, str | os.PathLike) else model
    samples = as_samples(X, like=model.schema_)
    table = PredictionTable(
        model, samples, reject=reject, shares=shares, top=top, keep=keep, segment=segment, sort_into=sort_into
    )
    check_outputs([Path(path)], samples.source.files(), [earlier.predictions(table.header)])
    save_table(Path(path), table)
    return table.unreadable


def _refuse_labelled_folder(model: Any, folder: Path, names: list[str]) -> None:
    """Guesses must not get among the user's own labels, where the next `fit` would take them for true."""
    files = [file for file in folder.glob("*/*") if kind_of_file(file.name, model.schema_.kind)]
    if not files or {file.name for file in files} >= set(names):
        return
    files = files[:: 1 + len(files) // _PROBES]
    some = file_samples(files, list(map(str, files)), Request(model.schema_.kind, model.schema_))
    fingerprints, _ = survey(some, model.n_jobs)
    if model._has_fingerprint(fingerprints).sum() > len(some) / 2:
        raise InputError(
            f"cannot sort into {folder}: guesses would get among the model's labelled samples there"
        )


def _kept(samples: Samples, keep: str | Sequence[str]) -> tuple[list[str], Iterator[tuple[str, ...]]]:
    """The names of the user's columns that `keep` asks for, and their cells."""
    from selftaught.reading.own_columns import OwnColumns  # Arrow is slow to import

    own = OwnColumns(samples)
    if not own.are_per_sample:
        raise InputError("columns can be kept only where the samples come from a table with a row for each")
    if isinstance(keep, str):
        whole = keep == "all" or keep in own.names  # a column's name may hold a comma
        keep = (
            (own.names if keep == "all" else [keep]) if whole else [name.strip() for name in keep.split(",")]
        )
    places = find_columns(keep, own.names)
    if None in places:
        absent = keep[places.index(None)]
        raise InputError(f"cannot keep {absent!r}: the table's columns are {listing(own.names, 40)}")
    names = [own.names[at] for at in dict.fromkeys(places) if at is not None]
    return names, own.rows(names)


def _apart_from(ours: list[str], kept: list[str]) -> list[str]:
    """A column of the user's that is named like one of ours gets a prefix."""
    clashing, taken, names = set(map(plain_name, ours)), set(map(plain_name, kept)), []
    for name in kept:
        if plain_name(name) in clashing:
            while plain_name(name) in taken:
                name = f"input_{name}"
            taken.add(plain_name(name))
        names.append(name)
    return names


def _number(value: float) -> str:
    return "" if value != value else f"{value:.4f}"
