"""The feature vectors that the papers' methods get."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from selftaught.classifier.intake import usable_pool
from selftaught.classifier.kernels import LinearHead, Span, linear_head, weighted_sum
from selftaught.data import Samples
from selftaught.features.encoding import encode_all, readable_blocks, stacked, stacked_channels
from selftaught.features.examples import random_rows
from selftaught.features.front_end import FrontEnd, Matrix, Options
from selftaught.features.kinds import learn_front_end
from selftaught.store import stored

_DIMENSIONS, _MOST_ROWS = 300, 1500


@stored("reduction")
@dataclass
class Reduction:
    """A front end's weighted channels, on their leading principal axes."""

    front_end: FrontEnd
    axes: LinearHead

    @classmethod
    def learn(cls, front_end: FrontEnd, sources: list[Samples], seed: int, n_jobs: int | None) -> "Reduction":
        """The axes of a bounded sample of each source; the channels' spread is that of the first."""
        rng = np.random.default_rng(seed)
        drawn = [source[random_rows(len(source), _MOST_ROWS, rng)] for source in sources]
        channels = stacked_channels([encode_all(front_end, some, n_jobs=n_jobs) for some in drawn])
        spans = [Span(channel, len(drawn[0])) for channel in channels]
        weights = np.array(
            [channel.weight * (not channel.local) for channel in front_end.feature_blocks], np.float32
        )
        weights /= weights.sum()
        kernel = weighted_sum(weights, (span.gram(n_jobs) for span in spans))
        n = sum(map(len, drawn))
        values, vectors = linalg.eigh(kernel, subset_by_index=(max(0, n - _DIMENSIONS), n - 1))
        kept = values >= 1e-5 * values[-1]
        dual = (vectors[:, kept] / np.sqrt(values[kept].clip(1e-12)))[:, ::-1]
        return cls(front_end, linear_head(spans, weights, dual, np.zeros(dual.shape[1])))

    def transform(self, samples: Samples, n_jobs: int | None = None) -> Matrix:
        blocks = readable_blocks(self.front_end, samples, self.axes.scores, n_jobs=n_jobs)
        return stacked([block.result for block in blocks])


def teachers(labelled: Samples, pool: Samples | None) -> list[Samples]:
    """The pool, and the labelled samples too where it is too small to span the axes."""
    if pool is None:
        return [labelled]
    return [pool] if len(pool) > _DIMENSIONS else [labelled, pool]


def learn_reduction(
    labelled: Samples, pool: Samples | None, random_state: int = 0, n_jobs: Any = None
) -> Reduction:
    """The default front end and the pool's principal axes. Unreadable pool samples are passed over."""
    pool = usable_pool(pool, np.zeros(0, np.int64), random_state, n_jobs).samples
    front_end = learn_front_end(labelled, pool, Options(random_state, n_jobs), None)
    return Reduction.learn(front_end, teachers(labelled, pool), random_state, n_jobs)
