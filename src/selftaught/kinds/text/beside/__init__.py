"""Texts with other columns beside them."""

from selftaught.kinds.text.beside.choice import weigh_columns
from selftaught.kinds.text.beside.front_end import MixedFrontEnd, with_columns

__all__ = ["MixedFrontEnd", "weigh_columns", "with_columns"]
