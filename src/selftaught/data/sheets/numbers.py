"""Columns as numbers."""

import numpy as np
import pyarrow as pa

from selftaught.data.sheets import cells
from selftaught.data.sheets.sheet import Batch, Sheet
from selftaught.errors import InputError


class NumberReader:
    """Reads chosen columns as numbers, each with the decimal mark that it or the rest of the table uses."""

    def __init__(self, sheet: Sheet, columns: list[int]) -> None:
        self.names = sheet.names
        self.comma: dict[int, bool | None] = dict.fromkeys(columns)
        if any(cells.has_marks(sheet.head[column]) for column in columns):
            votes = {column: cells.comma_votes(sheet.head[column][:1000]) for column in columns}
            overall = sum(votes.values()) or int(sheet.decimal_comma)
            self.comma |= {column: (own or overall) > 0 for column, own in votes.items() if own or overall}

    def column(self, batch: Batch, column: int) -> tuple[np.ndarray, np.ndarray]:
        return cells.numbers(batch[column], self.comma[column])

    def matrix(self, batch: Batch, columns: list[int]) -> tuple[np.ndarray, dict[int, str]]:
        """The numbers, and by row what stood where a number should."""
        single = columns and all(batch[column].type == pa.float32() for column in columns)
        matrix = np.empty((len(columns), len(batch[0])), dtype=np.float32 if single else np.float64)
        problems: dict[int, str] = {}
        for out, column in zip(matrix, columns, strict=True):
            out[:], bad = self.column(batch, column)
            for row in np.flatnonzero(bad).tolist():
                problems.setdefault(
                    row, f"{str(batch[column][row])[:40]!r} in {self.names[column]!r} is not a number"
                )
            if self.comma[column] is None and bad.any():
                self.refuse_doubtful(batch, column, bad)
        return matrix.T, problems

    def refuse_doubtful(self, batch: Batch, column: int, bad: np.ndarray) -> None:
        if cells.is_doubtful(cell := str(batch[column][int(bad.argmax())])):
            raise InputError(
                f"{cell!r} in the column {self.names[column]!r} may have a decimal comma or a thousands "
                "separator; save the numbers with a decimal point and without separators"
            )
