"""Files, frames and arrays to lazy samples. Every guess about a source is made here."""

from selftaught.reading.entry import as_samples, read, read_labelled

__all__ = ["as_samples", "read", "read_labelled"]
