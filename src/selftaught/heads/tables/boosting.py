"""Gradient boosting on the squared loss, with each split drawn from its posterior.

With few labels many splits fit equally well, and the draws average over them like a random forest. With
many, the best split is all but certain, as in ordinary boosting.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from selftaught.features.examples import random_rows
from selftaught.heads.tables.cuts import CellCuts
from selftaught.heads.tables.trees import Trees, leaf_members
from selftaught.kinds.tables.synthetic import GROUP_SIZE
from selftaught.learning.folds import Split
from selftaught.learning.ridge import balanced_weights

_TREES, _ROWS_PER_TREE = (60, 240), 40  # over all splits of the labels
_FEWEST_ROUNDS, _ROWS_PER_ROUND = 2, 20  # trees beyond the rounds grow side by side, and are averaged
_DEPTHS, _LEAST_MEAN_LEAF = (4, 6), 6
_CANDIDATES = 256  # cuts per round
_SEARCHED_TARGETS = 10_000  # rows times classes on which a round chooses its splits; its leaves use all rows
_PRIOR_ROWS = 1.0  # a node is drawn towards its parent as by this many rows


class _Plan(NamedTuple):
    n_rounds: int
    side_by_side: int
    depth: int
    step: float

    @classmethod
    def of(cls, n_rows: int, n_splits: int) -> "_Plan":
        n_trees = int(np.clip(n_rows // _ROWS_PER_TREE, *_TREES)) // n_splits
        n_rounds = int(np.clip(n_rows // _ROWS_PER_ROUND, _FEWEST_ROUNDS, n_trees))
        depth = int(np.clip(np.log2(n_rows / _LEAST_MEAN_LEAF), *_DEPTHS))
        return cls(n_rounds, n_trees // n_rounds, depth, 1 / n_rounds**0.5)


class Booster:
    """Holds the labelled rows' answers to all cuts. `columns` gives the table's column behind each cut."""

    def __init__(
        self, cuts: CellCuts, columns: np.ndarray, rows: np.ndarray, targets: np.ndarray, multilabel: bool
    ) -> None:
        self.cuts, self.targets, self.multilabel = cuts, targets, multilabel
        self.by_cell, self.columns = np.ascontiguousarray(rows.T), columns
        self.log_prior = -np.log(np.bincount(columns)[columns])  # all columns are equally likely
        self.freedom = max(1, targets.shape[1] - (not multilabel))

    def fit(self, splits: list[Split], seed: int) -> tuple[Trees, np.ndarray]:
        """The mean of the trees of each split's training rows, and the scores of the test rows."""
        rng, plan = np.random.default_rng(seed), _Plan.of(sum(map(len, splits[0])), len(splits))
        grown = [self._boost(train, plan, rng) for train, _ in splits]
        held = [
            Trees.of(self.cuts, *trees).scores(self.by_cell[:, test].T)
            for trees, (_, test) in zip(grown, splits, strict=True)
        ]
        levels, values = map(np.concatenate, zip(*grown, strict=True))
        return Trees.of(self.cuts, levels, values / len(splits)), np.concatenate(held)

    def _boost(
        self, train: np.ndarray, plan: _Plan, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The trees' splits and values."""
        by_cell, targets = self.by_cell.take(train, axis=1), self.targets[train]
        weights = balanced_weights(targets, self.multilabel).astype(np.float32)
        mean = weights @ targets / len(train)
        residuals = (targets - mean).astype(np.float32)
        most = _SEARCHED_TARGETS // len(mean)
        promise, uses, grown = None, np.ones(self.columns.max() + 1), []
        for _ in range(plan.n_rounds):
            variance = self._variance(residuals, weights) + 1e-9
            moments, some = _moments(residuals, weights), random_rows(len(train), most, rng)
            searched = by_cell.take(some, axis=1)
            if promise is None:
                promise = self._promise(searched, moments[some], variance)
            # A column that serves only beside another shows no promise alone, so each use counts too.
            odds = promise + np.log(uses)[self.columns] + rng.gumbel(size=len(promise))
            candidates = np.argsort(-odds)[:_CANDIDATES]
            splits = self._draw(candidates, searched, moments[some], variance, plan, rng)
            np.add.at(uses, self.columns[splits], 1 / len(splits))
            answers = self.cuts[splits.ravel()](by_cell)
            members = leaf_members(answers, np.arange(splits.size).reshape(splits.shape))
            sums = members.T @ np.column_stack([moments, np.ones(len(train), np.float32)])
            values = self._values(sums.reshape(len(splits), 2**plan.depth, -1))
            values *= plan.step / len(splits)
            residuals -= members @ values.reshape(members.shape[1], -1)
            grown.append((splits, values))
        splits, values = map(np.concatenate, zip(*grown, strict=True))
        return splits, values + mean / len(values)

    def _variance(self, residuals: np.ndarray, weights: np.ndarray) -> float:
        return float(np.einsum("i,ij,ij->", weights, residuals, residuals)) / len(weights) / self.freedom

    def _promise(self, by_cell: np.ndarray, moments: np.ndarray, variance: float) -> np.ndarray:
        """Each cut's log odds of being a candidate, which grow with what it gains alone."""
        if len(self.cuts) <= _CANDIDATES:
            return self.log_prior
        above = moments.T @ self.cuts(by_cell).T.astype(np.float32)
        gains = self._gains(above, moments.sum(axis=0)[:, None], variance)
        return self.log_prior + np.log(gains + gains.mean() + 1e-9)

    def _draw(
        self,
        candidates: np.ndarray,
        by_cell: np.ndarray,
        moments: np.ndarray,
        variance: float,
        plan: _Plan,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """The cuts of one round, as trees x levels."""
        n, n_trees = len(moments), plan.side_by_side
        answers = np.ones((n, len(candidates) + 1), np.float32)  # the last one gives the nodes' totals
        answers[:, :-1] = self.cuts[candidates](by_cell).T.copy()  # a strided cast is ten times as slow
        nodes, splits = np.tile(np.arange(n_trees), (n, 1)), []
        sums = np.tile(moments.T @ answers, (n_trees, 1, 1, 1))  # trees x nodes x moments x cuts
        for level in range(plan.depth):
            gains = self._gains(sums[..., :-1], sums[..., -1:], variance).sum(axis=1)
            odds = gains + self.log_prior[candidates] + rng.gumbel(size=gains.shape)
            chosen = odds.argmax(axis=1)
            splits.append(candidates[chosen])
            if level + 1 < plan.depth:
                is_above = answers[:, chosen] > 0
                sums, nodes = _split_sums(sums, nodes, is_above, moments, answers), 2 * nodes + is_above
        return np.column_stack(splits)

    def _gains(self, above: np.ndarray, total: np.ndarray, variance: float) -> np.ndarray:
        """The log likelihood that a split adds. The last axis but one holds the moments."""
        mean = total[..., :-1, :] / (np.abs(total[..., -1:, :]) + 1e-3)  # an empty node holds rounding
        excess, weight = above[..., :-1, :] - above[..., -1:, :] * mean, above[..., -1, :]
        shares = 1 / (weight + _PRIOR_ROWS) + 1 / (total[..., -1, :] - weight + _PRIOR_ROWS)
        return np.einsum("...ij,...ij->...j", excess, excess) * shares / (2 * variance)

    def _values(self, sums: np.ndarray) -> np.ndarray:
        """Trees x leaves x classes, from the leaves' moments and sizes, by hierarchical shrinkage."""
        n_trees, n_leaves, width = sums.shape
        values = np.zeros((n_trees, 1, width - 2), np.float32)
        while (n_nodes := values.shape[1]) < n_leaves:
            sides = sums.reshape(n_trees, n_nodes, 2, -1, width).sum(axis=3)
            totals, weights, counts = sides[..., :-2], sides[..., -2:-1], sides[..., -1:]
            steps = (totals - weights * values[:, :, None]) / (weights + _PRIOR_ROWS)
            # A node of very few rows keeps its parent's value, so that no leaf describes one row.
            steps *= counts >= GROUP_SIZE
            values = (values[:, :, None] + steps).reshape(n_trees, 2 * n_nodes, -1)
        return values


def _split_sums(
    sums: np.ndarray, nodes: np.ndarray, is_above: np.ndarray, moments: np.ndarray, answers: np.ndarray
) -> np.ndarray:
    """The sums of each node's two children. Only a tree's rarer side is summed; the other is what is left."""
    n_trees, _, width, n_cuts = sums.shape
    rare_side = 2 * is_above.sum(axis=0) < len(is_above)
    rows, trees = np.nonzero(is_rare := is_above == rare_side)
    places = (nodes[rows, trees][:, None] * width + np.arange(width)).ravel()
    starts = np.r_[0, is_rare.sum(axis=1).cumsum()] * width
    by_node = sparse.csc_array((moments[rows].ravel(), places, starts), (sums.size // n_cuts, len(moments)))
    rare = (by_node @ answers).reshape(sums.shape)
    above = np.where(rare_side[:, None, None, None], rare, sums - rare)
    return np.stack([sums - above, above], axis=2).reshape(n_trees, -1, width, n_cuts)


def _moments(residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What a node sums over its rows: the weighted residuals, and then the weight."""
    return np.column_stack([residuals * weights[:, None], weights])
