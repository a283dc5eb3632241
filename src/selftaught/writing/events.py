"""Found events as a CSV table, an Audacity label file or a Raven selection table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from selftaught.data.spreadsheet import as_cell

COLUMNS = ["file", "start", "end", "label", "confidence"]
_RAVEN_COLUMNS = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
    "Begin Path\tFile Offset (s)\tAnnotation\tConfidence\n"
)
# Audacity saves times with six decimals and Raven with nine, so four show that neither has saved the file.
_TIMES = r"\d+\.\d{4}\t\d+\.\d{4}"
_OWN_LINES = {
    "csv": (r"file[,\t]start[,\t]end[,\t]label[,\t]confidence\n", r".*[,\t][01]\.\d{4}\n"),
    "audacity": (rf"{_TIMES}\t.* \([01]\.\d\d\)\n",) * 2,
    "raven": (re.escape(_RAVEN_COLUMNS), rf"\d+\tSpectrogram 1\t1\t{_TIMES}\t.*\t[01]\.\d{{4}}\n"),
}
FORMATS = tuple(_OWN_LINES)


class Searched(NamedTuple):
    """A sound file, and its events with times in seconds."""

    path: Path
    seconds: float
    rate: int
    events: Sequence[Any]


def table_rows(events: Iterable[Any]) -> Iterator[list[str]]:
    yield COLUMNS
    for file, start, end, label, confidence in events:
        yield [file, f"{start:.14g}", f"{end:.14g}", label, f"{confidence:.4f}"]


def audacity_lines(recordings: Iterable[Searched]) -> Iterator[str]:
    """A label track has no column for the confidence, so that follows the label."""
    for recording in recordings:
        for _, start, end, label, confidence in recording.events:
            yield f"{start:.4f}\t{end:.4f}\t{_in_one_cell(label)} ({confidence:.2f})\n"


def raven_lines(recordings: Iterable[Searched]) -> Iterator[str]:
    """Times run on through the files, as in a file sequence; the file offset counts from each one's start."""
    yield _RAVEN_COLUMNS
    before, numbers = 0.0, count(1)
    for path, seconds, rate, events in recordings:
        for _, start, end, label, confidence in events:
            yield (
                f"{next(numbers)}\tSpectrogram 1\t1\t{before + start:.4f}\t{before + end:.4f}\t"
                f"0.0\t{rate / 2:.1f}\t{path}\t{start:.4f}\t{_in_one_cell(label)}\t{confidence:.4f}\n"
            )
        before += seconds


def is_as_written(form: str, path: Path) -> bool:
    """Whether a file is still as it was written here, and not someone's own marks."""
    first, later = map(re.compile, _OWN_LINES[form])
    with path.open(encoding="utf-8", newline="") as file:
        return bool(first.fullmatch(file.readline(1 << 16))) and all(map(later.fullmatch, file))


def _in_one_cell(label: str) -> str:
    return as_cell(" ".join(label.split()))
