"""What every way to describe places offers."""

from typing import Any, Protocol

import numpy as np


class Places(Protocol):
    def weights(self, front_end: Any) -> np.ndarray:
        """Of the views. A kind's own views add up to 1."""

    def views(self, front_end: Any, value: Any) -> list[np.ndarray]:
        """Of one decoded sample, at each scale: rows x columns x features. A recording has one row."""


def own_features(front_end: Any) -> Any:
    """`front_end` without its pretrained encoder, if it has one."""
    return front_end.base if front_end.encoder_name else front_end
