"""Files and arrays to lazy samples."""

from selftaught.data.reading import as_samples, read, read_labelled
from selftaught.data.samples import Pool, Samples
from selftaught.data.schema import KINDS, Schema
from selftaught.data.segmenting import in_pieces, segments
from selftaught.data.values import Clip, Table

__all__ = [
    "KINDS",
    "Clip",
    "Pool",
    "Samples",
    "Schema",
    "Table",
    "as_samples",
    "in_pieces",
    "read",
    "read_labelled",
    "segments",
]
