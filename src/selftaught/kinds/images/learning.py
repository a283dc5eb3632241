"""Learning an image front end from example images, without their labels."""

from dataclasses import replace

import numpy as np

from selftaught.data import Samples
from selftaught.errors import InputError
from selftaught.execution import tracked
from selftaught.features.examples import map_examples
from selftaught.features.front_end import Options
from selftaught.features.windows import WindowCoder
from selftaught.kinds.images import recipes
from selftaught.kinds.images.front_end import ImageFrontEnd, ImageView
from selftaught.kinds.images.geometry import rotation
from selftaught.kinds.images.intensity import Intensity
from selftaught.kinds.images.statistics import PhotoStatistics

_MOST_IMAGES = 300  # more give no better atoms
_WINDOWS_PER_ATOM = 80  # a pass over fewer leaves the atoms rough
_SURVEYED_PIXELS = 1024  # of each image, for the intensity scale
_GLYPH_AUGMENTATIONS = 17  # photos gain nothing from small warps
_JITTER = 0.12  # the largest change of zoom, shear or shift: about as much as handwriting varies
_INVARIANCES = {
    "mirror": [np.diag([1.0, -1.0])],
    "flip": [np.diag([-1.0, 1.0])],
    "rotate": [rotation(degrees) for degrees in range(30, 360, 30)],
}


def learn(labelled: Samples, options: Options) -> ImageFrontEnd:
    """Learns from the labelled images alone. Atoms that also learn from a pool are no better."""
    rng = np.random.default_rng(options.seed)
    orientations = _orientations(options.vary)
    surveyed = list(map_examples(_survey, labelled, _MOST_IMAGES, rng, options.n_jobs))
    if not surveyed:
        raise InputError("none of the images could be read")
    side = int(np.median([side for side, _ in surveyed]))
    small = side <= recipes.LARGEST_SMALL_SIDE
    chosen = recipes.SMALL if small else recipes.LARGE
    front_end = ImageFrontEnd(
        intensity=Intensity.learn([pixels for _, pixels in surveyed], ordinary=not labelled.schema.width),
        usual_side=side,
        working_side=max(side for recipe in chosen for side in recipe.windows.sides),
        orientations=orientations,
        jitters=_jitters(_GLYPH_AUGMENTATIONS if small else 1),
        views=[],
        statistics=None if small else PhotoStatistics(),
    )
    counts = [_WINDOWS_PER_ATOM * recipe.n_atoms // min(len(labelled), _MOST_IMAGES) + 1 for recipe in chosen]

    def draw(image: np.ndarray, image_rng: np.random.Generator) -> list[np.ndarray]:
        """Some of the image's windows for each recipe."""
        oriented = front_end.oriented(image)[image_rng.integers(len(orientations))]
        cut = [recipe.windows.cut(oriented, 1)[0] for recipe in chosen]
        return [
            windows[image_rng.integers(len(windows), size=n)] for windows, n in zip(cut, counts, strict=True)
        ]

    examples = list(map_examples(draw, labelled, _MOST_IMAGES, rng, options.n_jobs, **front_end.decode_hints))
    views = []
    for i, recipe in enumerate(tracked(chosen, "Learning atoms", len(chosen))):
        windows = np.concatenate([image[i] for image in examples])
        coder = WindowCoder.learn(
            windows[rng.permutation(len(windows))],
            recipe.n_atoms,
            seed=options.seed,
            n_jobs=options.n_jobs,
            **recipe.coder,
        )
        views.append(ImageView(recipe.windows, coder, recipe.poolings))
    return replace(front_end, views=views)


def _survey(image: np.ndarray, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    height, width = image.shape[:2]
    y, x = (rng.integers(length, size=_SURVEYED_PIXELS) for length in (height, width))
    return np.sqrt(height * width), image[y, x]


def _orientations(vary: tuple[str, ...]) -> np.ndarray:
    matrices = [np.eye(2)]
    for name in vary:
        if name not in _INVARIANCES:
            raise InputError(f"vary takes {', '.join(_INVARIANCES)} for images, not {name!r}")
        matrices += [change @ matrix for change in _INVARIANCES[name] for matrix in matrices]
    return np.unique(np.round(matrices, 9) + 0.0, axis=0)


def _jitters(count: int) -> np.ndarray:
    """No change, then small affine warps, in opposite pairs so that none is favoured."""
    changes = np.random.default_rng(0).uniform(-1, 1, (count // 2, 2, 3)) * _JITTER
    pairs = np.stack([changes, -changes], axis=1).reshape(-1, 2, 3)
    return np.eye(2, 3) + np.concatenate([np.zeros((1, 2, 3)), pairs])[:count]
