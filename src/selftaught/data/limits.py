"""Sizes past which input is refused, before the memory for it is taken."""

import zipfile
from pathlib import Path

from selftaught.errors import InputError

PIXELS = 175_000_000
IMAGE_VALUES = 600_000_000  # pixels times channels
CHANNELS = 1_024
RECORDING_VALUES = 500_000_000
TEXT_CHARACTERS = 20_000_000
COLUMNS = 100_000
CLASSES = 10_000
UNPACKED_BYTES = 4_000_000_000  # of one .npz or .xlsx file


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}")


def check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check(sum(member.file_size for member in archive.infolist()), UNPACKED_BYTES, "unpacked bytes")
