"""A kind of data that the library does not know: a path through the plane, as a file of "x y" lines."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from selftaught.data.kind import Kind
from selftaught.data.messages import parsing
from selftaught.features.front_end import FeatureBlock, FrontEnd
from selftaught.features.parts import GridParts
from selftaught.store import stored


@stored("toy-headings")
@dataclass
class Headings(FrontEnd):
    """How far a path runs in each direction."""

    n_directions: int = 8

    @property
    def feature_blocks(self):
        return [FeatureBlock("headings")]

    def encode(self, values, augmentation=0):
        steps = (np.diff(path @ [1, 1j]) for path in values)
        rows = [
            np.histogram(np.angle(s), self.n_directions, (-np.pi, np.pi), weights=abs(s))[0] for s in steps
        ]
        return [np.array(rows, np.float32)]


class Paths(Kind):
    noun, plural, suffixes = "path", "paths", (".xy",)

    def decode(self, item, schema, encoding, **hints):
        with parsing("a path"):
            return item if isinstance(item, np.ndarray) else np.loadtxt(item)

    def blank(self, schema):
        return [np.zeros((2, 2))]

    def learn(self, labelled, pool, options):
        return Headings()

    def parts(self, value, schema, front_end, most):
        return GridParts(value, (len(value),), _halted, most)

    def preview(self, value, schema, side):
        image = Image.new("L", (side, side), "white")
        ImageDraw.Draw(image).line(((value - value.min()) / np.ptp(value) * side).ravel().tolist())
        return image


def _halted(path, cover):
    return np.cumsum(np.diff(path, axis=0, prepend=path[:1]) * (1 - cover[:, None]), axis=0)


def write_paths(folder, n, seed):
    """All go east for 30 points, and then turn north or south for 30."""
    rng = np.random.default_rng(seed)
    for name, turn in {"left": 1, "right": -1}.items():
        (folder / name).mkdir(parents=True)
        for number in range(n):
            steps = np.repeat([[1, 0], [0, turn]], 30, axis=0) + 0.3 * rng.normal(size=(60, 2))
            np.savetxt(folder / name / f"{number}.xy", steps.cumsum(axis=0))
    return folder


KIND = Paths()
