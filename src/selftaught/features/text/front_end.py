"""The front end for text, and how it is learned."""

import string
from dataclasses import dataclass

import numpy as np

from selftaught.data import Samples
from selftaught.execution import row_blocks, single_threaded_blas
from selftaught.features.examples import random_rows
from selftaught.features.front_end import FeatureBlock, FrontEnd, Matrix, Options
from selftaught.features.text.terms import column_of, commonest_words, count_runs, count_words
from selftaught.features.text.vectors import WordVectors
from selftaught.features.text.weights import TermWeights
from selftaught.store import stored

_MOST_TEXTS, _MOST_CHARACTERS, _PASSAGE = 30_000, 16_000_000, 4000
_TEXTS_FOR_SPELLING = 2000
_ENOUGH_TO_TEACH = 300  # labelled texts that can stand in for a pool
_LABELS_THAT_REPLACE_POOL = (50, 150)  # in the term weights: from not at all to wholly
_UNTESTED_WEIGHT, _UNRELATED_WEIGHT = 0.2, 0.06


@stored("text-front-end")
@dataclass
class TextFrontEnd(FrontEnd):
    words: TermWeights
    spelling: TermWeights
    vectors: WordVectors | None
    vector_weight: float
    topics: list[list[str]]

    @property
    def feature_blocks(self) -> list[FeatureBlock]:
        channels = [FeatureBlock("words"), FeatureBlock("spelling", 0.5)]
        return [*channels, FeatureBlock("topics", self.vector_weight)] if self.vectors else channels

    @property
    def batch_size(self) -> int:
        return 256

    @property
    def whitening_strength(self) -> float:
        return 0  # it would mostly weaken the topics, which are the pool's lesson already

    def encode(self, values: list[str], augmentation: int = 0) -> list[Matrix]:
        counts = count_words(values)
        channels: list[Matrix] = [self.words.weigh(counts), self.spelling.weigh(count_runs(values))]
        return [*channels, self.vectors.embed(counts)] if self.vectors else channels

    def patterns(self, n: int) -> list[list[str]]:
        """The words of the leading topics."""
        return self.topics[:n]


def learn(labelled: Samples, pool: Samples | None, options: Options) -> TextFrontEnd:
    """Term weights and word vectors. The pool shapes them only as far as it fits the task."""
    rng = np.random.default_rng(options.seed)
    own = _passages(labelled, rng)
    known = set(own)
    others = [] if pool is None else [text for text in _passages(pool, rng) if text not in known]
    own_counts, other_counts = count_words(own), count_words(others)
    stand_in = len(own) >= max(_ENOUGH_TO_TEACH, len(others))
    teachers, counts = (own, own_counts) if stand_in else (others, other_counts)
    with single_threaded_blas():
        vectors, weight = WordVectors.learn(counts, options.seed), 0.0
        if vectors is not None:
            weight = _UNTESTED_WEIGHT if stand_in else _earned_weight(vectors.coherence(own_counts))
    say = _say_in_term_weights(weight, len(labelled))
    own_runs = count_runs(own[:_TEXTS_FOR_SPELLING])
    other_runs = count_runs(others[:_TEXTS_FOR_SPELLING] if say else [])
    words = TermWeights.learn(own_counts, other_counts, say, _fillers())
    spelling = TermWeights.learn(own_runs, other_runs, say)
    if vectors is None:
        return TextFrontEnd(words, spelling, None, 0.0, [])
    names = commonest_words(teachers[:_TEXTS_FOR_SPELLING])
    topics = [[names[c] for c in columns if c in names] for columns in vectors.topics(counts, 24, 8)]
    return TextFrontEnd(words, spelling, vectors, weight, [topic for topic in topics if topic])


def _earned_weight(coherence: float) -> float:
    """Unrelated pools reach a coherence of about 0.003, sister classes 0.015, mixed pools 0.03."""
    return float(np.clip(28 * (coherence - 0.001), 0.001, 1))


def _say_in_term_weights(vector_weight: float, n_labelled: int) -> float:
    """The pool's, from 0 to 1. Common words often tell the class, and enough labels show which do."""
    if vector_weight < _UNRELATED_WEIGHT:  # what is rare in such a pool says nothing of the task
        return 0.0
    return float(np.interp(n_labelled, _LABELS_THAT_REPLACE_POOL, [1, 0]))


def _passages(samples: Samples, rng: np.random.Generator) -> list[str]:
    """A bounded sample of distinct texts in random order. Long ones are cut, since their topic drifts."""
    rows = random_rows(len(samples), _MOST_TEXTS, rng)
    allowance = max(1, _MOST_CHARACTERS // _PASSAGE // max(1, len(rows)))
    found: dict[str, None] = {}
    for block in row_blocks(len(rows), max(1, 1024 // allowance)):
        for text in samples[rows[block]].decode()[0]:
            starts = random_rows(max(1, len(text) // _PASSAGE), allowance, rng) * _PASSAGE
            found.update((text[start : start + _PASSAGE], None) for start in starts)
    passages = list(found)
    passages = [passages[i] for i in rng.permutation(len(passages))]
    return passages[: np.searchsorted(np.cumsum([len(text) for text in passages]), _MOST_CHARACTERS)]


def _fillers() -> list[int]:
    """Columns that a few labelled texts cannot show to be common."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    numbers = ["0" * digits for digits in range(1, 5)]
    return [
        column_of(w) for w in (*ENGLISH_STOP_WORDS, *string.punctuation, *string.ascii_lowercase, *numbers)
    ]
