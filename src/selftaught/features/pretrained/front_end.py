"""A front end with an encoder's embedding as its last feature block."""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from selftaught.data import Samples
from selftaught.errors import InputError
from selftaught.features.front_end import Blocks, FeatureBlock, FrontEnd
from selftaught.features.pretrained.network import Network
from selftaught.features.pretrained.source import FolderSource, HubSource, locate
from selftaught.store import stored

_MOST_TOKENS = 256  # what sentence encoders are trained on
_MOST_REMEMBERED = 20_000  # embeddings, about 60 MB
# Against all other feature blocks together. Encoders have seen few pictures as small as a glyph.
_WEIGHTS, _SMALLEST_PHOTO = {"text": 0.22, "photo": 4.0, "icon": 0.04}, 32
_lock = threading.Lock()


@stored("pretrained-front-end", size=8192)
@dataclass
class PretrainedFrontEnd(FrontEnd):
    """Augmentations change the features of `base` only, so the encoder sees each sample once."""

    base: Any
    source: HubSource | FolderSource
    kind: str
    size: int  # the side of a picture, or the most tokens of a text
    weight: float
    patch_weight: float = 0.7  # of a vision transformer's mean patch, beside its class token

    @property
    def feature_blocks(self) -> list[FeatureBlock]:
        return [*self.base.feature_blocks, FeatureBlock("encoder", self.weight)]

    @property
    def n_augmentations(self) -> int:
        return self.base.n_augmentations

    @property
    def batch_size(self) -> int:
        return min(self.base.batch_size, 8 if self.kind == "image" else 64)

    @property
    def decode_hints(self) -> dict[str, Any]:
        hints = self.base.decode_hints
        return hints | {"min_side": max(hints["min_side"], self.size)} if "min_side" in hints else hints

    @property
    def pool_budget(self) -> int:
        return 600  # the encoder is slow, and its features need less of the pool

    @property
    def whitening_strength(self) -> float:
        return self.base.whitening_strength

    @property
    def encoder_name(self) -> str:
        return self.source.name

    def patterns(self, n: int) -> list[Any]:
        return self.base.patterns(n)

    def for_labelled(self, labelled: Samples) -> FrontEnd:
        return replace(self, base=self.base.for_labelled(labelled))

    def without_pool(self, labelled: Blocks) -> tuple[FrontEnd, Callable[[Blocks], Blocks]]:
        base, convert = self.base.without_pool(labelled[:-1])
        if base is self.base:
            return self, list
        weight = self.weight * _total_weight(base) / _total_weight(self.base)
        return replace(self, base=base, weight=weight), lambda blocks: [*convert(blocks[:-1]), blocks[-1]]

    def encode(self, values: list[Any], augmentation: int = 0) -> Blocks:
        embedded = self._embed(values)  # first, so that no thread meets a half-imported PyTorch
        return [*self.base.encode(values, augmentation), embedded]

    def _embed(self, values: list[Any]) -> np.ndarray:
        inputs = values if self.kind == "text" else [self._picture(image) for image in values]
        keys = [(self.size, self.patch_weight, _fingerprint(one)) for one in inputs]
        with _lock:
            network, memory = _opened(self.source, self.kind)
            found = {key: memory[key] for key in keys if key in memory}
        if new := {key: one for key, one in zip(keys, inputs, strict=True) if key not in found}:
            batch: list[Any] = list(new.values())
            rows = (
                network.embed_texts(batch, self.size)
                if self.kind == "text"
                else network.embed_pictures(batch, self.patch_weight)
            )
            found |= zip(new, rows, strict=True)
            with _lock:
                memory.update(found)
                while len(memory) > _MOST_REMEMBERED:
                    memory.popitem(last=False)
        return np.array([found[key] for key in keys], np.float32)

    def _picture(self, image: np.ndarray) -> np.ndarray:
        """Ordinary pictures as they are; deep and scientific ones on the data set's intensity scale."""
        if image.dtype != np.uint8 or image.shape[2] not in (1, 3):
            scale = self.base.intensity
            image = scale.scaled(image, scale.white(image)).clip(0, 1)
            if image.shape[2] not in (1, 3):
                groups = np.array_split(np.arange(max(3, image.shape[2])) % image.shape[2], 3)
                image = np.stack([image[..., group].mean(axis=2) for group in groups], axis=2)
            image = (255 * image).round().astype(np.uint8)
        picture = Image.fromarray(image[..., 0] if image.shape[2] == 1 else image).convert("RGB")
        return np.asarray(picture.resize((self.size, self.size), Image.Resampling.BICUBIC), np.float32) / 255


def with_encoder(front_end: Any, encoder: str | os.PathLike[str], kind: str) -> PretrainedFrontEnd:
    """`front_end` and the embedding of `encoder`: a folder, or a name that is downloaded if need be."""
    if kind not in ("image", "text"):
        raise InputError(f"an encoder takes images or text, but these samples are of the kind {kind}")
    source = locate(encoder)
    with _lock:
        network, _ = _opened(source, kind)
    size = _MOST_TOKENS if kind == "text" else network.side
    form = kind if kind == "text" else "icon" if front_end.usual_side < _SMALLEST_PHOTO else "photo"
    return PretrainedFrontEnd(front_end, source, kind, size, _WEIGHTS[form] * _total_weight(front_end))


def _total_weight(front_end: FrontEnd) -> float:
    return sum(block.weight for block in front_end.feature_blocks)


@lru_cache(maxsize=2)
def _opened(source: HubSource | FolderSource, kind: str) -> tuple[Network, OrderedDict[Any, np.ndarray]]:
    """The network and its recent embeddings, which every front end with this encoder shares."""
    return Network(source.folder(), source.name, kind), OrderedDict()


def _fingerprint(one: str | np.ndarray) -> bytes:
    return hashlib.sha256(one.encode(errors="replace") if isinstance(one, str) else one.tobytes()).digest()
