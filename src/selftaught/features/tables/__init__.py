"""Tables: quantile and one-hot encodings of the columns, and Nystroem features of the rows."""

from selftaught.features.tables.front_end import TableFrontEnd, learn

__all__ = ["TableFrontEnd", "learn"]
