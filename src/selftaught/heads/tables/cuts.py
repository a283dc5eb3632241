"""The yes-or-no questions that trees may ask of a row. They are chosen without labels."""

from dataclasses import dataclass

import numpy as np

from selftaught.features.rounding import coarse
from selftaught.store import stored

_PER_CELL, _ROWS_PER_CUT = (15, 63), 16  # finer cuts than these would only fit noise
_MOST_CUTS = 1 << 15  # a table of thousands of columns has fewer per cell


@stored("cuts")
@dataclass
class CellCuts:
    """Whether a cell is above a threshold. A gap counts as the median, unless its flag turns the answer."""

    cells: np.ndarray
    thresholds: np.ndarray
    gap_flags: np.ndarray  # the cell that turns each answer, or -1

    @classmethod
    def learn(cls, rows: np.ndarray, gap_flags: np.ndarray) -> "CellCuts":
        """Spaces cuts evenly among each cell's distinct values, rounded so that none reveals a value."""
        (n, width), ordered = rows.shape, np.sort(rows, axis=0)
        most = min(np.clip(n // _ROWS_PER_CUT, *_PER_CELL), n // 2, max(1, _MOST_CUTS // width))
        rises = np.diff(ordered, axis=0) > 0
        bins = rises.cumsum(axis=0) * (most + 1) // (rises.sum(axis=0) + 1)
        below, cells = np.nonzero(np.diff(bins, axis=0, prepend=0))
        reach = n // (2 * most + 2)
        widths = ordered[(below + 1 + reach).clip(max=n - 1), cells] - ordered[(below - reach).clip(0), cells]
        thresholds = coarse((ordered[below, cells] + ordered[below + 1, cells]) / 2, widths)
        plain, flags = np.full(len(cells), -1), gap_flags[cells]
        both = np.r_[np.arange(len(cells)), np.flatnonzero(flags >= 0)]
        return cls(cells[both], thresholds[both], np.r_[plain, flags[flags >= 0]])

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, key: np.ndarray) -> "CellCuts":
        return CellCuts(self.cells[key], self.thresholds[key], self.gap_flags[key])

    def __call__(self, by_cell: np.ndarray) -> np.ndarray:
        """Cuts x rows, from cells x rows."""
        answers, turned = by_cell[self.cells] > self.thresholds[:, None], self.gap_flags >= 0
        answers[turned] ^= by_cell[self.gap_flags[turned]] > 0
        return answers
