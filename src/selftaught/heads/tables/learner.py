"""Fits the ridge, trees and a discriminant, and weighs them on rows that each has not trained on."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy.special import softmax

from selftaught.features.cells import Cells
from selftaught.features.examples import random_rows
from selftaught.features.front_end import Blocks
from selftaught.heads.protocol import Fit, Learner, TrainingSet
from selftaught.heads.tables.blend import Blend
from selftaught.heads.tables.boosting import Booster
from selftaught.heads.tables.cuts import CellCuts
from selftaught.heads.tables.discriminant import Discriminant, Moments
from selftaught.heads.tables.stacking import blend_weights
from selftaught.heads.tables.trees import Trees
from selftaught.learning.block_kernels import LinearMap
from selftaught.learning.folds import N_FOLDS, Split, balanced_subset, fold_numbers, trainable_splits

_RIDGE_PRIOR, _TREES_PRIOR, _DISCRIMINANT_PRIOR = 7, 5, 2  # of the blend's weights
_FEWEST_ROWS = 12  # fewer can neither grow a tree nor judge one
_ENOUGH_HELD_OUT = 300  # rows to weigh the heads on; with many labels, one fold gives that
_MOST_ROWS, _MOST_CELLS = 100_000, 1 << 24  # that the trees and the discriminant learn from
_MOST_POOL = 2000  # the ridge's cost grows with the cube of this, and a refit should be quick
_MOST_TREE_CLASSES = 32  # a tree has too few leaves for more
_MOST_DISCRIMINANT_CELLS = (512, 2048)  # in a blend, and alone; its cost grows with the cube of this
# With this many classes of so few labels each, the ridge's classes mask one another, and it is left out.
_MANY_CLASSES, _FEW_LABELS = 200, 10
_PSEUDO_SLOPE = 20  # from the ridge's scores of the pool to logits


def table_learner(data: TrainingSet, cells: Cells, ridge: Callable[[TrainingSet], Learner]) -> Learner:
    """Chooses the models that suit this table. `ridge` makes the learner that other kinds use alone."""
    (n, n_classes), width = data.targets.shape, len(cells.columns)
    masked = n_classes >= _MANY_CLASSES and n <= _FEW_LABELS * n_classes
    with_discriminant = not data.multilabel and width <= _MOST_DISCRIMINANT_CELLS[masked]
    if not width or not (with_discriminant or n_classes <= _MOST_TREE_CLASSES):
        return ridge(data)
    pool = data.pool[random_rows(len(data.pool), _MOST_POOL, np.random.default_rng(data.seed))]
    return TableLearner(replace(data, pool=pool), cells, None if masked else ridge, with_discriminant)


class TableLearner:
    def __init__(
        self,
        data: TrainingSet,
        cells: Cells,
        ridge: Callable[[TrainingSet], Learner] | None,
        with_discriminant: bool,
    ) -> None:
        self.data, self.cells, self.with_discriminant = data, cells, with_discriminant
        self.features, in_memory = cells(data.features.blocks), np.flatnonzero(data.in_memory)
        most = min(_MOST_ROWS, _MOST_CELLS // len(cells.columns))
        kept = np.union1d(in_memory, balanced_subset(data.targets, most, data.seed))
        self.places = np.full(len(data.rows), -1)  # of the labelled samples in `rows`
        self.places[kept] = np.arange(len(kept))
        self.rows, self.targets = np.zeros((len(kept), len(cells.columns)), np.float32), data.targets[kept]
        self.rows[self.places[in_memory]] = cell_rows = self.features[data.rows[in_memory, 0]]
        self.n_filled = len(in_memory)  # of `rows`
        self.ridge = ridge and ridge(replace(data, stream=self._stream))
        if self.n_filled < len(kept):
            for samples, rows in data.stream(cells):
                self._keep(samples, rows)
        self.booster = None
        with_trees = data.targets.shape[1] <= _MOST_TREE_CLASSES
        if with_trees and len(cuts := CellCuts.learn(cell_rows, cells.gap_flags)):
            self.booster = Booster(cuts, cells.columns[cuts.cells], self.rows, self.targets, data.multilabel)

    def fit(self, train: np.ndarray) -> Fit:
        trained = self.places[train][self.places[train] >= 0]
        if self.ridge is None:
            alone = Blend(self.cells, None, [self._solved(self._moments(trained))], np.ones(1))
            return Fit(lambda rows: alone.beside(None, self.features[rows]), lambda: alone)
        ridge, in_memory = self.ridge.fit(train), self.places[train[self.data.in_memory[train]]]
        splits = self._inner_splits(trained, in_memory) if len(trained) >= _FEWEST_ROWS else []
        others: list[tuple[Trees | Discriminant, np.ndarray, int]] = []
        if splits and self.booster:
            others.append((*self.booster.fit(splits, self.data.seed), _TREES_PRIOR))
        if splits and self.with_discriminant:
            others.append((*self._discriminant(trained, splits, ridge), _DISCRIMINANT_PRIOR))
        if not others or not ridge.left_out:
            return ridge
        heads, held, priors = zip(*others, strict=True)
        tested = np.concatenate([test for _, test in splits])
        left_out = ridge.left_out(np.flatnonzero(self.places >= 0)[tested]).astype(np.float32)
        held_out, prior = np.array([left_out, *held]), np.array([_RIDGE_PRIOR, *priors])
        weights = blend_weights(held_out, self.targets[tested], prior, self.data.multilabel)
        blend = Blend(self.cells, None, list(heads), weights[1:])
        return ridge._replace(
            scores=lambda rows: blend.beside(ridge.scores(rows), self.features[rows]),
            head=lambda: replace(blend, ridge=cast(LinearMap, ridge.head())),
            left_out=None,
        )

    def _inner_splits(self, trained: np.ndarray, in_memory: np.ndarray) -> list[Split]:
        """Splits to weigh the models on. They test only rows in memory, which the ridge can leave out."""
        targets, groups = self.targets[in_memory], np.arange(len(in_memory))
        splits = trainable_splits(targets, groups, fold_numbers(targets, groups, N_FOLDS, self.data.seed))
        splits = splits[: -(-_ENOUGH_HELD_OUT * N_FOLDS // len(in_memory))]
        tests = [in_memory[test[:: max(1, len(test) // _ENOUGH_HELD_OUT)]] for _, test in splits]
        return [Split(np.setdiff1d(trained, test), test) for test in tests]

    def _discriminant(
        self, trained: np.ndarray, splits: list[Split], ridge: Fit
    ) -> tuple[Discriminant, np.ndarray]:
        """Fits the discriminant, and scores the splits' test rows. It uses a pool that the ridge trusts."""
        moments = labelled = self._moments(trained)
        if ridge.pool_trust:
            pool = self.features[self.data.pool]
            logits = _PSEUDO_SLOPE * ridge.scores(self.data.pool)[:, : self.targets.shape[1]]
            moments = labelled + Moments.of(pool, ridge.pool_trust * softmax(logits, axis=1))
            logits = self._solved(moments).logits(pool)
            moments = labelled + Moments.of(pool, ridge.pool_trust * softmax(logits, axis=1))
        held = [self._solved(moments - self._moments(test)).scores(self.rows[test]) for _, test in splits]
        return self._solved(moments), np.concatenate(held)

    def _moments(self, rows: np.ndarray) -> Moments:
        return Moments.of(self.rows[rows], self.targets[rows])

    def _solved(self, moments: Moments) -> Discriminant:
        return moments.discriminant(self.cells.columns)

    def _stream(self, project: Callable[[Blocks], Any]) -> Iterator[tuple[np.ndarray, Any]]:
        """The ridge's stream, whose cells are kept in passing so that no row is encoded twice."""
        for samples, (rows, result) in self.data.stream(lambda blocks: (self.cells(blocks), project(blocks))):
            self._keep(samples, rows)
            yield samples, result

    def _keep(self, samples: np.ndarray, rows: np.ndarray) -> None:
        kept = self.places[samples] >= 0
        self.rows[self.places[samples[kept]]] = rows[kept]
        self.n_filled += kept.sum()
