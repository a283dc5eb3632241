"""What the classifier tells about single samples."""

from typing import Any, NamedTuple

import numpy as np


class Prediction(NamedTuple):
    sample: str
    labels: tuple[Any, ...]
    confidence: float  # NaN for an unreadable sample
    status: str  # "ok", "rejected" or "unreadable: why"


class RankedPrediction(NamedTuple):
    """A `Prediction` with the likeliest classes."""

    sample: str
    labels: tuple[Any, ...]
    confidence: float
    status: str
    top: tuple[tuple[Any, float], ...]  # (class, probability), the likeliest first; empty if unreadable


class Suggestion(NamedTuple):
    """A pool sample worth labelling, with the model's guess. Without a model: no labels, and NaN."""

    index: int  # type: ignore[assignment]
    labels: tuple[Any, ...]
    confidence: float


class HeldOut(NamedTuple):
    """The labelled samples `rows`, as seen by models that did not train on them. A column per class."""

    rows: np.ndarray
    truth: np.ndarray
    decisions: np.ndarray
    probabilities: np.ndarray
