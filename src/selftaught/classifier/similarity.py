"""A pool ranked by likeness to a few examples."""

from collections.abc import Sequence

import numpy as np

_SHARPNESS = 4  # of the soft maximum: a sample counts if it is like any example, and more if like several


def most_alike(
    cosines: np.ndarray, examples: Sequence[int], n: int, barred: Sequence[int] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """The `n` rows most like the rows `examples`, the best first, and their likeness.

    `cosines` is what `EncodedSamples.cosines` gives. Neither an example nor a `barred` row comes back.
    """
    scores = likeness(cosines[:, list(examples)])
    ranked = np.argsort(-scores, kind="stable")
    ranked = ranked[~np.isin(ranked, [*examples, *barred])][:n]
    return ranked, scores[ranked]


def likeness(cosines: np.ndarray) -> np.ndarray:
    """From -1 to 1, for each row of a (samples, examples) matrix."""
    return np.log(np.exp(_SHARPNESS * cosines).mean(axis=1)) / _SHARPNESS
