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
# Audacity saves times with six decimals and Raven with nine, so four show that neither has saved the file.
_TIMES = r"\d+\.\d{4}\t\d+\.\d{4}"


class Product(NamedTuple):
    """Something that a command writes, and how to know it again."""

    description: str
    matches: Callable[[Path], bool]
    is_table: bool = False  # whether it is CSV

    def check(self, output: Path | None) -> None:
        """Refuse an `output` that holds anything else."""
        if output is None or not output.is_file() or not output.stat().st_size:
            return
        try:
            is_earlier = self.matches(output)
        except (OSError, UnicodeError, csv.Error, zipfile.BadZipFile):
            is_earlier = False
        if not is_earlier:
            raise InputError(
                f"cannot write {output}: it is not {self.description}, and what it holds would be lost. "
                "Choose another name, or delete it first"
            )


def predictions(columns: list[str] | None) -> Product:
    """A table from `predict` that holds none of the user's columns except `columns`. None allows any."""

    def matches(path: Path) -> bool:
        from selftaught.data.spreadsheet import from_cell

        header = _header(path)
        others = {from_cell(name) for name in header[4:] if not _OF_PREDICTIONS.fullmatch(name)}
        return header[:4] == ["sample", "label", "confidence", "status"] and (
            columns is None or others <= set(columns)
        )

    return Product("a table from predict with only columns that this run writes too", matches, is_table=True)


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

    return Product("a table from suggest with nothing filled in", is_untouched, is_table=True)


def events_file(form: str) -> Product:
    """A file from `detect` that is still as it was written, and not someone's marks."""
    from selftaught.writing.events import RAVEN_COLUMNS

    first, later = {
        "csv": (r"file[,\t]start[,\t]end[,\t]label[,\t]confidence\n", r".*[,\t][01]\.\d{4}\n"),
        "audacity": (rf"{_TIMES}\t.* \([01]\.\d\d\)\n",) * 2,
        "raven": (re.escape(RAVEN_COLUMNS), rf"\d+\tSpectrogram 1\t1\t{_TIMES}\t.*\t[01]\.\d{{4}}\n"),
    }[form]

    def matches(path: Path) -> bool:
        with path.open(encoding="utf-8", newline="") as file:
            starts_right = re.fullmatch(first, file.readline(1 << 16))
            return bool(starts_right) and all(re.fullmatch(later, line) for line in file)

    return Product(f"a file as detect wrote it with --format {form}", matches, is_table=form == "csv")


def _header(path: Path, encoding: str | None = None) -> list[str]:
    """The column names; none if the line ends in CRLF, which shows that a spreadsheet saved it."""
    from selftaught.writing.files import delimiter_for

    with path.open(encoding=encoding or "utf-8", errors="replace", newline="") as file:
        line = file.readline(_LONGEST_HEADER).removeprefix("\ufeff")
    return [] if line.endswith(("\r\n", "\r")) else next(csv.reader([line], delimiter=delimiter_for(path)))


def _stored_class(path: Path) -> str | None:
    from selftaught.store import stored_class

    return stored_class(path)


def _has_title(path: Path, title: str) -> bool:
    with path.open("rb") as file:
        return f"<title>selftaught {title}</title>".encode() in file.read(4096)


def _is_likeness_table(path: Path) -> bool:
    """Whether `similar` wrote it, and nobody has added labels or saved it from a spreadsheet."""
    with path.open("rb") as file:
        return bool(re.fullmatch(rb"sample[,\t]likeness(?!.*label)[^\r]*\n", file.readline(1 << 16)))


def _is_encoded(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        names = {name.removesuffix(".npy") for name in archive.namelist()}
    return names ^ {"sample", "status"} in ({"X"}, {"data", "indices", "indptr", "format", "shape"})


MODEL = Product("a model that fit wrote", lambda path: _stored_class(path) in _MODELS)
FEATURES = Product("a file that learn wrote", lambda path: _stored_class(path) == "SelfTaughtFeatures")
REPORT = Product("an earlier report", lambda path: _has_title(path, "report"))
EXPLANATIONS = Product("a page that explain wrote", lambda path: _has_title(path, "explanations"))
SIMILAR = Product("a table as similar wrote it", _is_likeness_table, is_table=True)
LABELS = Product("a table of labels", lambda _: True, is_table=True)  # `label` reads it, and adds to it
ENCODED = Product("a file that encode wrote", _is_encoded)
