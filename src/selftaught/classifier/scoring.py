"""New samples to scores, in bounded memory, with all that confidence and rejection depend on."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selftaught.data import Samples
from selftaught.data.kind import Kind
from selftaught.features.decoded import fingerprints_of
from selftaught.features.encoding import Batch, map_batches
from selftaught.features.front_end import Blocks, FrontEnd
from selftaught.features.vitals import VITALS
from selftaught.heads.calibration import Scored
from selftaught.heads.novelty import Novelty
from selftaught.heads.protocol import Head
from selftaught.learning.block_kernels import BlockWeights, LinearMap

_TOO_LONG = 4  # times the longest labelled recording; by then, one label seldom fits the whole


@dataclass(frozen=True)
class Scorer:
    kind: Kind
    front_end: FrontEnd
    head: Head
    novelty: Novelty | None  # None in models of format 1
    longest: float  # of the labelled recordings, in seconds or points; 0 if unknown
    fingerprinted: bool = False

    def score(self, blocks: Blocks, vitals: np.ndarray) -> Scored:
        scores = self.head.scores(blocks)
        return Scored(scores, *self.novelty.judge(blocks, vitals)) if self.novelty else Scored.of(scores)

    def batches(self, samples: Samples, n_jobs: int | None) -> Iterator[Batch]:
        """Each result is the readable samples' `Scored`, lengths, and fingerprints if asked for."""
        own, n_long = self._folded(), 0
        for batch in map_batches(
            own.front_end, samples, own._encode, own._finish, n_jobs=n_jobs, description="Predicting"
        ):
            if batch.result and self.longest:
                n_long += np.sum(batch.result[1] > _TOO_LONG * self.longest)
            yield batch
        if n_long:
            length = f"{self.longest:.3g} s" if samples.traits.is_sound else f"{self.longest:,.0f} points"
            logging.getLogger("selftaught").warning(
                f"{n_long:,} of the recordings are over {_TOO_LONG} times as long as the longest labelled "
                f"one ({length}), and each got one answer as a whole; predict --segment labels them in pieces"
            )

    def _folded(self) -> "Scorer":
        """A linear head may save the front end some work."""
        if hasattr(self.head, "folded"):  # one with a linear part
            front_end, blend = self.head.folded(self.front_end)
            return replace(self, front_end=front_end, head=blend)
        if not isinstance(head := self.head, LinearMap):
            return self
        front_end, weights = self.front_end.folded([own.weights for own in head.channels])
        blocks = [BlockWeights(new, own.columns) for new, own in zip(weights, head.channels, strict=True)]
        return replace(self, front_end=front_end, head=LinearMap(blocks, head.bias))

    def _encode(self, values: Any) -> Blocks:
        fingerprints = fingerprints_of(values) if self.fingerprinted else np.zeros(0, np.int64)
        return [*self.front_end.encode(values), self.kind.vitals(values, VITALS), fingerprints]

    def _finish(self, parts: list[Any]) -> tuple[Scored, np.ndarray, np.ndarray]:
        *blocks, vitals, fingerprints = parts
        return self.score(blocks, vitals), vitals[:, 0], fingerprints
