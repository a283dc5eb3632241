"""Splitting a batch of texts into words, with array operations on their code points."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

_SPACE, _SIGN, _MARK, _LETTER, _DIGIT, _SYLLABLE, _UNSPACED = range(7)
# Scripts in which spaces do not part words. Korean has spaces, but glues its particles on.
_SCRIPTS = {
    _SYLLABLE: [
        (0x3005, 0x3005),
        (0x3041, 0x30FA),  # kana
        (0x30FC, 0x30FF),
        (0x3400, 0x9FFF),  # Han
        (0xAC00, 0xD7A3),  # Hangul
        (0xF900, 0xFAFF),
        (0x20000, 0x3134F),
    ],
    _UNSPACED: [(0xE00, 0xFFF), (0x1000, 0x109F), (0x1780, 0x17FF)],  # Thai, Lao, Tibetan, Burmese, Khmer
}
_COMBINING = range(0x300, 0x2000)  # its marks, such as the vowels of Indic scripts, belong to their word


class Words(NamedTuple):
    """Spans of `TextBatch.text`, in order of their texts."""

    starts: np.ndarray
    lengths: np.ndarray
    rows: np.ndarray
    is_ngram: np.ndarray


class TextBatch:
    """Texts normalised, case-folded and joined, each with one space on either side."""

    def __init__(self, texts: Sequence[str]) -> None:
        padded = [f" {' '.join(unicodedata.normalize('NFKC', text).casefold().split())} " for text in texts]
        self.text, self._n_texts = "".join(padded), len(texts)
        self.codes = np.frombuffer(self.text.encode("utf-32-le", errors="replace"), "<u4")
        self.rows = np.repeat(np.arange(len(texts)), np.fromiter(map(len, padded), int))
        present = np.flatnonzero(np.bincount(self.codes, minlength=1))
        kinds = np.zeros(present.max(initial=0) + 1, np.int8)
        kinds[present] = list(map(_kind, present.tolist()))
        self._kinds = kinds.take(self.codes)

    def __len__(self) -> int:
        return self._n_texts

    def codes_without_digits(self) -> np.ndarray:
        """The code points, with every digit replaced by 0."""
        return np.where(self._kinds == _DIGIT, np.uint32(ord("0")), self.codes)

    def words(self) -> Words:
        """Each text's words, numbers and signs, and then the character n-grams of its unspaced scripts."""
        kinds = _with_marks_attached(self._kinds)
        edges = np.flatnonzero((kinds[1:] != kinds[:-1]) | (kinds[1:] == _SIGN)) + 1
        kept = kinds[edges[:-1]] != _SPACE
        starts, lengths = edges[:-1][kept], np.diff(edges)[kept]
        words = Words(starts, lengths, self.rows[starts], np.zeros(len(starts), bool))
        return _with_ngrams(words, kinds[starts]) if kinds.max(initial=0) >= _SYLLABLE else words

    def strings(self, starts: np.ndarray, lengths: np.ndarray) -> list[str]:
        return [self.text[a:b] for a, b in zip(starts.tolist(), (starts + lengths).tolist(), strict=True)]


@cache
def _kind(code: int) -> int:
    for kind, ranges in _SCRIPTS.items():
        if any(first <= code <= last for first, last in ranges):
            return kind
    character = chr(code)
    if character.isalnum():
        return _DIGIT if character.isdecimal() else _LETTER
    if character in " _":
        return _SPACE
    return _MARK if code in _COMBINING and unicodedata.category(character).startswith("M") else _SIGN


def _with_marks_attached(kinds: np.ndarray) -> np.ndarray:
    """A combining mark is a letter after a letter, and a sign elsewhere."""
    marks = kinds == _MARK
    if not marks.any():
        return kinds
    bases = np.maximum.accumulate(np.where(marks, 0, np.arange(len(kinds))))
    return np.where(marks, np.where(kinds[bases] == _LETTER, _LETTER, _SIGN), kinds)


def _with_ngrams(words: Words, kinds: np.ndarray) -> Words:
    """Stretches of syllables become their 1- and 2-grams, and of unspaced letters their 2- and 3-grams."""
    unspaced = kinds >= _SYLLABLE
    order = np.lexsort((unspaced, words.rows))
    order = order.repeat(1 + unspaced[order])  # an unspaced stretch once for each size
    sizes = 1 + (kinds[order] == _UNSPACED) + (np.diff(order, prepend=-1) == 0)
    lengths = words.lengths[order]
    sizes = np.where(unspaced[order], np.minimum(sizes, lengths), lengths)
    counts = lengths - sizes + 1
    shifts = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    order, sizes = order.repeat(counts), sizes.repeat(counts)
    return Words(words.starts[order] + shifts, sizes, words.rows[order], unspaced[order] & (sizes > 1))
