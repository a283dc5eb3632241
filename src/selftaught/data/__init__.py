"""Lazy samples and their schema. Nothing is guessed here."""

from selftaught.data.samples import Pool, Samples
from selftaught.data.schema import Schema
from selftaught.data.segmenting import in_pieces, segments
from selftaught.data.values import Clip, Table

__all__ = [
    "Clip",
    "Pool",
    "Samples",
    "Schema",
    "Table",
    "in_pieces",
    "segments",
]
