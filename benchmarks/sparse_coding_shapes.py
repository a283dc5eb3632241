"""The problems that the solvers are timed on: real rows, and dictionaries learned from other rows."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from selftaught import DictionaryLearner


class Shape(NamedTuple):
    source: str
    size: int  # the side of a patch, or the length of a window
    atoms: int
    alpha: float
    rows: int

    @property
    def name(self):
        return f"{self.source} {self.size}" + ("" if self.source == "vibration" else f"x{self.size}")


SHAPES = [
    Shape("grey", 6, 64, 0.35, 1_000_000),
    Shape("grey", 8, 256, 0.1, 100_000),
    Shape("grey", 8, 256, 0.02, 20_000),
    Shape("vibration", 128, 1024, 0.15, 50_000),
    Shape("colour", 8, 4096, 0.1, 20_000),
    Shape("grey", 16, 1024, 0.02, 5_000),
    Shape("digits", 28, 1024, 0.05, 5_000),
    Shape("colour", 26, 2048, 0.05, 5_000),
    Shape("grey", 16, 1024, 0.1, 100),
    Shape("grey", 16, 1024, 0.1, 1),
    Shape("grey", 8, 256, 0.1, 1),
]
LEARNING = [
    Shape("grey", 6, 64, 0.2, 512_000),
    Shape("grey", 8, 256, 0.1, 204_800),
    Shape("vibration", 128, 1024, 0.15, 102_400),
    Shape("grey", 16, 512, 0.1, 102_400),
]
K_SPARSE = [  # with the non-zeros of each code
    (Shape("grey", 6, 64, 0, 512_000), 4),
    (Shape("grey", 8, 256, 0, 204_800), 8),
    (Shape("vibration", 128, 1024, 0, 102_400), 10),
    (Shape("grey", 16, 512, 0, 102_400), 16),
]


@cache
def _photos(shared, mode):
    files = sorted(Path(shared, "data/bsds500/images").glob("*.jpg"))
    return [np.atleast_3d(Image.open(file).convert(mode)) for file in files]


def _windows(arrays, size, count, rng):
    per_array = -(-count // len(arrays))
    windows = []
    for array in arrays:
        axes = (0, 1) if array.ndim == 3 else (0,)
        view = np.lib.stride_tricks.sliding_window_view(array, [size] * len(axes), axes)
        places = tuple(rng.integers(view.shape[axis], size=per_array) for axis in axes)
        windows.append(view[places].reshape(per_array, -1))
    return rng.permutation(np.concatenate(windows))[:count]


def rows(shared, shape, count, held_out):
    """Centred float32 rows of unit norm. Held-out rows come from other photos, recordings or digits."""
    rng, half = np.random.default_rng(int(held_out)), slice(int(held_out), None, 2)
    if shape.source == "digits":
        X = np.load(Path(shared, "data/mnist/mnist.npz"))["X"][half].reshape(-1, 784)[:count]
    elif shape.source == "vibration":
        X = _windows(np.load(Path(shared, "data/cwru_bearing/pool.npz"))["X"][half], shape.size, count, rng)
    else:
        X = _windows(_photos(shared, "L" if shape.source == "grey" else "RGB")[half], shape.size, count, rng)
    X = X - X.mean(axis=1, keepdims=True, dtype=np.float32)
    return X / np.linalg.norm(X, axis=1, keepdims=True).clip(1e-9)


def problem(shared, shape, folder):
    """Held-out rows and a dictionary, which is kept in `folder` for the next run."""
    file = Path(folder, f"{shape.name} {shape.atoms}.npy")
    if not file.exists():
        learner = DictionaryLearner(shape.atoms, alpha=0.1, max_iter=1, random_state=0)
        np.save(file, learner.fit(rows(shared, shape, 20_000, held_out=False)).components_)
    return rows(shared, shape, shape.rows, held_out=True), np.load(file)
