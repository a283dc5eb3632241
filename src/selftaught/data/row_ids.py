"""Columns that number or name the rows. As features, they would leak the order of the file."""

import re

import numpy as np

from selftaught.data.schema import plain_name

_COUNTERS = {"", "#", "id", "idx", "index", "uuid", "guid", "unnamed: 0", "index level 0"}
_COUNTERS |= {"row", "row id", "rowid", "row number", "row no", "rownames"}
_IF_DISTINCT = re.compile(r"(.* )?(no|number)|no\.|nr\.?|key|sample|record|serial|name|file|case")
_FEWEST_ROWS = 8
_FEWEST_RISING = 20


def name_words(name: str) -> list[str]:
    return re.split(r"[ .\-(\[/]", plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def is_id_name(name: str) -> bool:
    return "id" in name_words(name)


def is_named_row_id(name: str, distinct: int, count: int) -> bool:
    """Whether its name marks a column of `count` values as a row id; most names need them to differ."""
    plain = plain_name(name)
    suggestive = is_id_name(name) or bool(_IF_DISTINCT.fullmatch(plain))
    return plain in _COUNTERS or (suggestive and distinct >= 0.9 * count)


def is_row_id(name: str, values: np.ndarray, numeric: bool, first: bool = False) -> bool:
    """`values` are the column's first numbers, or codes of its categories; NaN where missing."""
    values = values[~np.isnan(values)]
    if not len(values) or (values != np.round(values)).any() or np.isinf(values).any():
        return False
    distinct = len(np.unique(values))
    if is_named_row_id(name, distinct, len(values)):
        return True
    if distinct < max(len(values), _FEWEST_ROWS):
        return False
    counts_with_gaps = first and distinct >= _FEWEST_RISING and (np.diff(values) > 0).all()
    return not numeric or bool(np.ptp(values) == distinct - 1 or counts_with_gaps)
