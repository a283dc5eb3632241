"""A sample cut into parts, and the same sample with some of them taken out."""

import math
import re
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from scipy import ndimage, sparse

from selftaught.data import Clip, Schema, Table
from selftaught.data.values import Record
from selftaught.features.standard_columns import StandardColumns
from selftaught.features.tables.columns import DenseNumbers
from selftaught.learning.grids import regridded

# Scripts without spaces go by the character: Thai to Burmese, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w\u0300-\u036f\u0900-\u0dff])+|[^\w\s]")
_FADE = 0.15  # of a cell; a hard edge or a click would be a feature of its own
_SHORTEST_CELL = 3  # pixels or points
_ORDINARY = (0, -1, 1)  # in spreads from the median of a column
_FILL_VALUES = 100_000  # enough for a median


class Parts(Protocol):
    names: list[str]  # of words and columns; empty for the cells of pictures and recordings

    def trials(self) -> np.ndarray:
        """Trials x parts: which parts each trial takes out."""

    def without(self, removed: np.ndarray) -> list[Any]:
        """The decoded sample without the parts that a row of `trials` marks, in one or several ways."""

    def heat(self, values: np.ndarray) -> np.ndarray:
        """From a value for each part, to one for each pixel, point or name."""


def parts_of(value: Any, model: Any, most: int) -> Parts:
    """With at most `most` trials."""
    if isinstance(value, Table):
        return Cells(value, model.schema_, model.front_end_, most)
    if isinstance(value, Record):
        return Words(value, Cells(value.row, model.schema_.beside, model.front_end_.table, most), most)
    return Words(value, None, most) if isinstance(value, str) else Grid(value, most)


def extent(value: Any) -> tuple[int, int]:
    """A picture's height and width, or 1 and a recording's length."""
    if isinstance(value, Clip):
        return 1, len(value.wave)
    return value.shape[:2] if value.ndim == 3 else (1, value.shape[1])


def spread_over(value: Any, cells: np.ndarray) -> np.ndarray:
    """A map on a grid of cells, as one for each pixel or point of `value`."""
    heat = regridded(cells, extent(value))
    return heat if getattr(value, "ndim", 0) == 3 else heat[0]


def faded(value: Any, cover: np.ndarray) -> Any:
    """Towards silence, or each channel's median, wherever `cover` rises from 0 to 1."""
    if isinstance(value, Clip):
        return Clip(value.wave * (1 - cover), value.rate)
    if value.ndim == 2:
        fill = np.ma.median(np.ma.masked_invalid(value), axis=1).filled(0)
        return value + cover * (fill[:, None] - value)
    pixels = value.reshape(-1, value.shape[2])
    fill = np.median(pixels[:: 1 + len(pixels) // _FILL_VALUES], axis=0).astype(np.float32)
    mixed = value + cover[..., None] * (fill - value)
    return (mixed if value.dtype.kind == "f" else mixed.round()).astype(value.dtype)


class Grid:
    """A trial covers two cells each way, so that nothing hides on the border between two trials."""

    def __init__(self, value: Any, most: int) -> None:
        self.value, self.names, (height, width) = value, list[str](), extent(value)
        rows = int(np.clip(round(math.sqrt(most * height / width)), 1, most))
        wanted = zip((rows + 1, most // rows + 1), (height, width), strict=True)
        self.shape = tuple(max(1, min(n, length // _SHORTEST_CELL)) for n, length in wanted)

    def trials(self) -> np.ndarray:
        rows, columns = (np.eye(max(1, n - 1), n) + np.eye(max(1, n - 1), n, 1) for n in self.shape)
        return np.kron(rows, columns).astype(bool)

    def without(self, removed: np.ndarray) -> list[Any]:
        fine = math.ceil(1 / _FADE)
        cover = np.kron(removed.reshape(self.shape), np.ones((fine, fine), np.float32))
        return [faded(self.value, spread_over(self.value, ndimage.uniform_filter(cover, 3)))]

    def heat(self, values: np.ndarray) -> np.ndarray:
        return spread_over(self.value, values.reshape(self.shape))


class Cells:
    """A row's cells, which give way to a few ordinary values in turn; of a sparse row, the filled ones.

    One value would not do: the median may well be on the side of the row's own class.
    """

    def __init__(self, row: Table, schema: Schema, front_end: Any, most: int) -> None:
        numbers: Any = row.numbers
        self.row, self.most, is_sparse = row, most, sparse.issparse(numbers)
        self.columns = np.sort(numbers.indices) if is_sparse else np.arange(schema.width)
        self.names = [schema.columns[c] if schema.columns else str(c) for c in self.columns]
        self.names += schema.categories
        self.numbers = (
            np.zeros((1, schema.width)) if is_sparse else _ordinary_numbers(front_end, schema.width)
        )
        # Levels come commonest first. One that begins with a space is only a hash.
        levels = [[own for own in column if own[:1] != " "] or [""] for column in schema.levels]
        self.levels = levels or [[""]] * len(schema.categories)

    def trials(self) -> np.ndarray:
        return _in_runs(len(self.names), self.most)

    def without(self, removed: np.ndarray) -> list[Table]:
        columns, gone, rows = self.columns[removed[: len(self.columns)]], removed[len(self.columns) :], []
        for way in range(len(_ORDINARY) if removed.any() else 1):
            numbers: Any = self.row.numbers.copy()
            if sparse.issparse(numbers):
                numbers.data[np.isin(numbers.indices, columns)] = 0
            else:
                numbers[0, columns] = self.numbers[way % len(self.numbers), columns]
            levels = np.array([own[way % len(own)] for own in self.levels], object)
            rows.append(Table(numbers, np.where(gone, levels, self.row.categories)))
        return rows

    def heat(self, values: np.ndarray) -> np.ndarray:
        return values


class Words:
    """A text's distinct words, each deleted wherever it stands; then any cells beside the text."""

    def __init__(self, text: str, cells: Cells | None, most: int) -> None:
        self.cells, self.most, self.pieces = cells, most, list(pieces_of(text))
        self.words = list(dict.fromkeys(word for _, word in self.pieces if word))
        self.names = self.words + (cells.names if cells else [])

    def trials(self) -> np.ndarray:
        return _in_runs(len(self.names), self.most)

    def without(self, removed: np.ndarray) -> list[Any]:
        gone = {self.words[i] for i in np.flatnonzero(removed[: len(self.words)])}
        text = "".join(" " if word in gone else piece for piece, word in self.pieces)
        if self.cells is None:
            return [text]
        return [row.records([text])[0] for row in self.cells.without(removed[len(self.words) :])]

    def heat(self, values: np.ndarray) -> np.ndarray:
        return values


def pieces_of(text: str) -> Iterator[tuple[str, str]]:
    """The whole text in pieces, each with the word or sign that it is, or "" for a space."""
    end = 0
    for word in _WORD.finditer(text):
        yield text[end : word.start()], ""
        yield word[0], word[0].casefold()
        end = word.end()
    yield text[end:], ""


def _ordinary_numbers(front_end: Any, width: int) -> np.ndarray:
    """A row for each way to stand in for a cell. For one class, only the centre is surely ordinary."""
    if isinstance(front_end, StandardColumns):
        return front_end.centre[None]
    scale = front_end.columns.numbers
    if not isinstance(scale, DenseNumbers):
        return np.zeros((1, width))
    return scale.centre + np.outer(_ORDINARY, np.nan_to_num(scale.spread, posinf=0))


def _in_runs(n_parts: int, most: int) -> np.ndarray:
    """A trial for each part, or for each run of neighbours if there are too many."""
    n_trials = min(n_parts, most)
    return np.arange(n_parts) * n_trials // max(1, n_parts) == np.arange(n_trials)[:, None]
