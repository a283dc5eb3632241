"""The front end for audio, and how it is learned."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from selftaught.data import Clip, Samples
from selftaught.errors import InputError
from selftaught.execution import map_blocks
from selftaught.features.examples import map_examples
from selftaught.features.front_end import Blocks, FeatureBlock, FrontEnd, Options
from selftaught.features.scaling import Standardiser
from selftaught.features.windows import WindowCoder
from selftaught.kinds.audio.patches import PatchCoder, PatchShape
from selftaught.kinds.audio.spectrogram import Augmentation, MelSettings
from selftaught.kinds.audio.statistics import Statistics
from selftaught.store import stored

_HIGHEST_RATE = 32_000  # above 16 kHz there is little to hear, and codecs differ
_RATE_QUANTILE = 0.25  # low, so that bandwidth that only some recorders have does not pass for a class
_MOST_CLIPS, _EXAMPLE_WINDOWS, _N_ATOMS = 100, 4000, 64  # more of any gain nothing
_DAMPING = 0.7  # of the standardisation; few clips estimate a variance poorly
_AUGMENTATIONS = [
    Augmentation(),
    Augmentation(pitch=1.08, speed=1.2),
    Augmentation(pitch=1 / 1.08, speed=1 / 1.2),
    Augmentation(kept=(0, 0.7)),
    Augmentation(kept=(0.3, 1)),
    Augmentation(pitch=1.08, speed=1 / 1.2),
    Augmentation(pitch=1 / 1.08, speed=1.2),
    Augmentation(kept=(0.15, 0.85)),
]
# name: (frames, bands, width, height, stride, zones, phases), damping of the whitening, threshold
_SCALES = {
    "grain": (PatchShape(1, 1, 8, 8, 2, 6, 4), 0.15, 0.2),
    "gestures": (PatchShape(3, 2, 6, 8, 1, 7, 6), 1.0, 0.12),
    "tones": (PatchShape(4, 1, 4, 12, 1, 6, 1), 0.5, 0.12),
    "rhythm": (PatchShape(3, 4, 16, 3, 2, 4, 2), 0.3, 0.12),
    "formants": (PatchShape(2, 2, 4, 16, 1, 5, 6), 1.0, 0.12),
    "frames": (PatchShape(1, 2, 8, 32, 2, 1, 6), 0.1, 0.2),
}
_WEIGHTS = {
    "timbre": 3.5,
    "spectrum": 0.6,
    "modulation": 0.5,
    "grain": 1.7,
    "gestures": 2.0,
    "tones": 0.8,
    "rhythm": 0.8,
    "formants": 0.8,
    "frames": 0.8,
    "peaks": 0.8,
}


@stored("audio-front-end", rate=384_000)
@dataclass
class AudioFrontEnd(FrontEnd):
    rate: int
    coders: dict[str, PatchCoder]
    weights: dict[str, float]
    scalers: dict[str, Standardiser]
    mel: MelSettings = field(default_factory=MelSettings)
    statistics: Statistics = field(default_factory=Statistics)

    @property
    def feature_blocks(self) -> list[FeatureBlock]:
        return [FeatureBlock(name, weight) for name, weight in self.weights.items()]

    @property
    def n_augmentations(self) -> int:
        return len(_AUGMENTATIONS)

    @property
    def batch_size(self) -> int:
        return 8

    @property
    def decode_hints(self) -> dict[str, Any]:
        return {"rate": self.rate}

    def encode(self, values: list[Clip], augmentation: int = 0) -> Blocks:
        measured = [self.measure(clip, _AUGMENTATIONS[augmentation]) for clip in values]
        return [
            self.scalers[name](np.array([m[name] for m in measured], np.float32)) for name in self.weights
        ]

    def patterns(self, n: int) -> list[np.ndarray]:
        """Atoms of every scale as spectrogram patches: bands from low to high, by frames."""
        atoms = [c.coder.patterns.reshape(-1, c.shape.width, c.shape.height) for c in self.coders.values()]
        return [atom.T for same_rank in zip(*atoms, strict=True) for atom in same_rank][:n]

    def measure(self, clip: Clip, augmentation: Augmentation) -> dict[str, np.ndarray]:
        """Every feature block of one clip, before its scaler."""
        spectrogram = self.mel.spectrogram(clip, self.rate, augmentation)
        codes = {name: coder.encode(spectrogram) for name, coder in self.coders.items()}
        peaks = np.concatenate([peaks for _, peaks in codes.values()])
        return (
            {name: means for name, (means, _) in codes.items()}
            | {"peaks": peaks}
            | self.statistics(spectrogram)
        )


def learn(labelled: Samples, options: Options) -> AudioFrontEnd:
    """From the labelled clips alone: a pool's atoms are no better, and those of noise are worse."""
    rng = np.random.default_rng(options.seed)
    rates = list(map_examples(lambda clip, _: clip.rate, labelled, _MOST_CLIPS, rng, options.n_jobs))
    if not rates:
        raise InputError("none of the clips could be read")
    rate = int(min(np.quantile(rates, _RATE_QUANTILE, method="lower"), _HIGHEST_RATE))
    drawn = _draw(labelled, rate, rng, options)

    def learn_coder(name: str) -> PatchCoder:
        shape, damping, alpha = _SCALES[name]
        windows = np.vstack([found[name] for found in drawn])
        return PatchCoder(
            shape,
            WindowCoder.learn(windows, _N_ATOMS, alpha=alpha, damping=damping, seed=options.seed, n_jobs=1),
        )

    coders = dict(zip(_SCALES, map_blocks(learn_coder, _SCALES, options.n_jobs), strict=True))
    front_end = AudioFrontEnd(rate, coders, dict(_WEIGHTS), {})

    def measure(clip: Clip, _: np.random.Generator) -> dict[str, np.ndarray]:
        return front_end.measure(clip, Augmentation())

    measured = list(map_examples(measure, labelled, _MOST_CLIPS, rng, options.n_jobs, rate=rate))
    for name in _WEIGHTS:
        front_end.scalers[name] = Standardiser.learn(
            np.array([m[name] for m in measured], np.float32), _DAMPING
        )
    return front_end


def _draw(
    samples: Samples, rate: int, rng: np.random.Generator, options: Options
) -> list[dict[str, np.ndarray]]:
    each = _EXAMPLE_WINDOWS // min(len(samples), _MOST_CLIPS)

    def draw(clip: Clip, own: np.random.Generator) -> dict[str, np.ndarray]:
        spectrogram = MelSettings().spectrogram(clip, rate, Augmentation())
        return {name: shape.draw(spectrogram, each, own) for name, (shape, _, _) in _SCALES.items()}

    return list(map_examples(draw, samples, _MOST_CLIPS, rng, options.n_jobs, rate=rate))
