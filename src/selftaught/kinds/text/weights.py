"""TF-IDF over a vocabulary that lists no term of a single text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from selftaught.features.sparse_rows import (
    divided_rows,
    scaled_columns,
    squared_lengths,
    unit_rows,
    with_entries,
)
from selftaught.kinds.text.terms import FIRST_NGRAM, N_COLUMNS
from selftaught.store import stored

_RARE = 1 / 300  # terms in fewer documents than this all get the same weight
_STOP_WORD_WEIGHT = 0.55  # at most; a few labelled texts cannot show that these words are common
POOL_IDF_FLOOR = 0.1  # keeps a term that is in every pool text from vanishing


@stored("term-weights")
@dataclass
class TermWeights:
    """The vocabulary's `columns` and their weights. Any other term is rare, and weighs 1.

    With `n_buckets`, a rare word is hashed into one of the first so many columns, with a sign. A rare n-gram
    only adds to its row's length: n-grams overlap, so even hashed ones could be chained back into text.
    """

    columns: np.ndarray
    weights: np.ndarray
    n_buckets: int = 0

    @classmethod
    def learn(
        cls,
        labelled: sparse.csr_array,
        n_buckets: int,
        stop_words: Sequence[int] = (),
        pool: "PoolTerms | None" = None,
    ) -> "TermWeights":
        """The root of the IDF among the distinct `labelled` texts, times the pool's factor."""
        frequency = document_frequency(labelled)
        listed = frequency >= 2
        weights = np.ones(N_COLUMNS, np.float32)
        if pool is not None:
            listed, weights = frequency + pool.frequency >= 2, pool.factors
        listed[list(stop_words)], listed[:n_buckets] = True, False
        columns = np.flatnonzero(listed).astype(np.int32)
        weights = weights[columns].clip(max=np.where(np.isin(columns, stop_words), _STOP_WORD_WEIGHT, 1))
        weights *= idf(frequency[columns], labelled.shape[0], base=1) ** 0.5
        return cls(columns, weights.astype(np.float32), n_buckets).without_single_ngrams(labelled)

    def without_single_ngrams(self, labelled: sparse.csr_array) -> "TermWeights":
        """Drops the n-grams of just one `labelled` text, which the head's weights would spell out."""
        kept = (self.columns < FIRST_NGRAM) | (document_frequency(labelled)[self.columns] != 1)
        return (
            replace(self, columns=self.columns[kept], weights=self.weights[kept]) if self.n_buckets else self
        )

    def weigh(self, counts: sparse.csr_array, left_out: np.ndarray | float = 0) -> sparse.csr_array:
        """Rows of length 1, were it not for the rare n-grams and an earlier squared length `left_out`."""
        rows = scaled_columns(counts, self._every_weight)
        if not self.n_buckets:
            return unit_rows(rows)
        rare = ~self._listed[rows.indices]
        dropped, folded = rare & (rows.indices >= FIRST_NGRAM), rare & (rows.indices < FIRST_NGRAM)
        left_out = left_out + squared_lengths(with_entries(rows, rows.data * dropped))
        rows = with_entries(rows, rows.data * ~dropped).copy()
        rows.data[folded & (rows.indices >= FIRST_NGRAM // 2)] *= -1
        rows.indices[folded] %= self.n_buckets
        rows = sparse.csr_array((rows.data, rows.indices, rows.indptr), rows.shape)
        rows.eliminate_zeros()
        rows.sum_duplicates()
        return divided_rows(rows, np.sqrt(left_out + squared_lengths(rows)))

    def unweigh(self, rows: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
        """The inverse of `weigh`: counts, up to a factor per row, and what was left out."""
        counts = with_entries(rows, rows.data / self._every_weight[rows.indices])
        return counts, (1 - squared_lengths(rows)).clip(0)

    @cached_property
    def _every_weight(self) -> np.ndarray:
        weights = np.ones(N_COLUMNS, np.float32)
        weights[self.columns] = self.weights
        return weights

    @cached_property
    def _listed(self) -> np.ndarray:
        listed = np.zeros(N_COLUMNS, bool)
        listed[self.columns] = True
        return listed


@dataclass
class PoolTerms:
    """For each column, how many of the pool's texts hold it, and the pool's factor on its weight."""

    frequency: np.ndarray
    factors: np.ndarray


def idf(frequency: np.ndarray, n_documents: int, floor: float = 0, base: float = 0) -> np.ndarray:
    """The smoothed inverse document frequency, as a share of that of a term never seen."""
    n = n_documents
    by_frequency = base + np.log((n + 1) / (np.arange(n + 1) + 1 + _RARE * n) + floor)
    return (by_frequency / by_frequency[0]).astype(np.float32)[frequency]


def document_frequency(counts: sparse.csr_array) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])
