"""Questions about a pool: which samples to label next, and which are unlike the rest."""

import heapq
from collections.abc import Sequence

import numpy as np

from selftaught.learning.kernels import cosines_of

_NEIGHBOURS = 5  # more than a handful of copies of one junk file would have


def outliers(cosines: np.ndarray, n: int) -> np.ndarray:
    """The samples least like their nearest neighbours."""
    return np.argsort(np.sort(cosines, axis=1)[:, -_NEIGHBOURS:].sum(axis=1), kind="stable")[:n]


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
