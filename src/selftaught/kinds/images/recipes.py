"""The default views: one set for small images such as glyphs, one for all others.

Sizes, weights and thresholds were chosen by accuracy on the benchmark tasks.
"""

from typing import Any, NamedTuple

from selftaught.kinds.images.views import Pooling, Windows

LARGEST_SMALL_SIDE = 48  # glyphs and icons; above it there is room for gradient descriptors at three scales


class Recipe(NamedTuple):
    windows: Windows
    poolings: list[Pooling]
    n_atoms: int
    coder: dict[str, Any]  # arguments of WindowCoder.learn


_MINOR = 0.2  # the weight of every block of a photo but its shape
_FLOOR = 0.03  # of contrast normalisation
_THRESHOLD = {"alpha": 0.25}
# Most of a photo's time goes here. Sparser codes lose accuracy on photos of many classes.
_LASSO = {
    "coding": "positive lasso",
    "alpha": 0.1,
    "sparsity": 0.12,
    "damping": None,
    "n_axes": 80,
    "tolerance": 0.3,
}
_UPRIGHT = Windows("gradients", (48,), size=3, step=4, floor=_FLOOR, margin=6, straighten=True)

SMALL = [
    Recipe(_UPRIGHT, [Pooling("upright shape", 1.0, 4, "sums")], 256, _THRESHOLD),
    Recipe(
        Windows("patches", (28,), size=8, step=1, floor=_FLOOR, margin=3),
        [Pooling("shape", 0.5, 4, "sums")],
        256,
        _THRESHOLD,
    ),
]

LARGE = [
    Recipe(
        Windows("gradients", (128, 90, 64), size=4, step=4, floor=_FLOOR),
        [Pooling("shape", 1.0, 4, "peaks"), Pooling("parts", _MINOR, 1, "sums")],
        2048,
        _LASSO,
    ),
    Recipe(
        Windows("patches", (80,), size=5, step=2, floor=_FLOOR),
        [Pooling("colour layout", _MINOR, 3, "peaks"), Pooling("colour", _MINOR, 1, "sums")],
        256,
        _THRESHOLD | {"damping": 0.1},
    ),
    Recipe(
        Windows("grain", (), size=11, step=1600, floor=_FLOOR),
        [Pooling("texture", _MINOR, 1, "sums")],
        256,
        _THRESHOLD,
    ),
    Recipe(_UPRIGHT, [Pooling("upright shape", _MINOR, 4, "sums")], 128, _THRESHOLD),
]
