"""How a kind of data takes a pretrained model, and which public one suits it."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from selftaught.data import Samples
from selftaught.data.kind import Kind, kind_named
from selftaught.errors import InputError
from selftaught.features.front_end import FrontEnd
from selftaught.features.pretrained.network import Network

_GOOD_SCORE = 0.95  # above this there is little left to gain


class EncoderUse(ABC):
    networks: Mapping[int, type[Network]]  # by recipe
    most_at_once = 1 << 30  # samples
    with_products = False  # whether random products of the embedding make a second block

    @abstractmethod
    def choose(self, front_end: Any, samples: list[Samples]) -> tuple[str | None, str]:
        """The model for `auto`, or None; and what the samples were taken for."""

    @abstractmethod
    def helps_on(self, front_end: Any) -> str | None:
        """In words, the data on which an encoder does far better than `front_end`; None if it does not."""

    def weight(self, front_end: Any) -> float:
        """The embedding's prior weight against all other feature blocks together."""
        return 1.0

    def network_input(self, value: Any, front_end: Any, size: int) -> Any:
        """A decoded sample as the network and the cache take it."""
        return value


def encoder_use(kind: str) -> EncoderUse:
    if (use := kind_named(kind).encoder_use()) is None:
        raise InputError(f"an encoder takes images, text or audio, but these samples are of the kind {kind}")
    return use


def chosen_encoder(front_end: FrontEnd, labelled: Samples, pool: Samples | None) -> str | None:
    """The name of the model for `auto`. The choice is logged, as is the lack of one."""
    use, samples = labelled.traits.encoder_use(), [part for part in (labelled, pool) if part]
    name, data = use.choose(front_end, samples) if use else (None, f"{labelled.kind}s")
    note = f"the encoder {name}, for {data}" if name else f"no encoder: none is known to help on {data}"
    logging.getLogger("selftaught").info(f"using {note}")
    return name


def encoder_hint(front_end: FrontEnd, kind: Kind, score: float | None) -> str | None:
    """One line for a model with no encoder, where one is likely to do far better than this `score`."""
    use = None if front_end.encoder_name or (score or 0) >= _GOOD_SCORE else kind.encoder_use()
    if not use or not (data := use.helps_on(front_end)):
        return None
    return f"On {data}, a pretrained model often makes far fewer errors; --encoder auto downloads one."
