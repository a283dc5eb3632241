"""The features of Wang, Nie and Huang (2013): a histogram of visual words of dense SIFT."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from selftaught.data import Samples
from selftaught.errors import InputError
from selftaught.execution import map_blocks, row_blocks, tracked
from selftaught.features.examples import map_examples
from selftaught.kinds.images.gradients import gradient_windows

_CELLS = (2, 4, 6, 8)  # descriptors of radius 4, 8, 12 and 16 pixels
_GRID_STEP = 10  # pixels
_LONGEST_SIDE = 320  # as the paper's photos
_EXAMPLE_IMAGES, _EXAMPLE_DESCRIPTORS = 300, 30_000  # a hundred descriptors for each word


@dataclass(frozen=True)
class VisualWords:
    """k-means centres of descriptors, one per row."""

    words: np.ndarray

    @classmethod
    def learn(
        cls, images: Samples, n_words: int = 300, seed: int = 0, n_jobs: int | None = None
    ) -> "VisualWords":
        """Cluster the descriptors of a random sample of `images`."""
        from sklearn.cluster import MiniBatchKMeans

        if not images.traits.is_picture:
            raise InputError(f"visual words describe images, and these samples are of kind {images.kind}")
        each = _EXAMPLE_DESCRIPTORS // min(len(images), _EXAMPLE_IMAGES)

        def draw(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            return rng.permutation(_descriptors(image))[:each]

        rng = np.random.default_rng(seed)
        drawn = list(map_examples(draw, images, _EXAMPLE_IMAGES, rng, n_jobs, min_side=_LONGEST_SIDE))
        if sum(map(len, drawn)) < n_words:
            raise InputError(f"too few readable images to learn {n_words} visual words")
        means = MiniBatchKMeans(n_words, batch_size=4096, n_init=1, max_iter=10, random_state=seed)
        return cls(means.fit(np.concatenate(drawn)).cluster_centers_)

    def transform(self, images: Samples, n_jobs: int | None = None) -> tuple[np.ndarray, dict[int, str]]:
        """The square root of each word's share, a row per readable image; and why the others are not."""

        def count(rows: slice) -> tuple[list[np.ndarray], dict[int, str]]:
            values, problems = images[rows].decode(min_side=_LONGEST_SIDE)
            return list(map(self._histogram, values)), {rows.start + i: why for i, why in problems.items()}

        blocks, histograms = row_blocks(len(images), 16), []
        problems: dict[int, str] = {}
        for found, missed in tracked(map_blocks(count, blocks, n_jobs), "Counting words", len(blocks)):
            histograms += found
            problems |= missed
        return np.array(histograms).reshape(-1, len(self.words)), problems

    def _histogram(self, image: np.ndarray) -> np.ndarray:
        closeness = _descriptors(image) @ self.words.T - 0.5 * (self.words**2).sum(axis=1)
        return np.sqrt(np.bincount(closeness.argmax(axis=1), minlength=len(self.words)) / len(closeness))


def _descriptors(image: np.ndarray) -> np.ndarray:
    grey, found = _grey(image), []
    for cell in _CELLS:
        step = round(_GRID_STEP / cell)
        found.append(gradient_windows(grey, cell)[::step, ::step].reshape(-1, 128))
    return np.concatenate(found)


def _grey(image: np.ndarray) -> np.ndarray:
    """From 0 to 1, no larger than the paper's photos and no smaller than the widest descriptor."""
    grey = np.nan_to_num(image.mean(axis=2, dtype=np.float32))
    grey = grey / 255 if image.dtype == np.uint8 else (grey - grey.min()) / (np.ptp(grey) or 1)
    shrink = min(1, _LONGEST_SIDE / max(grey.shape))
    height, width = (max(round(side * shrink), 4 * max(_CELLS)) for side in grey.shape)
    return np.asarray(Image.fromarray(grey).resize((width, height), Image.Resampling.BILINEAR))
