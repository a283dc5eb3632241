"""Scores to probabilities, labels, confidence and rejection."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from selftaught.store import stored

NEUTRAL_SCORE = 0.4  # ridge shrinks its targets of 0 and 1, so a label is as likely as not at about this
USUAL_SLOPE = 12.0  # of such scores, when too few labels can be held out


class Scored(NamedTuple):
    """Per sample: the head's scores, and what `Novelty.judge` says."""

    scores: np.ndarray
    log_distance: np.ndarray
    familiarity: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray) -> "Scored":
        return cls(scores, np.zeros(len(scores)), np.ones(len(scores)))

    def take(self, rows: Any) -> "Scored":
        return Scored(*(values[rows] for values in self))


@stored("calibration")
@dataclass
class Calibration:
    """Probabilities are softmax(slope * scores + offsets), or its logistic per label.

    With a `power` below 1, the slope is gentler where a sample's scores differ more than by `deviation`.
    """

    slope: float
    offsets: np.ndarray
    cuts: np.ndarray | None  # per label, the probability threshold; None if single-label
    never_empty: bool  # every labelled sample had a label, so every prediction gets one
    least_familiarity: float  # the threshold on the open-set score
    margin_weight: float = 0.7  # these three are of the open-set score
    rival_weight: float = 0.7
    distance_weight: float = 0.4
    power: float = 1.0
    deviation: float = 1.0
    shares: np.ndarray | None = None  # of the classes among new samples; even if None
    least_trust: float = 0.02  # in the scores of an unfamiliar sample, so that its label stays the likeliest

    def probabilities(self, scored: Scored, shares: np.ndarray | None = None) -> np.ndarray:
        """Under these `shares` of the classes, or even ones. An unfamiliar sample gets those of chance."""
        logits, trust = self._logits(scored.scores), scored.familiarity.clip(self.least_trust)[:, None]
        if self.cuts is not None:
            return trust * expit(logits) + (1 - trust) * (0 if self.shares is None else self.shares)
        priors = 0 if shares is None else np.log(shares.clip(1e-12))
        return trust * softmax(logits + priors, axis=1) + (1 - trust) / len(self.offsets)

    def margins(self, scores: np.ndarray) -> np.ndarray:
        """Largest for the predicted class; for multi-label data, positive for each predicted label."""
        if self.cuts is None:
            return self._logits(scores)
        margins = expit(self._logits(scores)) - self.cuts
        if self.never_empty:
            rows, best = np.arange(len(margins)), margins.argmax(axis=1)
            margins[rows, best] = np.maximum(margins[rows, best], 1e-6)
        return margins

    def decisions(self, scores: np.ndarray) -> np.ndarray:
        margins = self.margins(scores)
        if self.cuts is None:
            return margins.argmax(axis=1)[:, None] == np.arange(margins.shape[1])
        return margins > 0

    def membership(self, scored: Scored) -> np.ndarray:
        """From 0 for junk and the pool's other classes to 1 for a sample of one of ours."""
        return scored.scores[:, -len(self.offsets) :].sum(axis=1).clip(0, 1) * scored.familiarity

    def open_set_scores(self, scored: Scored) -> np.ndarray:
        """Below 0 for a sample to reject: it is unfamiliar, or its best class does not stand out."""
        classes, against_pool = scored.scores[:, : len(self.offsets)], scored.scores[:, -len(self.offsets) :]
        found = np.take_along_axis(against_pool, classes.argmax(axis=1)[:, None], axis=1)[:, 0]
        found = found - self.distance_weight * scored.log_distance - self.least_familiarity
        if self.cuts is None:
            ranked = np.partition(classes, -2, axis=1)
            found += self.margin_weight * (ranked[:, -1] - ranked[:, -2])
            found -= self.rival_weight * np.linalg.norm(ranked[:, :-1], axis=1)
        return np.where(scored.familiarity < 0.5, np.minimum(found, 0) + scored.familiarity - 1, found)

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        classes = scores[:, : len(self.offsets)]
        return (
            self.slope
            * classes
            * (classes.std(axis=1, keepdims=True) / self.deviation + 1e-9) ** (self.power - 1)
            + self.offsets
        )
