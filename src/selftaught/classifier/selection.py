"""Questions about a pool: which samples to label next, and which are unlike the rest."""

import heapq
from collections.abc import Sequence

import numpy as np

from selftaught.learning.kernels import cosines_of

_NEIGHBOURS = 5  # more than a handful of copies of one junk file would have
_LEAST_LIKENESS = 1e-3  # of a sample to itself; breaks ties once everything else is covered


def outliers(cosines: np.ndarray, n: int) -> np.ndarray:
    """The samples least like their nearest neighbours."""
    return np.argsort(np.sort(cosines, axis=1)[:, -_NEIGHBOURS:].sum(axis=1), kind="stable")[:n]


def worth_labelling(
    cosines: np.ndarray, uncertainty: np.ndarray, membership: np.ndarray, n: int
) -> list[int]:
    """Greedy facility location: the samples that best stand for uncertain members of the target classes."""
    likeness = cosines.clip(0) ** 3
    np.fill_diagonal(likeness, _LEAST_LIKENESS)
    # Uncertainty counts for little, since the most uncertain samples are mostly of neighbouring classes.
    need, promise = (membership**2 * uncertainty**0.5).astype(np.float32), membership**3 * uncertainty**0.25
    chosen: list[int] = []
    for _ in range(min(n, len(uncertainty))):
        gains = (likeness @ need) * promise
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        likeness -= likeness[chosen[-1]].copy()
        likeness.clip(0, out=likeness)
    return chosen


class Picker:
    """Chooses samples to label, from the inner products of labelled and unlabelled samples together.

    `kernel` is overwritten. Nothing here depends on a label, so one picker serves every round.
    """

    def __init__(self, kernel: np.ndarray) -> None:
        self.likeness = np.exp(2 * (cosines_of(kernel)[0] - 1))
        np.fill_diagonal(self.likeness, 1)

    def pick(
        self,
        n: int,
        answered: Sequence[int] | np.ndarray = (),
        targets: np.ndarray | None = None,
        probabilities: np.ndarray | None = None,
        barred: Sequence[int] | np.ndarray = (),
    ) -> list[int]:
        """Up to `n` rows of the kernel, the best first.

        `targets` has a boolean row for each `answered` row, empty for "none of these". `probabilities` has
        a row for each row of the kernel. `barred` rows are not picked, and nothing is known of them.
        """
        likeness, answered = self.likeness, np.asarray(answered, int)
        doubt = np.ones(len(likeness), np.float32)
        if probabilities is not None and probabilities.shape[1] > 1:
            doubt -= np.diff(np.sort(probabilities)[:, -2:])[:, 0]
        cover = likeness[answered].max(axis=0, initial=0)
        free = np.setdiff1d(np.arange(len(likeness)), [*answered, *barred])
        heap, chosen = [(-np.inf, -1, int(row)) for row in free], list[int]()
        while heap and len(chosen) < n:
            _, picked_then, row = heapq.heappop(heap)
            if picked_then == len(chosen):
                chosen.append(row)
                cover = np.maximum(cover, likeness[row])
            else:
                heapq.heappush(heap, (-float((likeness[row] - cover).clip(0) @ doubt), len(chosen), row))
        return chosen
