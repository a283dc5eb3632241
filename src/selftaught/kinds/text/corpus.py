"""The bounded sample of texts that a front end learns from."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np
from scipy import sparse

from selftaught.data import Samples
from selftaught.execution import row_blocks
from selftaught.features.examples import random_rows

_MOST_TEXTS, _MOST_CHARACTERS = 30_000, 16_000_000  # bound the time and memory of learning
_PASSAGE = 4000  # characters; a longer text drifts between topics
_PASSAGES_AT_ONCE = 1024


class Corpus(NamedTuple):
    """Distinct passages in random order, and the number of the text that each is from."""

    passages: list[str]
    owners: np.ndarray

    @classmethod
    def draw(cls, samples: Samples, rng: np.random.Generator, known: Container[str] = ()) -> "Corpus":
        """Passages that are `known` already are left out."""
        rows = random_rows(len(samples), _MOST_TEXTS, rng)
        allowance = max(1, _MOST_CHARACTERS // _PASSAGE // max(1, len(rows)))
        found: dict[str, int] = {}
        for block in row_blocks(len(rows), max(1, _PASSAGES_AT_ONCE // allowance)):
            for owner, text in enumerate(samples[rows[block]].decode()[0], block.start):
                for part in random_rows(max(1, len(text) // _PASSAGE), allowance, rng).tolist():
                    found.setdefault(text[part * _PASSAGE : (part + 1) * _PASSAGE], owner)
        passages = [passage for passage in found if passage not in known]
        passages = [passages[i] for i in rng.permutation(len(passages))]
        passages = passages[: np.searchsorted(np.cumsum(list(map(len, passages))), _MOST_CHARACTERS)]
        return cls(passages, np.array([found[passage] for passage in passages], int))

    def by_text(self, counts: sparse.csr_array) -> sparse.csr_array:
        """A row per text, from the `counts` of the first passages."""
        n = counts.shape[0]
        texts, places = np.unique(self.owners[:n], return_inverse=True)
        if len(texts) == n:
            return counts
        return sparse.csr_array((np.ones(n, np.float32), (places, np.arange(n)))) @ counts
