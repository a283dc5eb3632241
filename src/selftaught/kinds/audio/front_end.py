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
from selftaught.kinds.audio.spectrogram import MelSettings
from selftaught.kinds.audio.statistics import ClipStatistics
from selftaught.store import stored

_HIGHEST_RATE = 32_000  # above 16 kHz there is little to hear, and codecs differ
_RATE_QUANTILE = 0.25  # low, so that bandwidth that only some recorders have does not pass for a class
_MOST_CLIPS, _EXAMPLE_WINDOWS, _N_ATOMS = 100, 4000, 64  # more of any gain nothing
_DAMPING = 1.0  # of the standardisation, since few clips estimate a variance poorly
_THRESHOLD = 0.15  # of the codes of whitened patches of length 1
# name: (frames, bands, width, height, stride, zones, phases)
_SCALES = {
    "grain": PatchShape(1, 1, 8, 8, 2, 6, 4),
    "gestures": PatchShape(3, 2, 6, 8, 1, 7, 6),
    "tones": PatchShape(4, 1, 4, 12, 1, 6, 1),
    "rhythm": PatchShape(3, 4, 16, 3, 2, 4, 2),
    "formants": PatchShape(2, 2, 4, 16, 1, 5, 6),
}
_WEIGHTS = {"timbre": 1.0, "spectrum": 1.0, "modulation": 0.5} | dict.fromkeys([*_SCALES, "peaks"], 1.0)


@stored("audio-front-end", rate=384_000)
@dataclass
class AudioFrontEnd(FrontEnd):
    rate: int
    coders: dict[str, PatchCoder]
    weights: dict[str, float]
    scalers: dict[str, Standardiser]
    mel: MelSettings = field(default_factory=MelSettings)
    statistics: ClipStatistics = field(default_factory=ClipStatistics)

    @property
    def feature_blocks(self) -> list[FeatureBlock]:
        return [FeatureBlock(name, weight) for name, weight in self.weights.items()]

    @property
    def batch_size(self) -> int:
        return 8

    @property
    def decode_hints(self) -> dict[str, Any]:
        return {"rate": self.rate}

    def encode(self, values: list[Clip], augmentation: int = 0) -> Blocks:
        measured = [self.measure(clip) for clip in values]
        return [
            self.scalers[name](np.array([m[name] for m in measured], np.float32)) for name in self.weights
        ]

    def patterns(self, n: int) -> list[np.ndarray]:
        """Atoms of every scale as spectrogram patches: bands from low to high, by frames."""
        atoms = [c.coder.patterns.reshape(-1, c.shape.width, c.shape.height) for c in self.coders.values()]
        return [atom.T for same_rank in zip(*atoms, strict=True) for atom in same_rank][:n]

    def measure(self, clip: Clip) -> dict[str, np.ndarray]:
        """Every feature block of one clip, before its scaler."""
        spectrogram = self.mel.spectrogram(clip, self.rate)
        codes = {name: coder.encode(spectrogram) for name, coder in self.coders.items()}
        peaks = np.concatenate([peaks for _, peaks in codes.values()])
        return (
            {name: means for name, (means, _) in codes.items()}
            | {"peaks": peaks}
            | self.statistics(spectrogram)
        )


def learn(labelled: Samples, options: Options) -> AudioFrontEnd:
    """Learns from the labelled clips alone. A pool's atoms are no better, and those of noise are worse."""
    rng = np.random.default_rng(options.seed)
    rates = list(map_examples(lambda clip, _: clip.rate, labelled, _MOST_CLIPS, rng, options.n_jobs))
    if not rates:
        raise InputError("none of the clips could be read")
    rate = int(min(np.quantile(rates, _RATE_QUANTILE, method="lower"), _HIGHEST_RATE))
    drawn = _draw(labelled, rate, rng, options)

    def learn_coder(name: str) -> PatchCoder:
        windows = np.vstack([found[name] for found in drawn])
        coder = WindowCoder.learn(windows, _N_ATOMS, alpha=_THRESHOLD, seed=options.seed, n_jobs=1)
        return PatchCoder(_SCALES[name], coder)

    coders = dict(zip(_SCALES, map_blocks(learn_coder, _SCALES, options.n_jobs), strict=True))
    front_end = AudioFrontEnd(rate, coders, dict(_WEIGHTS), {})

    def measure(clip: Clip, _: np.random.Generator) -> dict[str, np.ndarray]:
        return front_end.measure(clip)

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

    def draw(clip: Clip, clip_rng: np.random.Generator) -> dict[str, np.ndarray]:
        spectrogram = MelSettings().spectrogram(clip, rate)
        return {name: shape.draw(spectrogram, each, clip_rng) for name, shape in _SCALES.items()}

    return list(map_examples(draw, samples, _MOST_CLIPS, rng, options.n_jobs, rate=rate))
