"""How much each term counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from selftaught.features.text.terms import N_COLUMNS
from selftaught.store import stored

_RARE = 1 / 300  # terms in fewer documents than this are all equally telling
_FILLER_WEIGHT = 0.55


@stored("term-weights")
@dataclass
class TermWeights:
    """Weights of the listed columns. Any other term is rare, and weighs 1."""

    columns: np.ndarray
    weights: np.ndarray

    @classmethod
    def learn(
        cls, labelled: sparse.csr_array, pool: sparse.csr_array, say: float, fillers: Sequence[int] = ()
    ) -> "TermWeights":
        """Inverse document frequency in both sets, the pool's to the power `say`.

        `fillers` count as common whatever the pool says.
        """
        weights = rarity(pool, 0.1) ** say
        weights[list(fillers)] = weights[list(fillers)].clip(max=_FILLER_WEIGHT)
        weights *= rarity(labelled, 0, base=1) ** 0.5
        columns = np.flatnonzero(weights < 0.98).astype(np.int32)
        return cls(columns, weights[columns])

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Rows of length 1, holding each term's count times its weight."""
        return unit_rows(scaled_columns(counts, self._every_weight))

    @cached_property
    def _every_weight(self) -> np.ndarray:
        weights = np.ones(N_COLUMNS, np.float32)
        weights[self.columns] = self.weights
        return weights


def rarity(counts: sparse.csr_array, floor: float, base: float = 0) -> np.ndarray:
    """Each column's inverse document frequency, as a share of that of a term never seen."""
    n = counts.shape[0]
    by_frequency = base + np.log((n + 1) / (np.arange(n + 1) + 1 + _RARE * n) + floor)
    return (by_frequency / by_frequency[0]).astype(np.float32)[document_frequency(counts)]


def document_frequency(counts: sparse.csr_array) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def scaled_columns(rows: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_entries(rows, rows.data * factors[rows.indices])


def unit_rows(rows: sparse.csr_array, power: float = 1) -> sparse.csr_array:
    lengths = np.sqrt(with_entries(rows, rows.data**2).sum(axis=1)).clip(1e-12)
    return with_entries(rows, rows.data / np.repeat(lengths**power, np.diff(rows.indptr)))


def with_entries(rows: sparse.csr_array, entries: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((entries.astype(np.float32, copy=False), rows.indices, rows.indptr), rows.shape)
