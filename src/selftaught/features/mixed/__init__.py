"""Texts with other columns beside them."""

from selftaught.features.mixed.choice import weigh_columns
from selftaught.features.mixed.front_end import MixedFrontEnd, with_columns

__all__ = ["MixedFrontEnd", "weigh_columns", "with_columns"]
