"""The front end for tables, and how it is learned."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from selftaught.data import Samples, Table
from selftaught.execution import single_threaded_blas
from selftaught.features.examples import random_rows
from selftaught.features.front_end import FeatureBlock, FrontEnd, Matrix, Options
from selftaught.features.landmarks import Landmarks
from selftaught.features.scaling import Thermometer
from selftaught.features.tables.columns import Categories, DenseNumbers, SparseNumbers
from selftaught.store import stored

_MOST_ROWS, _MOST_CELLS, _CELLS_AT_ONCE = 20_000, 1 << 23, 1 << 20
_MOST_LANDMARKS, _POOL_LANDMARKS = 1024, 384


@stored("table-columns")
@dataclass
class Columns:
    numbers: DenseNumbers | SparseNumbers
    ranges: tuple[Thermometer, Thermometer] | None  # within and beyond the labelled values
    categories: Categories

    def __call__(self, table: Table) -> list[Matrix]:
        """What the landmarks compare, and then the linear channels.

        The excess beyond the labelled values marks other classes in a pool. It stays out of the
        distances, where one wild cell would put a row far from every landmark.
        """
        numbers, indicators = self.numbers(table.numbers), self.categories(table.categories)
        if self.ranges is None:
            return [sparse.hstack([numbers, sparse.csr_array(indicators)], format="csr")] * 2
        within, beyond = (ranges(numbers) for ranges in self.ranges)
        compared = np.hstack([within, indicators])
        return [compared, np.hstack([compared, beyond]), numbers.clip(-4, 4)]


@stored("table-front-end")
@dataclass
class TableFrontEnd(FrontEnd):
    columns: Columns
    landmarks: Landmarks

    @property
    def feature_blocks(self) -> list[FeatureBlock]:
        if self.columns.ranges is None:
            return [FeatureBlock("neighbours", local=True), FeatureBlock("columns", 0.6)]
        return [
            FeatureBlock("neighbours", local=True),
            FeatureBlock("columns", 0.2),
            FeatureBlock("trends", 0.1),
        ]

    @property
    def batch_size(self) -> int:
        return int(np.clip(_CELLS_AT_ONCE // max(self.landmarks.points.shape), 128, 4096))

    @property
    def whitening_strength(self) -> float:
        return 25  # with few columns, neighbours differ in every direction, those of the classes too

    def encode(self, values: Table, augmentation: int = 0) -> list[Matrix]:
        compared, *linear = self.columns(values)
        return [self.landmarks(compared), *linear]

    def folded(self, weights: list[np.ndarray]) -> tuple[FrontEnd, list[np.ndarray]]:
        """Mixing the landmarks is most of the work, and a linear head can do it once for all rows."""
        landmarks = replace(self.landmarks, mixing=self.landmarks.mixing.astype(np.float64) @ weights[0])
        return replace(self, landmarks=landmarks), [np.eye(weights[0].shape[1]), *weights[1:]]


def learn(labelled: Samples, pool: Samples | None, options: Options) -> TableFrontEnd:
    """Ranges and categories from the labelled rows. The pool adds landmarks where those are few."""
    rng = np.random.default_rng(options.seed)
    most = int(np.clip(_MOST_CELLS // max(1, labelled.schema.width), _MOST_LANDMARKS, _MOST_ROWS))
    table = _random_table(labelled, most, rng)
    columns = _learn_columns(table)
    chosen = table[random_rows(len(table), _MOST_LANDMARKS, rng)]
    own = columns(chosen)[0]
    with single_threaded_blas():
        width = Landmarks.usual_width(own) / 1.5
        if pool is not None and len(pool) and len(chosen) < _POOL_LANDMARKS:
            own = columns(Table.stacked([chosen, _random_table(pool, _POOL_LANDMARKS - len(chosen), rng)]))[0]
        return TableFrontEnd(columns, Landmarks.learn(own, width))


def _learn_columns(table: Table) -> Columns:
    categories, (n, width) = Categories.learn(table.categories), table.numbers.shape
    if width > 200 and (table.numbers != 0).sum() < 0.1 * n * width:
        return Columns(SparseNumbers.learn(table.numbers), None, categories)
    numbers = DenseNumbers.learn(table.numbers)
    scaled, n_ranges = numbers(table.numbers), int(np.clip(2048 // max(1, width), 1, 8))
    ranges = Thermometer.learn(scaled, n_ranges), Thermometer.outside(scaled, 2, 5 * n_ranges**0.5)
    return Columns(numbers, ranges, categories)


def _random_table(samples: Samples, most: int, rng: np.random.Generator) -> Table:
    return samples[random_rows(len(samples), most, rng)].decode()[0]
