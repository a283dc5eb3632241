"""A table of any format, as column names and a stream of batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from selftaught.data import limits
from selftaught.data.schema import Request, plain_name
from selftaught.errors import InputError

Batch = list[pa.Array]
_FIRST_ROWS = 5_000
_BATCH_CELLS = 500_000
_BATCH_BYTES = 1 << 24


@dataclass
class Sheet:
    """What each column holds is judged from `head`, the first batch."""

    names: list[str]
    head: Batch
    rest: Iterator[Batch]
    named: bool = True
    decimal_comma: bool = False  # how to read 1,234 where no other number tells

    @classmethod
    def of(cls, names: list[str], batches: Iterator[Batch], **facts: bool) -> "Sheet":
        limits.check(len(names), limits.COLUMNS, "columns")
        head = next(batches, None)
        if not head or not len(head[0]):
            raise InputError("has no rows")
        return cls(names, head, batches, **facts)

    @property
    def is_short(self) -> bool:
        """Whether `head` is all of it."""
        return len(self.head[0]) < min(_FIRST_ROWS, rows_per_batch(len(self.names)))

    def batches(self) -> Iterator[Batch]:
        return chain([self.head], self.rest)


def batched(rows: Iterable[Sequence[str | None]], width: int) -> Iterator[Batch]:
    """Rows of equal length as columns of text, a bounded amount at a time."""
    rows, most = iter(rows), rows_per_batch(width)
    count = min(most, _FIRST_ROWS)
    while block := list(islice(rows, count)):
        batch = [text_array(column) for column in zip(*block, strict=True)]
        count = max(1, min(most, _BATCH_BYTES * len(block) // sum(column.nbytes for column in batch)))
        del block
        yield batch


def numbered_names(width: int) -> list[str]:
    return [f"column {place + 1}" for place in range(width)]


def rows_per_batch(width: int) -> int:
    return min(20_000, max(100, _BATCH_CELLS // max(1, width)))


def text_array(cells: Sequence[Any]) -> pa.Array:
    try:
        return pa.array(cells, pa.large_string(), from_pandas=False)
    except UnicodeEncodeError:  # half of an emoji, as in texts that were cut short
        return text_array([cell and cell.encode(errors="replace").decode() for cell in cells])


def telling_names(request: Request) -> set[str]:
    """Plain names that mark a row as the header."""
    like = request.like
    expected = (request.label, request.text, *(like.columns + like.categories if like else ()))
    return {"file", "text", "label", "labels"} | {plain_name(name) for name in expected if name}
