"""ARFF text to attributes and a matrix of numbers and category codes.

SciPy's reader takes no sparse rows, and liac-arff misreads quoted names followed by quoted values.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from selftaught.data import limits
from selftaught.data.spelling import label_text
from selftaught.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"\s++({_QUOTED}|[^\s{{]++)\s*+(.+)")
_FIELD = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,%]*+)\s*+(,|%.*|$)")
_WORD = re.compile(rf"{_QUOTED}|%.*|\{{[^{{}}]*+\}}|[^\s,%]++")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass
class Attribute:
    name: str
    type: str  # numeric, nominal, string or relational
    codes: dict[str, int] = field(default_factory=dict)
    inner: list["Attribute"] = field(default_factory=list)  # the columns of a relational attribute
    bags: list[Any] = field(default_factory=list)  # and its values, a matrix each

    def number(self, token: str) -> float:
        if token in ("?", ""):
            return np.nan
        if self.type == "numeric":
            return float(token) if token[0] not in "'\"" else self.number(token[1:-1].strip())
        value = _unquoted(token)
        if self.type == "relational":
            rows = ((0, row) for row in map(str.strip, value.splitlines()) if row)
            self.bags.append(_matrix(rows, self.inner))
            return len(self.bags) - 1
        return self.codes[value] if self.type == "nominal" else self.codes.setdefault(value, len(self.codes))


@dataclass
class Relation:
    name: str
    attributes: list[Attribute]
    matrix: Any  # sparse if the rows were

    def numbers(self, columns: list[int]) -> np.ndarray:
        part = self.matrix[:, np.array(columns, dtype=int)]
        return part.toarray() if sparse.issparse(part) else part

    def strings(self, columns: list[int]) -> np.ndarray:
        """The cells as text, which is empty where one is missing."""
        codes = self.numbers(columns)
        cells = np.full(codes.shape, "", dtype=object)
        for column, values, out in zip(columns, codes.T, cells.T, strict=True):
            attribute, known = self.attributes[column], ~np.isnan(values)
            if attribute.type == "numeric":
                out[known] = [label_text(value) for value in values[known].tolist()]
            else:
                out[known] = np.array(list(attribute.codes), dtype=object)[values[known].astype(int)]
        return cells


def parse(file: Iterable[str]) -> Relation:
    stripped = ((number, line.strip()) for number, line in enumerate(file, 1))
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    name = ""
    attributes: list[Attribute] = []
    scope = attributes
    for number, line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data" and attributes:
            return Relation(name, attributes, _matrix(lines, attributes))
        if keyword == "@relation":
            name = _unquoted(line[len(keyword) :].strip())
        elif keyword == "@end" and scope is not attributes:
            scope = attributes
        elif keyword == "@attribute" and (attribute := _attribute(line[len(keyword) :])):
            if scope is not attributes and attribute.type != "numeric":
                raise InputError(f"line {number}: a relational attribute must be a series, of numbers only")
            scope.append(attribute)
            scope = attribute.inner if attribute.type == "relational" else scope
        else:
            raise InputError(f"line {number} is not an attribute of a type that ARFF has: {line[:60]!r}")
    raise InputError("has no line '@data'")


def _attribute(text: str) -> Attribute | None:
    if not (match := _ATTRIBUTE.fullmatch(text)):
        return None
    name, declared = _unquoted(match[1]), match[2]
    if declared.startswith("{") and "}" in declared:
        listed = declared[1 : declared.rindex("}")]
        tokens = _fields(listed) if "," in re.sub(_QUOTED, "", listed) else _words(listed)
        values = dict.fromkeys(map(_unquoted, tokens))
        return Attribute(name, "nominal", {value: code for code, value in enumerate(values)})
    if declared.lower().startswith(("numeric", "real", "integer")):
        return Attribute(name, "numeric")
    if declared.lower().startswith("relational"):
        return Attribute(name, "relational")
    return Attribute(name, "string", {"": 0}) if declared.lower().startswith(("string", "date")) else None


def _matrix(lines: Iterator[tuple[int, str]], attributes: list[Attribute]) -> Any:
    values, columns, starts = array("d"), array("i"), [0]
    is_sparse = False
    for number, line in lines:
        is_sparse |= line[0] == "{"
        for column, token in _cells(line, len(attributes), number):
            try:
                values.append(attributes[column].number(token))
            except (ValueError, KeyError):  # InputError too, from inside a relational value
                name = attributes[column].name
                raise InputError(f"line {number}: {token[:60]!r} is not a value of {name!r}") from None
            columns.append(column)
        starts.append(len(values))
    if len(starts) == 1:
        raise InputError("has no rows")
    if not is_sparse:
        limits.check(len(attributes), limits.COLUMNS, "columns")
        return np.asarray(values).reshape(-1, len(attributes))
    return sparse.csr_array((values, columns, starts), shape=(len(starts) - 1, len(attributes)))


def _cells(line: str, width: int, number: int) -> Iterable[tuple[int, str]]:
    if line[0] != "{":
        counts = []
        for split in (_fields, _words):
            tokens = split(line)
            if len(tokens) == width + 1 and tokens[-1][:1] in ("{", ""):  # a row's weight, or a last comma
                tokens.pop()
            if len(tokens) == width:
                return enumerate(tokens)
            counts.append(len(tokens))
        raise InputError(f"line {number} has {counts[counts[0] == 1]} values for {width} attributes")
    body = re.sub(r"(?<=\})[\s,]*+\{[^{}]*+\}$", "", line)
    words = _words(cells_text := body[1 : body.rfind("}")])
    pairs: Any = list(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or not all(index.isdecimal() for index, _ in pairs):
        pairs = [token.split(None, 1) for token in _fields(cells_text) if token]
    if "}" in body and all(len(pair) == 2 and pair[0].isdecimal() and len(pair[0]) < 10 for pair in pairs):
        cells = {int(column): token for column, token in pairs}
        if max(cells, default=0) < width:
            return sorted(cells.items())
    raise InputError(f"line {number} is not {{index value, ...}} with indices below {width}")


def _fields(text: str) -> list[str]:
    """Split at commas outside quotes, up to any comment."""
    if not re.search("""['"%]""", text):
        return [token.strip() for token in text.split(",")]
    tokens, position = [], 0
    while match := _FIELD.match(text, position):
        tokens.append(match[1].strip())
        if match[2] != ",":
            break
        position = match.end()
    return tokens


def _words(text: str) -> list[str]:
    """Split as Weka does, at blanks as well. Other writers leave the blanks in a value unquoted."""
    return [word for word in _WORD.findall(text) if word[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
