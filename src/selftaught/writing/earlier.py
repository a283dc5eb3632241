"""A command replaces only what looks like its own earlier output."""

import csv
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from selftaught.errors import InputError

_OF_PREDICTIONS = re.compile(r"oddness|start|end|(class|probability)_\d+")
_MODELS = ("SelfTaughtClassifier", "SelfTaughtOneClass", "SelfTaughtDetector")
_LONGEST_HEADER = 10_000_000


class Product(NamedTuple):
    """Something that a command writes, and how to know it again."""

    description: str
    matches: Callable[[Path], bool]

    def check(self, output: Path | None) -> None:
        """Refuse an `output` that holds anything else."""
        if output is None or not output.is_file() or not output.stat().st_size:
            return
        try:
            is_own = self.matches(output)
        except (OSError, UnicodeError, csv.Error, zipfile.BadZipFile):
            is_own = False
        if not is_own:
            raise InputError(
                f"cannot write {output}: it is not {self.description}, and what it holds would be lost. "
                "Choose another name, or delete it first"
            )


def predictions(columns: list[str] | None) -> Product:
    """With no column of the user's but the `columns` that are to be written again. None allows any."""

    def is_own(path: Path) -> bool:
        from selftaught.data.spreadsheet import from_cell

        header = _header(path)
        others = {from_cell(name) for name in header[4:] if not _OF_PREDICTIONS.fullmatch(name)}
        return header[:4] == ["sample", "label", "confidence", "status"] and (
            columns is None or others <= set(columns)
        )

    return Product("a table from predict with only columns that this run writes too", is_own)


def suggestions(encoding: str | None) -> Product:
    def is_untouched(path: Path) -> bool:
        from selftaught.writing.files import delimiter_for

        header = _header(path, encoding)
        if header[:2] not in (["label", "suggested_label"], ["labels", "suggested_label"]):
            return False
        with path.open(encoding=encoding or "utf-8", errors="replace", newline="") as file:
            rows = csv.reader(file, delimiter=delimiter_for(path))
            next(rows)
            return all(len(row) == len(header) and not row[0] for row in rows)

    return Product("a table from suggest with nothing filled in", is_untouched)


def _header(path: Path, encoding: str | None = None) -> list[str]:
    """Empty unless the line ends as ours do. CRLF shows that it was saved from a spreadsheet."""
    from selftaught.writing.files import delimiter_for

    with path.open(encoding=encoding or "utf-8", errors="replace", newline="") as file:
        line = file.readline(_LONGEST_HEADER).removeprefix("\ufeff")
    return [] if line.endswith(("\r\n", "\r")) else next(csv.reader([line], delimiter=delimiter_for(path)))


def _stored_class(path: Path) -> str | None:
    from selftaught.store import stored_class

    return stored_class(path)


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<title>selftaught report</title>" in file.read(4096)


def _is_encoded(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        names = {name.removesuffix(".npy") for name in archive.namelist()}
    return names ^ {"sample", "status"} in ({"X"}, {"data", "indices", "indptr", "format", "shape"})


MODEL = Product("a model that fit wrote", lambda path: _stored_class(path) in _MODELS)
FEATURES = Product("a file that learn wrote", lambda path: _stored_class(path) == "SelfTaughtFeatures")
REPORT = Product("an earlier report", _is_report)
ENCODED = Product("a file that encode wrote", _is_encoded)
