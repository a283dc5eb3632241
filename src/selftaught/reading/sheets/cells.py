"""One column of a batch as text, categories or numbers, however its numbers are spelled."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selftaught.data.spelling import SEPARATOR, tidy
from selftaught.data.spreadsheet import from_cell
from selftaught.reading.sheets.arrow import from_numpy, nulled, selected, text_array, text_scalar, to_numpy

_MISSING = text_array(
    ["", "na", "n/a", "nan", "null", "none", "nil", "?", "-", "--", ".", "#n/a", "<na>", "\\n"]
)
_EXCEL_ERROR = r"^#[a-z/0]+[!?]$"
_EXPONENT = r"(e[+-]?\d+)?"
_POINT = rf"^[+-]?((\d+\.?\d*|\.\d+){_EXPONENT}|[1-9]\d{{0,2}}(,\d{{3}})+(\.\d*)?|inf|infinity)$"
_COMMA = rf"^[+-]?((\d+,?\d*|,\d+){_EXPONENT}|[1-9]\d{{0,2}}(\.\d{{3}})+(,\d*)?)$"
_RESPELLINGS = [
    (r"^'|^[$€£¥] ?| ?[$€£¥%]$", ""),
    (r"(\d)[ '’](\d{3})", r"\1\2"),  # noqa: RUF001
    (r"(\d)[ '’](\d{3})", r"\1\2"),  # noqa: RUF001  (again, since matches do not overlap)
    (r"^[\x{2212}\x{2013}]", "-"),
    (r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2"),
    (r"^\+", ""),
    (r"^true$", "1"),
    (r"^false$", "0"),
]


def is_typed_number(column: pa.Array) -> bool:
    kind, types = column.type, pa.types
    is_real = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
    return is_real or types.is_boolean(kind) or types.is_null(kind)


def are_numbers(column: pa.Array) -> bool:
    """Whether it holds only plainly written numbers, which is quick to tell."""
    return is_typed_number(column) or _plain_numbers(text(column)) is not None


def is_list(column: pa.Array) -> bool:
    return pa.types.is_large_list(column.type)


def is_file_content(column: pa.Array) -> bool:
    return pa.types.is_large_binary(column.type)


def text(column: pa.Array) -> pa.Array:
    """A column as text without nulls. A list becomes its items, joined."""
    if pa.types.is_floating(column.type):
        column = nulled(column, np.isnan(to_numpy(column)))
    if is_list(column) and not pa.types.is_nested(column.type.value_type):
        items = pc.fill_null(column.values.cast(pa.string()), "")
        joined = pc.binary_join(pa.LargeListArray.from_arrays(column.offsets, items), SEPARATOR)
        column = pc.if_else(column.is_valid(), joined, None)
    elif pa.types.is_nested(column.type) or is_file_content(column):
        column = pa.array([repr(value)[:200] if value else None for value in column.to_pylist()], pa.string())
    column = column if pa.types.is_large_string(column.type) else column.cast(pa.large_string())
    return pc.fill_null(column, text_scalar("")) if column.null_count else column


def strings(column: pa.Array, clean: Callable[[str], str] = tidy) -> np.ndarray:
    """Tidy text as an object array, in which equal cells share one string."""
    coded = text(column).dictionary_encode()
    values = [clean(from_cell(value)) for value in coded.dictionary.to_pylist()]
    return np.array(values, dtype=object)[to_numpy(coded.indices)]


def filled(column: pa.Array, most: int) -> pa.Array:
    """The first cells that hold a value, as text."""
    cells = pc.utf8_trim_whitespace(text(column.drop_null()))
    return selected(cells, ~is_missing(pc.utf8_lower(cells)))[:most]


def is_missing(lower_case: pa.Array) -> np.ndarray:
    return to_numpy(pc.is_in(lower_case, _MISSING)) | matching(lower_case, _EXCEL_ERROR)


def category(cell: str) -> str:
    """A cell as a category. pandas writes the code 3 as 3.0 once its column has a gap."""
    cell = "" if cell == SEPARATOR else tidy(cell)  # an empty list
    return cell[:-2] if cell.endswith(".0") and re.fullmatch(r"-?\d+\.0", cell) else cell


def has_marks(column: pa.Array) -> bool:
    """Whether some number in it has a comma, or several points."""
    if are_numbers(column):
        return False
    return bool(matching(text(column), r"^[^\pL]*(\d,\d|\d\.\d{3}\.\d{3})[^\pL]*([eE][+-]?\d+)?$").any())


def mark_votes(column: pa.Array) -> np.ndarray:
    """How many cells can only have a decimal point, how many only a decimal comma, and how many either."""
    if is_typed_number(column):
        return np.zeros(3, dtype=int)
    cells = text(column)
    cells = _respelled(cells) if _plain_numbers(cells) is None else cells
    point, comma = matching(cells, _POINT), matching(cells, _COMMA)
    return np.sum([point & ~comma, comma & ~point, point & comma & matching(cells, "[.,]")], axis=1)


def numbers(column: pa.Array, decimal_comma: bool | None) -> tuple[np.ndarray, np.ndarray]:
    """Floats with NaN for what is missing, and a mask of the cells that hold something else.

    `decimal_comma` settles 1,234 and 1.234. If it is None, 1.234 is read plainly and 1,234 not at all.
    """
    typed = is_typed_number(column)
    cells = column if typed else text(column)
    if (typed or not decimal_comma) and (values := _plain_numbers(cells)) is not None:
        return values, np.zeros(len(values), dtype=bool)
    cells = _respelled(cells)
    point, comma = matching(cells, _POINT), matching(cells, _COMMA)
    if decimal_comma is None:
        doubtful = point & comma & matching(cells, ",")
        point, comma = point & ~doubtful, comma & ~doubtful
    comma &= ~point | bool(decimal_comma)
    as_comma = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    plain = pc.if_else(from_numpy(comma), as_comma, nulled(pc.replace_substring(cells, ",", ""), ~point))
    return to_numpy(plain.cast(pa.float64())), ~(point | comma | is_missing(cells))


def is_doubtful(cell: str) -> bool:
    """Whether a cell is a number either way, as 1,234 is."""
    cells = _respelled(text_array([cell]))
    return bool(matching(cells, _POINT)[0] and matching(cells, _COMMA)[0])


def _plain_numbers(cells: pa.Array) -> np.ndarray | None:
    try:
        if not is_typed_number(cells) and (empty := to_numpy(pc.binary_length(cells)) == 0).any():
            cells = nulled(cells, empty)
        return to_numpy(cells.cast(pa.float64(), safe=False))
    except pa.ArrowInvalid:
        return None


def normalised(cells: pa.Array) -> pa.Array:
    """Text in lower case, trimmed, and with one form for each character."""
    return pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFKC")))


def _respelled(cells: pa.Array) -> pa.Array:
    cells = normalised(cells)
    for pattern, plain in _RESPELLINGS:
        cells = pc.replace_substring_regex(cells, pattern, plain)
    return cells


def matching(cells: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(cells, pattern))
