"""Questions about a pool: which samples to label next, and which are unlike the rest."""

import numpy as np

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
