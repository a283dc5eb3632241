"""Places: the cells of a picture and the stretches of a recording, each with its own description."""

from collections.abc import Iterable
from typing import Any

from selftaught.features.front_end import FrontEnd
from selftaught.features.places.pictures import Textures
from selftaught.features.places.protocol import Places, own_features
from selftaught.features.places.recordings import SignalStretches, SoundStretches
from selftaught.features.pretrained.places import EncoderPatches

__all__ = ["Places", "learn_places", "own_features"]


def learn_places(front_end: FrontEnd, kind: str, examples: Iterable[Any]) -> list[Places]:
    """The ways to describe places for this kind of data. Texts and table rows have none."""
    base = own_features(front_end)
    if kind == "image":
        return [Textures.learn(base, list(examples)), *[EncoderPatches()] * (base is not front_end)]
    if kind == "signal":
        return [SignalStretches.learn(base, list(examples))]
    return [SoundStretches()] if kind == "audio" else []
