"""Rounding for statistics that would otherwise be one sample's exact value, such as a median or a maximum."""

from collections.abc import Callable

import numpy as np

_STEPS = 8  # per scale: too coarse to give a value back, and too fine to matter to the features


def coarse(values: np.ndarray, scales: np.ndarray, how: Callable[..., np.ndarray] = np.rint) -> np.ndarray:
    """`values` on a grid of about an eighth of `scales`, or 0 where a scale is 0 or infinite."""
    usable = (scales > 0) & np.isfinite(scales)
    steps = np.exp2(np.rint(np.log2(np.where(usable, scales, 1) / _STEPS)))
    return np.where(usable, how(values / steps) * steps, 0).astype(values.dtype)
