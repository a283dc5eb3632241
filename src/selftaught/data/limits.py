"""Sizes past which input is refused, before the memory for it is taken."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from selftaught.errors import InputError

PIXELS = 175_000_000
IMAGE_VALUES = 600_000_000  # pixels times channels
CHANNELS = 1_024
RECORDING_VALUES = 500_000_000
TEXT_CHARACTERS = 20_000_000
LINE_CHARACTERS = 2 * TEXT_CHARACTERS  # of CSV or ARFF
LONG_LINE_CHARACTERS = 8 * TEXT_CHARACTERS  # of .ts, or of JSON, where an escaped character takes six
COLUMNS = 100_000
LABEL_CHARACTERS = 1_000  # of a label or a group's name in a table
CLASSES = 10_000
UNPACKED_BYTES = 4_000_000_000  # of one .npz or .xlsx file


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}")


def check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check(sum(member.file_size for member in archive.infolist()), UNPACKED_BYTES, "unpacked bytes")


def lines(file: IO[str], longest: int) -> Iterator[str]:
    while line := file.readline(longest):
        if len(line) == longest:
            raise InputError(f"has a line longer than the limit of {longest:,} characters")
        yield line
