"""What separates the cells of a CSV file."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from selftaught.data.schema import Request, plain_name
from selftaught.reading.sheets.sheet import telling_names

NO_DELIMITER = "\x1f"
_DECLARED = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE | re.ASCII)
_QUOTED = re.compile(r'(?<![^,;|\t\r\n ])"(?:[^"]++|"")*+(?:"|\Z)')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?|nan?", re.IGNORECASE)
_SAMPLE_LINES = 1000


class Dialect(NamedTuple):
    delimiter: str
    width: int  # cells in the usual row
    spaced: bool = False  # whether spaces follow the delimiter


def find_dialect(sample: str, tabs_expected: bool, request: Request) -> Dialect:
    """The delimiter that is declared, or sets apart an expected name, or splits most lines alike."""
    bare = sample if tabs_expected and "\t" in sample else _QUOTED.sub(_without_delimiters, sample)
    lines = list(islice((line[0] for line in re.finditer(r"[^\r\n]+", bare)), _SAMPLE_LINES))
    telling = telling_names(request)
    if (declared := _DECLARED.match(sample)) and declared[1].isascii():
        choices = declared[1]
    elif not request.traits.is_text and _are_spaced_numbers(lines):
        choices = " "
    else:
        is_misnamed = "\t" not in sample and any(_score(lines[:1], mark, telling)[0] for mark in ";,")
        choices = "\t" if tabs_expected and not is_misnamed else "\t;,|"
    scores = {mark: _score(lines, mark, telling) for mark in choices if mark in bare}
    found = max(scores, key=lambda mark: scores[mark][:2], default=None)
    if found is None or not scores[found][1]:
        return Dialect(choices if len(choices) == 1 else ",", 1)
    delimiter, width = found, scores[found][2]
    full = next((line for line in lines if line.count(delimiter) == width - 1), "")
    return Dialect(delimiter, width, width > 1 and full.count(f"{delimiter} ") == width - 1)


def _are_spaced_numbers(lines: list[str]) -> bool:
    """Whether the last rows are mostly numbers, with nothing but spaces between them."""
    rows = [line.split() for line in lines[-20:] if not re.search("[,;\t|]", line)]
    numeric = [
        row
        for row in rows
        if len(row) > 1 and 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in row) > len(row)
    ]
    return 2 * len(numeric) > len(lines[-20:]) > 1


def _without_delimiters(cell: re.Match[str]) -> str:
    return re.sub(r'[",;|\t\r\n]', "", cell[0][:200]) or "x"


def _score(lines: list[str], delimiter: str, telling: set[str]) -> tuple[bool, int, int]:
    """Whether a line of the usual width has an expected name; how many such lines there are; that width."""
    if delimiter == " ":
        return False, 1, Counter(len(line.split()) for line in lines[-20:]).most_common(1)[0][0]
    if delimiter == ",":
        lines = [_DECIMAL_COMMA.sub("", line) if ";" in line or "\t" in line else line for line in lines]
    counts = [line.count(delimiter) for line in lines]
    votes = Counter(filter(None, counts))
    usual = max(votes, key=lambda count: (votes[count] * min(count, 2), count), default=0)
    full = (line for line, count in zip(lines, counts, strict=True) if count and abs(count - usual) <= 1)
    names = (name for line in islice(full, 3) for name in line.split(delimiter) if len(name) < 200)
    tells = not telling.isdisjoint(map(plain_name, names))
    return tells and 4 * votes.total() > len(lines), votes[usual], usual + 1
