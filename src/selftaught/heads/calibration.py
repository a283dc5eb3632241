"""Scores to probabilities and decisions, fitted on held-out scores."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_softmax, softmax

from selftaught.learning.ridge import balanced_weights
from selftaught.learning.thresholds import shrunk_f1_thresholds
from selftaught.store import stored

NEUTRAL_SCORE = 0.4  # ridge shrinks its targets of 0 and 1, so a label is as likely as not at about this
USUAL_SLOPE = 12.0  # of such scores, when too few labels can be held out
_USUAL_LOGIT_DEVIATION = 2.4  # among a sample's classes; far steadier across tasks than the slope
_SLOPES, _LOG_SLOPE_DEVIATION = np.geomspace(0.1, 300, 161), 0.6  # those tried, and their prior
# The priors of multi-label calibration: the mean slope; precisions of slope, shared offset and own offset.
_USUAL_LOGISTIC_SLOPE, _PRECISIONS = 8.0, (0.1, 0.5, 2.0)
_KEPT_SHARE = 0.95  # of the target classes' samples, under `reject`
# With fewer held-out samples than this, the thresholds for a label and for `reject` are the usual ones.
_FEWEST_HELD_OUT, _USUAL_THRESHOLD, _USUAL_REJECT_THRESHOLD = 4, 0.35, 0.15


@stored("calibration")
@dataclass
class Calibration:
    """Probabilities are softmax(slope * scores + offsets), or its logistic per label."""

    slope: float
    offsets: np.ndarray
    cuts: np.ndarray | None  # per label, the probability threshold; None if single-label
    never_empty: bool  # every labelled sample had a label, so every prediction gets one
    least_familiarity: float  # the threshold on the open-set score
    margin_weight: float = 1 / 3  # in the open-set score

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        logits = self._logits(scores)
        return softmax(logits, axis=1) if self.cuts is None else expit(logits)

    def margins(self, scores: np.ndarray) -> np.ndarray:
        """Largest for the predicted class; for multi-label data, positive for each predicted label."""
        if self.cuts is None:
            return self._logits(scores)
        margins = self.probabilities(scores) - self.cuts
        if self.never_empty:
            rows, best = np.arange(len(margins)), margins.argmax(axis=1)
            margins[rows, best] = np.maximum(margins[rows, best], 1e-6)
        return margins

    def decisions(self, scores: np.ndarray) -> np.ndarray:
        margins = self.margins(scores)
        if self.cuts is None:
            return margins.argmax(axis=1)[:, None] == np.arange(margins.shape[1])
        return margins > 0

    def membership(self, scores: np.ndarray) -> np.ndarray:
        """From 0 for the pool's other classes to 1 for a sample of one of ours."""
        return scores[:, -len(self.offsets) :].sum(axis=1).clip(0, 1)

    def open_set_scores(self, scores: np.ndarray) -> np.ndarray:
        """Below 0 for a sample to reject: its best class stands out from neither the pool nor the others."""
        own, against_pool = scores[:, : len(self.offsets)], scores[:, -len(self.offsets) :]
        best = np.take_along_axis(against_pool, own.argmax(axis=1)[:, None], axis=1)[:, 0]
        margin = np.ptp(np.partition(own, -2, axis=1)[:, -2:], axis=1) if self.cuts is None else 0
        return best + self.margin_weight * margin - self.least_familiarity

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores[:, : len(self.offsets)] + self.offsets


def calibrate(scores: np.ndarray, truth: np.ndarray, multilabel: bool) -> Calibration:
    """From held-out `scores` and their boolean `truth`; both may have no rows."""
    own, labelled = scores[:, : truth.shape[1]], truth.any(axis=1)
    enough = labelled.sum() >= _FEWEST_HELD_OUT
    if multilabel:
        slope, offsets = _logistic(own, truth)
        thresholds = np.full(len(offsets), _USUAL_THRESHOLD)
        if enough:
            thresholds = expit(shrunk_f1_thresholds(slope * own + offsets, truth))
        found = Calibration(slope, offsets, thresholds, bool(len(truth) and labelled.all()), 0.0)
    else:
        found = Calibration(_softmax_slope(own, truth), np.zeros(truth.shape[1]), None, True, 0.0)
    if not enough:
        return replace(found, least_familiarity=_USUAL_REJECT_THRESHOLD)
    least = np.quantile(found.open_set_scores(scores[labelled]), 1 - _KEPT_SHARE, method="weibull")
    return replace(found, least_familiarity=float(least))


def _softmax_slope(scores: np.ndarray, truth: np.ndarray) -> float:
    """Temperature scaling. The prior keeps the slope finite when no held-out sample was wrong."""
    deviation = scores.std(axis=1).mean() if len(scores) else 0
    usual = _USUAL_LOGIT_DEVIATION / deviation if deviation > 1e-3 else USUAL_SLOPE
    weights = balanced_weights(truth)
    fits = [weights @ log_softmax(slope * scores, axis=1)[truth] for slope in _SLOPES]
    return float(_SLOPES[np.argmax(fits - 0.5 * (np.log(_SLOPES / usual) / _LOG_SLOPE_DEVIATION) ** 2)])


def _logistic(scores: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """Platt scaling with one slope, and offsets per label that are drawn towards a shared one."""
    from scipy.optimize import minimize

    centred, n_labels = scores - NEUTRAL_SCORE, truth.shape[1]
    start = np.concatenate([[_USUAL_LOGISTIC_SLOPE], np.zeros(1 + n_labels)])
    precisions = np.repeat(_PRECISIONS, [1, 1, n_labels])

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        logits, shifts = x[0] * centred + x[1] + x[2:], x - start
        residuals = expit(logits) - truth
        gradient = np.concatenate([[np.sum(residuals * centred), residuals.sum()], residuals.sum(axis=0)])
        value = np.sum(np.logaddexp(0, logits) - logits * truth) + 0.5 * precisions @ shifts**2
        return value, gradient + precisions * shifts

    x = minimize(loss, start, jac=True, method="L-BFGS-B").x
    return float(x[0]), x[1] + x[2:] - NEUTRAL_SCORE * x[0]
