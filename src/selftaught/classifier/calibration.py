"""Scores to probabilities and decisions, fitted on held-out scores."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_softmax, softmax

from selftaught.store import stored

USUAL_SLOPE = 12.0  # of ridge scores with targets 0 and 1, when too few labels can be held out
_USUAL_LOGIT_SPREAD = 2.4  # among a sample's classes; far steadier across tasks than the slope
_SLOPES = np.geomspace(0.1, 300, 161)
_KEPT_SHARE = 0.95  # of the target classes' samples, under `reject`
_USUAL_FAMILIARITY = 0.15  # the cut when too few labels can be held out


@stored("calibration")
@dataclass
class Calibration:
    """Probabilities are softmax(slope * scores + offsets), or its logistic per label."""

    slope: float
    offsets: np.ndarray
    cuts: np.ndarray | None  # per label, the probability above which it is given; None if single-label
    never_empty: bool  # every labelled sample had a label, so every prediction gets one
    least_familiarity: float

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
        return (
            margins > 0
            if self.cuts is not None
            else np.eye(margins.shape[1], dtype=bool)[margins.argmax(axis=1)]
        )

    def belonging(self, scores: np.ndarray) -> np.ndarray:
        """From 0 for the pool's other classes to 1 for a sample of one of ours."""
        return scores[:, -len(self.offsets) :].sum(axis=1).clip(0, 1)

    def familiarity(self, scores: np.ndarray) -> np.ndarray:
        """Below 0 for a sample to reject: its best class stands out from neither the pool nor the others."""
        own, against_pool = scores[:, : len(self.offsets)], scores[:, -len(self.offsets) :]
        best = np.take_along_axis(against_pool, own.argmax(axis=1)[:, None], axis=1)[:, 0]
        lead = np.ptp(np.partition(own, -2, axis=1)[:, -2:], axis=1) if self.cuts is None else 0
        return best + lead / 3 - self.least_familiarity

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores[:, : len(self.offsets)] + self.offsets


def calibrate(scores: np.ndarray, truth: np.ndarray, multilabel: bool) -> Calibration:
    """From held-out `scores` and their boolean `truth`; both may have no rows."""
    own, labelled = scores[:, : truth.shape[1]], truth.any(axis=1)
    if multilabel:
        slope, offsets = _logistic(own, truth)
        cuts = _f1_cuts(expit(slope * own + offsets), truth)
        found = Calibration(slope, offsets, cuts, bool(len(truth) and labelled.all()), 0.0)
    else:
        found = Calibration(_softmax_slope(own, truth), np.zeros(truth.shape[1]), None, True, 0.0)
    if labelled.sum() < 4:
        return replace(found, least_familiarity=_USUAL_FAMILIARITY)
    least = np.quantile(found.familiarity(scores[labelled]), 1 - _KEPT_SHARE, method="weibull")
    return replace(found, least_familiarity=float(least))


def class_balance(targets: np.ndarray) -> np.ndarray:
    """Sample weights, averaging 1, under which every class counts alike."""
    weights = 1 / targets.sum(axis=0)[targets.argmax(axis=1)]
    return weights * len(weights) / max(weights.sum(), 1e-12)


def _softmax_slope(scores: np.ndarray, truth: np.ndarray) -> float:
    """The most probable slope. The prior keeps it finite when no held-out sample was wrong."""
    spread = scores.std(axis=1).mean() if len(scores) else 0
    usual = _USUAL_LOGIT_SPREAD / spread if spread > 1e-3 else USUAL_SLOPE
    weights = class_balance(truth)
    fits = [weights @ log_softmax(slope * scores, axis=1)[truth] for slope in _SLOPES]
    return float(_SLOPES[np.argmax(fits - 0.5 * (np.log(_SLOPES / usual) / 0.6) ** 2)])


def _logistic(scores: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """One slope, and offsets per label that are drawn towards a shared one."""
    from scipy.optimize import minimize

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x[0] * (scores - 0.4) + x[1] + x[2:]
        away = x - start
        slip = expit(logits) - truth
        gradient = np.concatenate([[np.sum(slip * (scores - 0.4)), slip.sum()], slip.sum(axis=0)])
        value = np.sum(np.logaddexp(0, logits) - logits * truth) + 0.5 * pull @ away**2
        return value, gradient + pull * away

    start = np.concatenate([[8.0], np.zeros(1 + truth.shape[1])])
    pull = np.concatenate([[0.1, 0.5], np.full(truth.shape[1], 2.0)])
    x = minimize(loss, start, jac=True, method="L-BFGS-B").x
    return float(x[0]), x[1] + x[2:] - 0.4 * x[0]


def _f1_cuts(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A cut at half the best F1 maximises F1. These lie midway between the micro and macro answers."""
    cuts = np.full(truth.shape[1], 0.35)
    for _ in range(5):
        given = probabilities > cuts
        hits, sizes = 2 * (given & truth).sum(axis=0), given.sum(axis=0) + truth.sum(axis=0)
        micro = (hits.sum() + 2) / (sizes.sum() + 2)
        cuts = (micro + (hits + 2 * micro) / (sizes + 2)) / 4
    return cuts
