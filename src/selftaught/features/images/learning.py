"""Learning an image front end from labelled images and a pool, without their labels."""

from dataclasses import replace

import numpy as np

from selftaught.data import Samples
from selftaught.errors import InputError
from selftaught.execution import tracked
from selftaught.features.examples import map_examples
from selftaught.features.front_end import Options
from selftaught.features.images import recipes
from selftaught.features.images.front_end import ImageFrontEnd, View
from selftaught.features.images.geometry import turning
from selftaught.features.images.intensity import Intensity
from selftaught.features.windows import WindowCoder

_MOST_IMAGES = 300  # from each of the labelled images and the pool
_WINDOWS_PER_ATOM = 80
_CHANGES = {
    "mirror": [np.diag([1.0, -1.0])],
    "flip": [np.diag([-1.0, 1.0])],
    "rotate": [turning(degrees) for degrees in range(30, 360, 30)],
}


def learn(labelled: Samples, pool: Samples | None, options: Options) -> ImageFrontEnd:
    """Size and intensity come from the labelled images; whitening and atoms from them and the pool."""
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
        jitters=_jitters(17 if small else 1),
        views=[],
    )
    examples = [
        _example_windows(front_end, chosen, source, share, rng, options)
        for source, share in _shares(labelled, pool)
    ]
    views = []
    for i, recipe in enumerate(tracked(chosen, "Learning atoms", len(chosen))):
        windows = rng.permutation(np.concatenate([image[i] for source in examples for image in source]))
        coder = WindowCoder.learn(
            windows, recipe.n_atoms, seed=options.seed, n_jobs=options.n_jobs, **recipe.coder
        )
        views.append(View(recipe.windows, coder, recipe.poolings))
    return replace(front_end, views=views)


def _shares(labelled: Samples, pool: Samples | None) -> list[tuple[Samples, float]]:
    """Of the example windows. The pool gives half, unless it has fewer images to give them from."""
    if pool is None:
        return [(labelled, 1.0)]
    share = min(0.5, len(pool) / (len(pool) + min(len(labelled), _MOST_IMAGES)))
    return [(labelled, 1 - share), (pool, share)]


def _survey(image: np.ndarray, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    height, width = image.shape[:2]
    return np.sqrt(height * width), image[rng.integers(height, size=1024), rng.integers(width, size=1024)]


def _example_windows(
    front_end: ImageFrontEnd,
    chosen: list[recipes.Recipe],
    samples: Samples,
    share: float,
    rng: np.random.Generator,
    options: Options,
) -> list[list[np.ndarray]]:
    """Per image, some of its windows for each recipe."""
    per_atom = share * _WINDOWS_PER_ATOM / min(len(samples), _MOST_IMAGES)

    def draw(image: np.ndarray, own: np.random.Generator) -> list[np.ndarray]:
        scenes = front_end.scenes(image)
        scene = scenes[own.integers(len(scenes))]
        cut = [(recipe.windows.cut(scene)[0], int(per_atom * recipe.n_atoms) + 1) for recipe in chosen]
        return [windows[own.integers(len(windows), size=count)] for windows, count in cut]

    return list(map_examples(draw, samples, _MOST_IMAGES, rng, options.n_jobs, **front_end.decode_hints))


def _orientations(vary: tuple[str, ...]) -> np.ndarray:
    matrices = [np.eye(2)]
    for name in vary:
        if name not in _CHANGES:
            raise InputError(f"vary takes {', '.join(_CHANGES)} for images, not {name!r}")
        matrices += [change @ matrix for change in _CHANGES[name] for matrix in matrices]
    return np.unique(np.round(matrices, 9) + 0.0, axis=0)


def _jitters(count: int) -> np.ndarray:
    """No change, then small turns, shears, zooms and shifts, in opposite pairs so that none is favoured."""
    changes = np.random.default_rng(0).uniform(-1, 1, (count // 2, 2, 3)) * [
        [0.12, 0.2, 0.05],
        [0.2, 0.12, 0.05],
    ]
    pairs = np.stack([changes, -changes], axis=1).reshape(-1, 2, 3)
    return np.eye(2, 3) + np.concatenate([np.zeros((1, 2, 3)), pairs])[:count]
