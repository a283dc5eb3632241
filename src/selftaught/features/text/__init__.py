"""Text: TF-IDF of word stems and character runs, and word vectors learned from the pool."""

from selftaught.features.text.front_end import TextFrontEnd, learn

__all__ = ["TextFrontEnd", "learn"]
