"""Labels as users give them, to a boolean samples x classes matrix and back."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from selftaught.errors import InputError
from selftaught.store import stored


@stored("label_coding")
@dataclass(frozen=True)
class LabelCoding:
    """What the columns of an indicator matrix stand for."""

    classes: np.ndarray
    matrix_dtype: str | None  # of multi-label predictions; None for single-label data
    never: np.ndarray  # per class: no training sample had it
    always: np.ndarray  # per class: every training sample had it

    @property
    def multilabel(self) -> bool:
        return self.matrix_dtype is not None

    def settle(self, scores: np.ndarray, low: float = -1.0, high: float = 1.0) -> np.ndarray:
        """`scores`, with a constant for each label that never varied in training."""
        return np.where(self.never, low, np.where(self.always, high, scores))

    def decode(self, scores: np.ndarray) -> np.ndarray:
        """Labels in the form given to `fit`: each row's best class, or every label scoring above 0."""
        if self.multilabel:
            return (self.settle(scores) > 0).astype(self.matrix_dtype)
        return self.classes[np.argmax(scores, axis=1)]

    def decision(self, scores: np.ndarray) -> np.ndarray:
        """`scores` as scikit-learn's `decision_function` shapes them: one margin for two classes."""
        if self.multilabel:
            return self.settle(scores)
        return scores[:, 1] - scores[:, 0] if len(self.classes) == 2 else scores


def encode_labels(
    y: Any, n_samples: int, names: Sequence[str] | None = None
) -> tuple[LabelCoding, np.ndarray]:
    """The coding of `y` and its indicator matrix. `names` names the columns of a 0/1 matrix."""
    labels = as_labels(y)
    if len(labels) != n_samples:
        raise InputError(f"inconsistent numbers of samples: X has {n_samples} and y has {len(labels)}")
    if labels.ndim == 2:
        indicator, dtype = labels.astype(bool), str(labels.dtype)
        classes = np.arange(labels.shape[1]) if names is None else np.asarray(names)
    else:
        (classes, indicator), dtype = _one_hot(labels), None
    counts = indicator.sum(axis=0)
    coding = LabelCoding(classes, dtype, counts == 0, counts == n_samples)
    for constant, owner, fate in (coding.never, "no", "never"), (coding.always, "every", "always"):
        if constant.any():
            listed = ", ".join(map(str, classes[constant]))
            logging.getLogger("selftaught").warning(
                "%s labelled sample has these labels, so they are %s predicted: %s", owner, fate, listed
            )
    return coding, indicator


def as_labels(y: Any) -> np.ndarray:
    """`y` as a vector of labels or a dense 0/1 matrix. One column of 0 and 1 stays a matrix."""
    if y is None:
        raise InputError("this classifier requires y to be passed, but the target y is None")
    try:
        labels = y.toarray() if sparse.issparse(y) else np.asarray(y)
    except ValueError:
        raise InputError("y has rows of different lengths: give several labels as a 0/1 matrix") from None
    if labels.ndim not in (1, 2) or not labels.size:
        raise InputError(f"y must be a vector of labels or a 0/1 matrix, not of shape {labels.shape}")
    # NumPy turns a NaN in a list of strings into "nan", so look at the list itself.
    _refuse_missing(np.asarray(y, dtype=object) if isinstance(y, list | tuple) else labels)
    if labels.ndim == 2 and labels.dtype.kind in "biufO" and ((labels == 0) | (labels == 1)).all():
        return labels.astype(int) if labels.dtype == object else labels
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported as y")
    if labels.dtype.kind == "f" and (labels % 1).any():
        raise InputError("Unknown label type: y is continuous, and a classifier needs classes")
    if labels.ndim == 2 and labels.shape[1] > 1:
        raise InputError("a y of several columns must hold only 0 and 1, one column per label")
    if labels.ndim == 2:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected; it is read as a vector."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    return labels.ravel()


def _refuse_missing(labels: np.ndarray) -> None:
    if labels.dtype == object:
        missing = np.vectorize(_is_missing, otypes=[bool])(labels)
    elif labels.dtype.kind in "fmM":
        missing = ~np.isfinite(labels)
    else:
        return
    if missing.any():
        row = np.nonzero(missing)[0][0]
        raise InputError(f"y contains NaN, infinity or None in row {row}; pass unlabelled samples as pool=")


def _is_missing(label: Any) -> bool:
    # pandas' NA compares to NA, which is neither true nor false.
    same = label == label
    return label is None or not (isinstance(same, bool | np.bool_) and same)


def _one_hot(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise InputError("Unknown label type: y mixes types that cannot be ordered") from None
    if len(classes) < 2:
        raise InputError(f"at least two classes are needed, but y has only one class: {classes[0]}")
    return classes, codes[:, None] == np.arange(len(classes))
