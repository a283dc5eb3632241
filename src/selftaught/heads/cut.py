"""From the measures of held-out usual samples, to a scale of oddness and the cut on it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, logsumexp, ndtr, ndtri, stdtrit

from selftaught.store import stored

_FAR_OUT = 3.5  # robust deviations; Iglewicz and Hoaglin's rule for outliers
_STRAYS_PER_ROOT = 0.6  # 3 of 32 and 8 of 200; more than a few are taken for a kind of usual sample
_TWICE_AS_MANY = 0.05  # the chance of twice the false alarms that were asked for
_CENTRAL = 0.8  # as far out as a quantile can lie that strays leave alone
_LEAST_SPREAD = 0.02  # of a logarithm; where usual samples are all alike, rounding must not count


@stored("one-class-cut")
@dataclass
class Cut:
    """Oddness is a soft maximum of the standardised measures: 0 for the median sample and 1 at the cut."""

    centres: np.ndarray
    spreads: np.ndarray
    weights: np.ndarray
    median: float = 0.0
    reach: float = 1.0  # from the median to the cut
    error: float = 1.0  # the cut's standard error, in oddness

    @classmethod
    def learn(
        cls, measures: np.ndarray, weights: np.ndarray, false_alarms: float
    ) -> tuple["Cut", np.ndarray]:
        """Also gives the places of the few samples so far out that they were left out."""
        cut = cls(*_centre_and_spread(measures), weights)
        scores = cut.oddness(measures)
        centre, spread = _centre_and_spread(scores)
        worst = np.argsort(-scores, kind="stable")[: int(_STRAYS_PER_ROOT * len(scores) ** 0.5)]
        fence = centre + _FAR_OUT * spread
        strays = worst[scores[worst] > fence]
        # Strays may be rare usual samples after all, so they still count, as lying on the fence.
        scores[strays] = fence
        n, z = len(scores), ndtri(1 - false_alarms)
        level = _quantile(scores, false_alarms)
        if n * false_alarms < 1:  # no sample reaches so far into the tail, so take it for a normal one
            level = max(level, centre + spread * stdtrit(n - 1, 1 - false_alarms) * (1 + 1 / n) ** 0.5)
        cut.median, cut.reach = float(centre), float(max(level - centre, _LEAST_SPREAD))
        cut.error = float((false_alarms * (1 - false_alarms) * 2 * np.pi / n) ** 0.5 * np.exp(z**2 / 2) / z)
        return cut, strays

    def oddness(self, measures: np.ndarray) -> np.ndarray:
        scores = logsumexp(self.weights * (measures - self.centres) / self.spreads, axis=1)
        return (scores - self.median) / self.reach

    @property
    def limits(self) -> np.ndarray:
        """Where each measure alone reaches the cut."""
        return self.centres + self.spreads * (self.median + self.reach) / self.weights

    def confidence(self, oddness: np.ndarray) -> np.ndarray:
        """The chance that a cut from endless usual samples would give the same label."""
        return ndtr(np.abs(oddness - 1) / self.error)


def _quantile(scores: np.ndarray, share: float) -> float:
    """The conformal quantile; or higher, if that would too often let through twice the `share`."""
    n_beyond = np.sum(bdtr(np.arange(len(scores)), len(scores), 2 * share) <= _TWICE_AS_MANY) - 1
    return max(np.quantile(scores, 1 - share, method="weibull"), np.sort(scores)[-1 - max(n_beyond, 0)])


def _centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median, and a deviation from the central quantiles. A long upper tail widens it."""
    low, centre, high = np.quantile(values, [1 - _CENTRAL, 0.5, _CENTRAL], axis=0, method="normal_unbiased")
    return centre, np.maximum(np.maximum((high - low) / 2, high - centre) / ndtri(_CENTRAL), _LEAST_SPREAD)
