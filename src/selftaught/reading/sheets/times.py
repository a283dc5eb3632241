"""Dates and times of day, however they are spelled, as days on a spreadsheet's scale."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selftaught.data.schema import DATE_ORDERS
from selftaught.reading.sheets import cells
from selftaught.reading.sheets.arrow import equals, nulled, selected, text_scalar, to_numpy

DAY_FIRST, MONTH_FIRST = DATE_ORDERS
_DAY_ZERO = datetime(1899, 12, 30)  # so that a date which has lost its format is still the same day
_UNIX_DAY = (datetime(1970, 1, 1) - _DAY_ZERO).days
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR_LAST = r"(?P<a>\d{1,2})(?P<mark>[-/.])(?P<b>\d{1,2})[-/.](?:\d{4}|\d{2})"
_DATE = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{4}[-/]\d{2}|\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d{2})"
    rf"|{_DAY}[-./ ]*{_MONTH}[-,/ ]*(?:\d{{4}}|\d{{2}})|{_MONTH}[-/ ]+(?:{_DAY}[-,/ ]+)?\d{{4}}"
)
_TIME = r"\d{1,2}:\d{2}(?::\d{2}(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d{2}(?::?\d{2})?)?"
_MOMENT = rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{_DATE})?[t, ]*(?P<time>{_TIME})?$"
_MOST_SLIPS = 0.05  # of the cells in a column of times
_JUDGED_CELLS = 200


def holds_times(column: pa.Array) -> bool:
    if pa.types.is_temporal(column.type):
        return True
    if cells.are_numbers(column):
        return False
    some = cells.normalised(cells.filled(column, _JUDGED_CELLS))
    slips = min(max(2, _MOST_SLIPS * len(some)), len(some) / 4)
    if not len(some) or (~cells.matching(some, _MOMENT)).sum() > slips:
        return False
    return min(days(some, order)[1].sum() for order in DATE_ORDERS) <= slips


def date_order(column: pa.Array) -> str | None:
    """Whether the day or the month comes first; "" if it does not matter, and None if no cell tells."""
    if pa.types.is_temporal(column.type) or cells.is_typed_number(column):
        return ""
    found = pc.extract_regex(cells.normalised(cells.text(column)), rf"^\D*{_YEAR_LAST}\b").drop_null()
    a, b = (to_numpy(found.field(name).cast(pa.int64())) for name in "ab")
    if (a == b).all():
        return ""
    if votes := int((a > 12).sum() - (b > 12).sum()):
        return DAY_FIRST if votes > 0 else MONTH_FIRST
    return DAY_FIRST if cells.matching(found.field("mark"), r"\.").all() else None


def days(column: pa.Array, order: str) -> tuple[np.ndarray, np.ndarray]:
    """Floats with NaN for what is missing, and a mask of the cells that hold something else."""
    if (values := _standard_days(column)) is not None:
        return values, np.zeros(len(values), dtype=bool)
    values, bad = cells.numbers(column, None)
    values = _counted_days(values)
    if bad.any():
        text = cells.normalised(selected(cells.text(column), bad))
        parts = pc.extract_regex(nulled(text, ~cells.matching(text, r"\d")), _MOMENT).flatten()
        values[bad] = _each(partial(_date, order=order), parts[0]) + _each(_time, parts[1])
    return values, bad & np.isnan(values)


def as_text(days: float) -> str:
    """Days as an ISO 8601 date and time, which people can read and which reads back."""
    if not 1 <= days < 1e6:
        return repr(days)
    moment = _DAY_ZERO + timedelta(milliseconds=round(days * 86_400_000))
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _standard_days(column: pa.Array) -> np.ndarray | None:
    """The days of typed times or of text in ISO 8601, which Arrow reads quickly; else None."""
    if cells.is_typed_number(column):
        return None
    if not (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
        text = cells.text(column)
        column = nulled(text, equals(text, ""))
    for zone in None, "UTC":
        try:
            ticks = column.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
        except pa.ArrowException:
            continue
        whole, rest = np.divmod(to_numpy(ticks.drop_null()), 86_400_000_000)
        values = np.full(len(ticks), np.nan)
        values[to_numpy(ticks.is_valid())] = whole + _UNIX_DAY + rest / 86_400e6
        return values
    return None


def _counted_days(numbers: np.ndarray) -> np.ndarray:
    """Bare numbers as days. Their size tells 20240301 from days, and from (nano)seconds since 1970."""
    values = numbers.astype(float)
    for least, per_day in (1e8, 86_400), (1e11, 86_400e3), (1e14, 86_400e6), (1e17, 86_400e9):
        values = np.where(np.abs(numbers) >= least, _UNIX_DAY + numbers / per_day, values)
    if (packed := (numbers > 19e6) & (numbers < 22e6)).any():
        values[packed] = [_date(f"{number:.0f}", "") for number in numbers[packed]]
    return values


def _each(parse: Callable[[str], float], text: pa.Array) -> np.ndarray:
    coded = pc.fill_null(text, text_scalar("?")).dictionary_encode()
    values = np.array([parse(cell) if cell else 0.0 for cell in coded.dictionary.to_pylist()])
    return values[to_numpy(coded.indices)]


@lru_cache(1 << 16)
def _date(text: str, order: str) -> float:
    """A date in days; NaN if it is no date, or one that `order` does not settle."""
    from dateutil import parser

    lead = text.replace("/", "-").replace(".", "-").split("-")
    is_open = len(lead) == 3 and all(part.isdigit() for part in lead) and len(lead[0]) <= 2
    try:
        date = parser.parse(text, default=datetime(2000, 1, 1), dayfirst=is_open and order == DAY_FIRST)
    except (ValueError, OverflowError):
        return np.nan
    if is_open and date.day != date.month:
        found = DAY_FIRST if int(lead[0]) == date.day else MONTH_FIRST
        if found != order if order else date.day <= 12:  # dateutil would choose in silence
            return np.nan
    return float((date.replace(tzinfo=None) - _DAY_ZERO).days)


@lru_cache(1 << 17)
def _time(text: str) -> float:
    from dateutil import parser

    try:
        time = parser.parse(text.upper(), default=_DAY_ZERO)
        ahead = time.utcoffset() or timedelta()
    except (ValueError, OverflowError):
        return np.nan
    return (time.replace(tzinfo=None) - ahead - _DAY_ZERO) / timedelta(days=1)
