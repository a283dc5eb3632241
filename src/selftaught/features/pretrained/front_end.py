"""A front end with an encoder's embedding after its own feature blocks."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selftaught.data import Samples
from selftaught.errors import InputError
from selftaught.features.encoding import map_batches
from selftaught.features.examples import random_rows
from selftaught.features.front_end import Blocks, FeatureBlock, FrontEnd
from selftaught.features.pretrained.choice import are_photos
from selftaught.features.pretrained.encoder import NETWORKS, RECIPE, Encoder
from selftaught.features.pretrained.pictures import squared
from selftaught.features.pretrained.products import Products
from selftaught.features.pretrained.sounds import heard
from selftaught.features.pretrained.source import Source, locate
from selftaught.store import stored

# Prior weights against all other feature blocks together; the head moves them as far as the labels ask.
_WEIGHTS = {"text": 1.0, "photo": 4.0, "icon": 0.04, "audio": 0.7}
_FOR_CENTRE = 256  # samples
_PICTURES_AT_ONCE = 8  # more gain nothing on a CPU, and leave cores idle at the end


@stored("pretrained-front-end", size=48_000, recipe=RECIPE)
@dataclass
class PretrainedFrontEnd(FrontEnd):
    """Augmentations change the features of `base` only, so the encoder sees each sample once."""

    base: Any
    source: Source
    kind: str
    size: int  # the side of a picture, the most tokens of a text, or the rate of a sound
    weight: float
    recipe: int = 1  # that of format 1, which did not record it
    products: Products | None = None  # a second block, which shares the weight

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.source, self.kind, self.recipe)

    @property
    def feature_blocks(self) -> list[FeatureBlock]:
        names = ["encoder", "encoder products"] if self.products else ["encoder"]
        return [*self.base.feature_blocks, *(FeatureBlock(name, self.weight / len(names)) for name in names)]

    @property
    def n_augmentations(self) -> int:
        return self.base.n_augmentations

    @property
    def batch_size(self) -> int:
        return min(self.base.batch_size, _PICTURES_AT_ONCE) if self.kind == "image" else self.base.batch_size

    @property
    def decode_hints(self) -> dict[str, Any]:
        hints = self.base.decode_hints
        return hints | {"min_side": max(hints["min_side"], self.size)} if "min_side" in hints else hints

    @property
    def pool_budget(self) -> int:
        return self.base.pool_budget

    @property
    def whitening_strength(self) -> float:
        return self.base.whitening_strength

    @property
    def separation_gain(self) -> float:
        return 0  # it would give the encoder all the weight, though the other blocks still correct it

    @property
    def encoder_name(self) -> str:
        return self.source.name

    def patterns(self, n: int) -> list[Any]:
        return self.base.patterns(n)

    def for_labelled(self, labelled: Samples) -> FrontEnd:
        return replace(self, base=self.base.for_labelled(labelled))

    def without_pool(self, labelled: Blocks) -> tuple[FrontEnd, Callable[[Blocks], Blocks]]:
        cut = len(self.base.feature_blocks)
        base, convert = self.base.without_pool(labelled[:cut])
        if base is self.base:
            return self, list
        return self.around(base), lambda blocks: [*convert(blocks[:cut]), *blocks[cut:]]

    def around(self, base: FrontEnd) -> "PretrainedFrontEnd":
        """The same encoder, with the same share of the weight, beside other features."""
        return replace(self, base=base, weight=self.weight * _total_weight(base) / _total_weight(self.base))

    def encode(self, values: list[Any], augmentation: int = 0) -> Blocks:
        embedded = self.embed(values)  # first, so that no thread meets a half-imported PyTorch
        blocks = [*self.base.encode(values, augmentation), embedded]
        return [*blocks, self.products(embedded)] if self.products else blocks

    def embed(self, values: list[Any]) -> np.ndarray:
        """The embeddings alone."""
        if self.kind == "image":
            values = [squared(self._as_bytes(image), self.size) for image in values]
        elif self.kind == "audio":
            values = [heard(clip, self.size) for clip in values]
        return self.encoder.embed(values, self.size)

    def with_products(self, samples: Samples, n_jobs: int | None) -> "PretrainedFrontEnd":
        """With the block of products, centred on some of `samples`."""
        some = samples[random_rows(len(samples), _FOR_CENTRE, np.random.default_rng(0))]
        batches = map_batches(self, some, lambda values: [self.embed(values)], n_jobs=n_jobs)
        centre = np.vstack([batch.result[0] for batch in batches if batch.result]).mean(axis=0)
        return replace(self, products=Products(centre))

    def text_directions(self, texts: list[str]) -> tuple[int, np.ndarray] | None:
        """The index of the encoder's block, and a row per text: `block @ rows.T` are zero-shot cosines.

        None if the encoder reads no text.
        """
        if not self.encoder.reads_text:
            return None
        return len(self.base.feature_blocks), self.encoder.embed_names(texts)

    def patch_states(self, image: np.ndarray, zoom: float = 1.0) -> list[np.ndarray]:
        """Every hidden layer, as rows x columns x width over the whole image. They are not cached.

        An encoder that takes any size sees the image at `zoom` times its own side.
        """
        return replace(self.encoder, recipe=max(2, self.recipe)).network.patch_states(
            self._as_bytes(image), zoom
        )

    def _as_bytes(self, image: np.ndarray) -> np.ndarray:
        """Ordinary pictures as they are; deep and scientific ones on the data set's intensity scale."""
        if image.dtype == np.uint8 and image.shape[2] in (1, 3):
            return image
        scale = self.base.intensity
        image = scale.scaled(image, scale.white(image)).clip(0, 1)
        if image.shape[2] not in (1, 3):
            groups = np.array_split(np.arange(max(3, image.shape[2])) % image.shape[2], 3)
            image = np.stack([image[..., group].mean(axis=2) for group in groups], axis=2)
        return (255 * image).round().astype(np.uint8)


def with_encoder(front_end: Any, encoder: str | os.PathLike[str], kind: str) -> PretrainedFrontEnd:
    """`front_end` and the embedding of `encoder`: a folder, or a name that is downloaded if need be."""
    if kind not in NETWORKS[RECIPE]:
        raise InputError(f"an encoder takes images, text or audio, but these samples are of the kind {kind}")
    source = locate(encoder)
    form = kind if kind != "image" else "photo" if are_photos(front_end) else "icon"
    weight = _WEIGHTS[form] * _total_weight(front_end)
    return PretrainedFrontEnd(front_end, source, kind, Encoder(source, kind).size, weight, RECIPE)


def _total_weight(front_end: FrontEnd) -> float:
    return sum(block.weight for block in front_end.feature_blocks)
