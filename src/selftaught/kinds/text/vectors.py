"""Word vectors by latent semantic analysis: a truncated SVD of the passages' TF-IDF."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from selftaught.features.scaling import unit_dense_rows
from selftaught.features.sparse_rows import scaled_columns, unit_rows, with_entries
from selftaught.kinds.text.terms import N_COLUMNS
from selftaught.kinds.text.weights import POOL_IDF_FLOOR, document_frequency, idf
from selftaught.store import stored

_MOST_WORDS, _MOST_DIMENSIONS = 16_000, 320  # 10 MB in a model file
_FEWEST_WORDS = 8  # and passages; fewer hold no topics
_SUBSPACE_ITERATIONS = 3  # the leading axes matter most, and settle first
_FREQUENCY_PRIOR, _FREQUENCY_POWER = 3, 0.25  # frequent words are damped, or they would fill the leading axes


@stored("word-vectors")
@dataclass
class WordVectors:
    """A vector for each listed column: its direction is the word's topic, its length how topical it is.

    A column below `n_buckets` stands for every unlisted word that folds into it.
    """

    columns: np.ndarray
    vectors: np.ndarray
    n_buckets: int = 0

    @classmethod
    def learn(
        cls, counts: sparse.csr_array, shared: np.ndarray, n_buckets: int, seed: int
    ) -> "WordVectors | None":
        """Learns from a row of counts per passage. Gives None if too few words recur.

        Only the `shared` columns may be listed. A word that recurs within one long text takes a bucket.
        """
        frequency = document_frequency(counts)
        private = ((frequency >= 2) & ~shared)[counts.indices]
        if n_buckets and private.any():
            places = np.where(private, counts.indices % n_buckets, counts.indices)
            counts = sparse.csr_array((counts.data, places, counts.indptr), counts.shape, copy=True)
            counts.sum_duplicates()
            frequency = document_frequency(counts)
        recurring = np.flatnonzero(frequency >= 2)
        columns = np.sort(recurring[np.argsort(-frequency[recurring], kind="stable")[:_MOST_WORDS]])
        if min(len(columns), counts.shape[0]) < _FEWEST_WORDS:
            return None
        frequency, counts = frequency[columns], counts[:, columns]
        weights = idf(frequency, counts.shape[0], POOL_IDF_FLOOR)
        documents = scaled_columns(counts, weights)
        balanced = unit_rows(
            scaled_columns(documents, (frequency + _FREQUENCY_PRIOR) ** -_FREQUENCY_POWER), power=0.5
        )
        # The first axis only follows frequency.
        directions = unit_dense_rows(_loadings(balanced, seed)[:, 1:])
        directions -= np.average(directions, axis=0, weights=frequency * weights).astype(np.float32)
        lengths = weights * _topicality(counts, unit_dense_rows(documents @ directions))
        return cls(columns.astype(np.int32), (directions * lengths[:, None]).astype(np.float16), n_buckets)

    def embed(self, counts: sparse.csr_array) -> np.ndarray:
        """Each text's summed word vectors, at length 1."""
        return unit_dense_rows(self._known(counts) @ self._vectors)

    def coherence(self, counts: sparse.csr_array) -> float:
        """How much closer two different words are within one of these texts than across two of them.

        It needs no labels, and is near 0 when the pool's topics are unrelated to the texts.
        """
        known, lengths = self._known(counts), np.linalg.norm(self._vectors, axis=1)
        # A word without a vector is given the usual length, so gaps in the pool's vocabulary count.
        unknown = counts.sum(axis=1) - known.sum(axis=1)
        totals = known @ lengths + unknown * np.median(lengths)
        usable = np.diff(counts.indptr) >= 2
        if usable.sum() < 2:
            return 0.0
        shares = sparse.csr_array(sparse.diags_array(1 / totals[usable].clip(1e-12)) @ known[usable])
        means, parts = shares @ self._vectors, scaled_columns(shares, lengths)
        same_word = with_entries(parts, parts.data**2).sum()
        within, n = (means**2).sum() - same_word, len(means)
        across = (means.sum(axis=0) ** 2).sum() - (parts.sum(axis=0) ** 2).sum() - within
        return float(within / n - across / (n * (n - 1)))

    def topics(self, counts: sparse.csr_array, n_topics: int, n_words: int) -> list[np.ndarray]:
        """Columns of the most characteristic words at the heavier end of each leading axis."""
        frequency = document_frequency(self._known(counts))
        scores = self._vectors[:, :n_topics].T * np.log(frequency.clip(1) / 2).clip(0)
        scores *= np.sign((scores**3).sum(axis=1, keepdims=True))
        return [self.columns[np.argsort(-axis)[: min(n_words, (axis > 0).sum())]] for axis in scores]

    def _known(self, counts: sparse.csr_array) -> sparse.csr_array:
        """The counts of the words that have a vector, with a column per vector."""
        places = self._places[counts.indices]
        known = places >= 0
        starts = np.r_[0, known.cumsum()][counts.indptr]
        return sparse.csr_array(
            (counts.data[known], places[known], starts), (counts.shape[0], len(self.columns))
        )

    @cached_property
    def _places(self) -> np.ndarray:
        """Each column's row in `vectors`, or -1."""
        places = np.full(N_COLUMNS, -1, np.int32)
        places[self.columns] = np.arange(len(self.columns))
        if (self.columns < self.n_buckets).any():
            return np.where(places < 0, np.resize(places[: self.n_buckets], N_COLUMNS), places)
        return places

    @cached_property
    def _vectors(self) -> np.ndarray:
        return self.vectors.astype(np.float32)


def _loadings(documents: sparse.csr_array, seed: int) -> np.ndarray:
    """Right singular vectors times their singular values, a row per word, by subspace iteration."""
    rank = min(_MOST_DIMENSIONS, *documents.shape)
    loadings = np.random.default_rng(seed).standard_normal((documents.shape[1], rank), np.float32)
    for _ in range(_SUBSPACE_ITERATIONS):
        basis = documents @ loadings
        variances, axes = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        gains = (variances > 1e-6 * variances[-1]) / np.sqrt(variances.clip(1e-30))
        loadings = documents.T @ (basis @ (axes * gains).astype(np.float32))
    return loadings @ np.linalg.eigh(loadings.T @ loadings)[1][:, ::-1]


def _topicality(counts: sparse.csr_array, embedded: np.ndarray) -> np.ndarray:
    """How far from the average document lie, on average, those that hold each word."""
    presence = unit_rows(with_entries(counts, np.ones_like(counts.data)))
    return np.linalg.norm(presence.T @ (embedded - embedded.mean(axis=0)), axis=1) / presence.sum(axis=0)
