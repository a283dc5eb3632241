"""Scores of predicted labels."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from selftaught.errors import InputError


class Counts(NamedTuple):
    """Per class: the samples that were rightly given it, that truly have it, and that were given it."""

    hits: np.ndarray
    true: np.ndarray
    given: np.ndarray

    @classmethod
    def of(cls, true: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> "Counts":
        """From boolean samples x classes matrices. Each row of sample `weights` gives a row of counts."""
        matrices = true & predicted, true, predicted
        return cls(*(m.sum(axis=0) if weights is None else weights @ sparse.csr_array(m) for m in matrices))

    @property
    def precision(self) -> np.ndarray:
        return self.hits / np.maximum(self.given, 1e-12)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / np.maximum(self.true, 1e-12)

    @property
    def f1(self) -> np.ndarray:
        return 2 * self.hits / np.maximum(self.true + self.given, 1e-12)


def balanced_score(
    true: np.ndarray, predicted: np.ndarray, multilabel: bool, weights: np.ndarray | None = None
) -> np.ndarray:
    """Balanced accuracy, or macro F1 for multi-label data, over the classes that occur in `true`."""
    counts = Counts.of(true, predicted, weights)
    return (counts.f1 if multilabel else counts.recall)[..., true.any(axis=0)].mean(axis=-1)


def score_labels(true: Any, predicted: Any) -> dict[str, float]:
    """Accuracy, and macro and micro precision and F1, of label vectors or of 0/1 matrices.

    Label vectors also get `balanced_accuracy`; a None among their predictions is a miss. For matrices,
    accuracy asks for the whole row. Macro averages run over the labels that are true or predicted
    somewhere, and a label that is never predicted has precision 0.
    """
    true, predicted = (y.toarray() if sparse.issparse(y) else np.asarray(y) for y in (true, predicted))
    if true.shape != predicted.shape or not true.size:
        raise InputError(f"cannot score predictions of shape {predicted.shape} against {true.shape} labels")
    single = true.ndim == 1
    true, predicted = _indicators(true, predicted) if single else (true.astype(bool), predicted.astype(bool))
    counts = Counts.of(true, predicted)
    seen, pooled = counts.true + counts.given > 0, Counts(*np.sum(counts, axis=1))
    scores = {"accuracy": (true == predicted).all(axis=1).mean()}
    if single:
        scores["balanced_accuracy"] = balanced_score(true, predicted, multilabel=False)
    scores |= {
        "macro_precision": counts.precision.sum() / max(1, seen.sum()),
        "macro_f1": counts.f1.sum() / max(1, seen.sum()),
        "micro_precision": pooled.precision,
        "micro_f1": pooled.f1,
    }
    return {name: float(score) for name, score in scores.items()}


def _indicators(*vectors: np.ndarray) -> list[np.ndarray]:
    numbers: dict[Any, int] = {None: 0}
    codes = [np.array([numbers.setdefault(label, len(numbers)) for label in y.tolist()]) for y in vectors]
    return [vector[:, None] == np.arange(1, len(numbers)) for vector in codes]
