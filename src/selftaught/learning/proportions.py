"""What a uniform random sample says about the heap that it was drawn from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from selftaught.store import stored

RISK, Z = 0.1, 1.645  # of 90% intervals and promises
_START_RATIO = 4  # between the sizes at which a search for a threshold begins


@stored("interval")
@dataclass(frozen=True)
class Interval:
    """An estimate and its 90% interval."""

    value: float
    low: float
    high: float


def binomial_interval(hits: Any, misses: Any, cautious: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The ends of Wilson's 90% interval for the share of hits. With no samples, it is from 0 to 1.

    A `cautious` one has the continuity correction, and so holds even for a few samples with hardly a miss.
    """
    size = np.maximum(hits + misses, 1e-9)

    def end(side: int) -> np.ndarray:
        count = np.clip(hits + side * cautious / 2, 0, size)
        reach = Z * np.sqrt(count * (1 - count / size) + Z**2 / 4)
        return (count + Z**2 / 2 + side * reach) / (size + Z**2)

    return end(-1), end(1)


def stratified_total(hits: np.ndarray, checked: np.ndarray, unchecked: np.ndarray, guess: Any) -> np.ndarray:
    """How many of the `unchecked` samples are hits: the estimate, and the ends of its interval.

    Each argument has a row per stratum. `guess` is the share of hits where no sample was checked. The
    intervals for the strata are joined as Newcombe (1998) joins two.
    """
    shares = np.where(checked, hits / checked.clip(1), guess)
    # The unchecked samples vary too, which makes the checked ones worth less.
    worth = checked * unchecked / (checked + unchecked).clip(1)
    low, high = binomial_interval(shares * worth, (1 - shares) * worth)
    total = np.sum(unchecked * shares, axis=0)
    below, above = (np.linalg.norm(unchecked * (end - shares), axis=0) for end in (low, high))
    return np.array([total, total - below, total + above])


def fewest_for(precision: float, risk: float = RISK) -> int:
    """So many samples without a mistake prove the precision."""
    return int(np.ceil(np.log(risk) / np.log(precision)))


def least_confidence(confidence: np.ndarray, right: np.ndarray, precision: float) -> float | None:
    """The lowest confidence from which up the precision is proved; None if there is none.

    Thresholds are tested from the top down until one fails, which needs no correction for their number
    (fixed-sequence testing). A large sample shares the risk among several starts, so that one early mistake
    does not end the search.
    """
    order = np.argsort(-confidence, kind="stable")
    sizes = np.flatnonzero(np.diff(confidence[order], append=-np.inf)) + 1  # equals are taken together
    hits = np.cumsum(right[order])[sizes - 1]
    n_starts = 1 + max(0, int(np.log(len(right) / fewest_for(precision)) / np.log(_START_RATIO)))
    proved = betaincinv(hits + 1e-9, sizes - hits + 1, RISK / n_starts) >= precision
    starts = np.searchsorted(
        sizes, fewest_for(precision, RISK / n_starts) * _START_RATIO ** np.arange(n_starts)
    )
    proved = np.append(proved, False)
    ends = [start + proved[start:].argmin() - 1 for start in starts if proved[start]]
    return float(confidence[order][sizes[max(ends)] - 1]) if ends else None
