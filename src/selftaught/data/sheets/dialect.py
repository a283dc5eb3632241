"""What separates the cells of a CSV file."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from selftaught.data.schema import Request, plain_name
from selftaught.data.sheets.sheet import telling_names

NO_DELIMITER = "\x1f"
_DECLARED = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE | re.ASCII)
_QUOTED = re.compile(r'(?<![^,;|\t\r\n ])"(?:[^"]++|"")*+(?:"|\Z)')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_SPACED_NUMBERS = re.compile(r" *[-+.\deEnNaA]++(?: +[-+.\deEnNaA]++)++ *")
_SAMPLE_LINES = 1000


class Dialect(NamedTuple):
    delimiter: str
    width: int  # cells in the usual row
    spaced: bool = False  # whether spaces follow the delimiter


def find_dialect(sample: str, tabs_expected: bool, request: Request) -> Dialect:
    """The delimiter that is declared, or sets apart an expected name, or splits most lines alike."""
    bare = sample if tabs_expected else _QUOTED.sub(_without_delimiters, sample)
    lines = list(islice((line[0] for line in re.finditer(r"[^\r\n]+", bare)), _SAMPLE_LINES))
    if (declared := _DECLARED.match(sample)) and declared[1].isascii():
        choices = declared[1]
    elif 2 * sum(bool(_SPACED_NUMBERS.fullmatch(line)) for line in lines[-20:]) > len(lines[-20:]) > 1:
        choices = " " if request.kind != "text" else ","
    else:
        choices = "\t" if tabs_expected else "\t;,|"
    telling = telling_names(request)
    scores = {delimiter: _score(lines, delimiter, telling) for delimiter in choices}
    delimiter = max(scores, key=lambda own: (*scores[own][:2], not scores[own][1] and own == ","))
    width = scores[delimiter][2]
    full = next((line for line in lines if line.count(delimiter) == width - 1), "")
    return Dialect(delimiter, width, width > 1 and full.count(f"{delimiter} ") == width - 1)


def _without_delimiters(cell: re.Match[str]) -> str:
    return re.sub(r'[",;|\t\r\n]', "", cell[0][:200]) or "x"


def _score(lines: list[str], delimiter: str, telling: set[str]) -> tuple[bool, int, int]:
    """Whether a line of the usual width has an expected name; how many such lines there are; that width."""
    if delimiter == " ":
        return False, 1, len(lines[-1].split())
    if delimiter == ",":
        lines = [_DECIMAL_COMMA.sub("", line) if ";" in line or "\t" in line else line for line in lines]
    counts = [line.count(delimiter) for line in lines]
    votes = Counter(filter(None, counts))
    usual = max(votes, key=lambda count: (votes[count] * min(count, 2), count), default=0)
    full = (line for line, count in zip(lines, counts, strict=True) if count and abs(count - usual) <= 1)
    names = (name for line in islice(full, 3) for name in line.split(delimiter) if len(name) < 200)
    tells = not telling.isdisjoint(map(plain_name, names))
    return tells and 4 * votes.total() > len(lines), votes[usual], usual + 1
