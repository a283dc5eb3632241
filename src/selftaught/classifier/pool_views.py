"""Questions about a pool: which samples to label next, and which are unlike the rest."""

import numpy as np

from selftaught.classifier.kernels import Span, cosines_of, weighted_sum
from selftaught.features.front_end import FrontEnd, Matrix


def similarities(front_end: FrontEnd, channels: list[Matrix], n_jobs: int | None) -> np.ndarray:
    """The cosine between each pair of samples."""
    kernels = (Span(rows, rows.shape[0]).gram(n_jobs) for rows in channels)
    return cosines_of(weighted_sum([channel.weight for channel in front_end.feature_blocks], kernels))[0]


def loneliest(cosines: np.ndarray, n: int) -> np.ndarray:
    """The samples least like their five nearest neighbours."""
    return np.argsort(np.sort(cosines, axis=1)[:, -5:].sum(axis=1), kind="stable")[:n]


def worth_labelling(cosines: np.ndarray, doubt: np.ndarray, belonging: np.ndarray, n: int) -> list[int]:
    """Greedily, the samples that best stand for the doubtful ones that seem to belong to a class."""
    likeness = cosines.clip(0) ** 3
    np.fill_diagonal(likeness, 1e-3)  # breaks ties once everything else is covered
    # Doubt counts for little, since the most doubtful samples are mostly of neighbouring classes.
    need, promise = (belonging**2 * doubt**0.5).astype(np.float32), belonging**3 * doubt**0.25
    chosen: list[int] = []
    for _ in range(min(n, len(doubt))):
        gains = (likeness @ need) * promise
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        likeness -= likeness[chosen[-1]].copy()
        likeness.clip(0, out=likeness)
    return chosen
