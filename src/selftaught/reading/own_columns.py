"""The user's own cells in the table that the samples came from, to be shown beside results."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from selftaught.data.messages import naming
from selftaught.data.samples import Samples
from selftaught.data.schema import Request, find_columns
from selftaught.data.suffixes import TABLES, suffix
from selftaught.reading.lists import listed
from selftaught.reading.sheets import cells
from selftaught.reading.sheets.formats import open_sheet
from selftaught.reading.sheets.sheet import Sheet, blank
from selftaught.reading.tables.unnamed import with_names


class OwnColumns:
    """The user's columns, read again as a stream, since samples keep only what a model takes."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        source, request = samples.origin or (None, Request())
        request = request if samples.traits.is_signal else replace(request, like=samples.schema)
        source = listed(source)
        self.tables: list[tuple[Any, Request]] = []
        # A list of anything else is the samples themselves.
        for part in source if isinstance(source, list) and source and _is_source(source[0]) else [source]:
            self.tables += self._tables_in(part, request)

    @cached_property
    def names(self) -> list[str]:
        """The names of all the tables' columns, in order."""
        return list(dict.fromkeys(name for sheet in self._sheets() for name in sheet.names))

    @cached_property
    def are_per_sample(self) -> bool:
        """Whether the tables have one row for each sample. In a table of time steps they have not."""
        n_rows = sum(len(batch[0]) for sheet in self._sheets() for batch in sheet.batches())
        return isinstance(self.samples.rows, range) and self.samples.rows == range(n_rows)

    def rows(self, names: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """The cells as they were written. They are blank where one of several tables lacks the column."""
        for sheet in self._sheets():
            places = find_columns(names, sheet.names)
            for batch in sheet.batches():
                columns = (blank(len(batch[0])) if at is None else batch[at] for at in places)
                yield from zip(*(cells.strings(column, str) for column in columns), strict=True)

    def _sheets(self) -> Iterator[Sheet]:
        for table, request in self.tables:
            path = table if isinstance(table, Path) else None
            with naming(path or "the data"), open_sheet(table, request) as sheet:
                yield sheet if sheet.named else with_names(sheet, request, path)

    def _tables_in(self, source: Any, request: Request) -> list[tuple[Any, Request]]:
        if not isinstance(source, str | os.PathLike):
            return [(source, request)] if hasattr(source, "columns") else []
        path = Path(source).expanduser().absolute()
        if not path.is_dir():
            return (
                [(path, request)] if suffix(path.name) in (*TABLES, ".txt") and self._is_table(path) else []
            )
        shards = [file for file in self._holders if file.is_relative_to(path) and suffix(file.name) in TABLES]
        return [(shard, replace(request, root=path)) for shard in shards]

    def _is_table(self, path: Path) -> bool:
        """Whether a file's rows are samples. A .csv file may be one recording, and a .txt file one text."""
        return path in self._holders or (suffix(path.name) != ".txt" and self.samples.locate(0)[0] != path)

    @cached_property
    def _holders(self) -> list[Path]:
        """The files whose rows are samples."""
        return [] if self.samples.locate(0)[1] is None else list(dict.fromkeys(self.samples.source.files()))


def _is_source(item: Any) -> bool:
    is_path = isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.exists(item))  # noqa: PTH110
    return is_path or hasattr(item, "columns")
