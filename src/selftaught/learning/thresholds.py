"""Thresholds above which a score becomes a label."""

import numpy as np

from selftaught.learning.metrics import Counts

_FIRST_THRESHOLD, _ROUNDS = 0.35, 5  # half a usual F1; the iteration settles in a few rounds
_PRIOR_SIZE = 2  # imagined labels, which keep the F1 of a rare label near the common one
_ENOUGH_MEMBERS = 5  # beyond the first; a label with fewer has a very noisy threshold of its own


def adaptive_boundary(scores: np.ndarray, indicator: np.ndarray) -> np.ndarray:
    """Per class, the threshold of least balanced error (Wang, Huang and Ding 2009)."""
    thresholds = []
    for column, members in zip(scores.T, indicator.T, strict=True):
        threshold, gap, hits, alarms = _candidates(column, members)
        n_in, n_out = members.sum(), (~members).sum()
        thresholds.append(_best(threshold, gap, hits * max(n_out, 1) - alarms * max(n_in, 1)))
    return np.array(thresholds)


def f1_thresholds(scores: np.ndarray, indicator: np.ndarray) -> np.ndarray:
    """Per class, the threshold of highest F1."""
    thresholds = []
    for column, members in zip(scores.T, indicator.T, strict=True):
        threshold, gap, hits, alarms = _candidates(column, members)
        thresholds.append(_best(threshold, gap, hits / np.maximum(hits + alarms + members.sum(), 1)))
    return np.array(thresholds)


def shrunk_f1_thresholds(scores: np.ndarray, indicator: np.ndarray) -> np.ndarray:
    """Each label's own F1 threshold, shrunk halfway to that of all labels, and further if it is rare."""
    varied = indicator.any(axis=0) & ~indicator.all(axis=0)
    if not varied.any():
        return np.zeros(indicator.shape[1])
    common = f1_thresholds(scores[:, varied].reshape(-1, 1), indicator[:, varied].reshape(-1, 1))
    label_share = 0.5 * ((indicator.sum(axis=0) - 1) / _ENOUGH_MEMBERS).clip(0, 1)
    return common + label_share * (f1_thresholds(scores, indicator) - common)


def half_f1_thresholds(probabilities: np.ndarray, indicator: np.ndarray) -> np.ndarray:
    """Per label, a threshold at half its F1, which is best for calibrated probabilities (Lipton et al. 2014).

    With few samples that is steadier than a search. The F1 is the mean of the micro F1 and the label's.
    """
    thresholds = np.full(indicator.shape[1], _FIRST_THRESHOLD)
    for _ in range(_ROUNDS):
        hits, true, given = Counts.of(indicator, probabilities > thresholds)
        micro = (2 * hits.sum() + _PRIOR_SIZE) / (true.sum() + given.sum() + _PRIOR_SIZE)
        thresholds = (micro + (2 * hits + _PRIOR_SIZE * micro) / (true + given + _PRIOR_SIZE)) / 4
    return thresholds


def _candidates(scores: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each threshold between distinct scores or past an end, its gap, and the members and others above it."""
    order = np.argsort(-scores, kind="stable")
    margin = 1e-3 * (np.ptp(scores) or 1)
    edges = np.r_[scores.max() + margin, scores[order], scores.min() - margin]
    hits, gaps = np.r_[0, np.cumsum(members[order])], -np.diff(edges)
    real = gaps > 0
    real[[0, -1]] = True
    return (edges[1:] + gaps / 2)[real], gaps[real], hits[real], (np.arange(len(hits)) - hits)[real]


def _best(thresholds: np.ndarray, gaps: np.ndarray, merit: np.ndarray) -> float:
    """The threshold of highest merit. The widest gap wins a tie."""
    return float(thresholds[np.argmax(np.where(merit == merit.max(), gaps, -1))])
