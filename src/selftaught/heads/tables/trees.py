"""Oblivious trees: all nodes of a level ask the same question, so a row's answers spell its leaf."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from selftaught.heads.tables.cuts import CellCuts
from selftaught.store import stored


@stored("oblivious-trees")
@dataclass
class Trees:
    """A row scores the sum of its leaves' values."""

    cuts: CellCuts
    splits: np.ndarray  # trees x levels, in `cuts`
    values: np.ndarray  # trees x leaves x classes

    def __post_init__(self) -> None:
        n_trees, depth = self.splits.shape
        if self.values.shape[:-1] != (n_trees, 2**depth) or not np.isfinite(self.values).all():
            raise ValueError("the trees' leaves do not fit their levels")

    @classmethod
    def of(cls, cuts: CellCuts, splits: np.ndarray, values: np.ndarray) -> "Trees":
        """Keeps only the cuts that are used."""
        used, places = np.unique(splits, return_inverse=True)
        return cls(cuts[used], places.reshape(splits.shape), values.astype(np.float32))

    def scores(self, rows: np.ndarray) -> np.ndarray:
        members = leaf_members(self.cuts(np.ascontiguousarray(rows.T)), self.splits)
        return members @ self.values.reshape(members.shape[1], -1)


def leaf_members(answers: np.ndarray, splits: np.ndarray) -> sparse.csr_array:
    """Rows x the leaves of all trees, from the rows' `answers` to each cut."""
    (n_trees, depth), n = splits.shape, answers.shape[1]
    leaves = np.zeros((n_trees, n), np.uint8)
    for level in splits.T:
        leaves += leaves + answers[level]
    places = np.add(leaves.T, np.arange(n_trees, dtype=np.int32) << depth, order="C")
    parts = np.ones(places.size, np.float32), places.ravel(), np.arange(n + 1, dtype=np.int32) * n_trees
    return sparse.csr_array(parts, (n, n_trees << depth))
