"""What a pool teaches, learned once and kept."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from selftaught.classifier.base import FrontEndEstimator, Joiner
from selftaught.classifier.loading import load
from selftaught.classifier.task import DrawnPool, drawn_positions
from selftaught.data import Pool, Samples, in_pieces
from selftaught.data.beside import texts_alone
from selftaught.errors import InputError
from selftaught.execution import single_threaded_blas
from selftaught.features.decoded import KeptSamples
from selftaught.features.encoded import encode_together
from selftaught.features.encoding import map_features
from selftaught.features.front_end import FrontEnd, Matrix
from selftaught.features.kinds import learn_front_end
from selftaught.reading import as_samples
from selftaught.store import checkpoints, is_model_file, stored

_FOR_GAINS = 48  # samples; enough for the variance of a whole feature block


@stored("SelfTaughtFeatures")
class SelfTaughtFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, FrontEndEstimator):
    """Features learned from unlabelled samples. The arguments are those of `SelfTaughtClassifier`."""

    def __init__(
        self,
        *,
        kind: str | None = None,
        vary: Any = None,
        encoder: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kind = kind
        self.vary = vary
        self.encoder = encoder
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any = None, checkpoint: str | os.PathLike[str] | None = None
    ) -> "SelfTaughtFeatures":
        """Learn from the pool `X`, skipping what cannot be read.

        Finished steps are kept in the folder `checkpoint` until the end, for a rerun to go on from.
        """
        options, samples = self._options(), as_samples(X, kind=self.kind)
        # Only labels can show whether the columns beside a text help.
        samples = KeptSamples.of(in_pieces(texts_alone(samples), None))
        with single_threaded_blas(), checkpoints(checkpoint):
            pool = DrawnPool.checked(
                samples, samples.traits.most_teachers, np.zeros(0), options.seed, self.n_jobs
            )
            front_end = learn_front_end(samples[pool.positions], None, options, self.encoder)
            some = pool.positions[drawn_positions(len(pool.positions), _FOR_GAINS, options.seed, tell=False)]
            (encoded,) = encode_together(front_end, [(samples, some, 1)], self.n_jobs)
        self._adopt(encoded)
        self.n_pool_, self._skipped = len(pool.positions), pool.skipped | encoded.skipped
        self.n_features_out_ = sum(block.shape[1] for block in encoded.features.blocks)
        return self

    def transform(self, X: Any) -> Matrix:
        """A float32 row per sample; sparse for text and sparse tables."""
        samples = self._samples(X)
        return map_features(self.front_end_, samples, Joiner(self.channel_gains_), n_jobs=self.n_jobs)

    def _learn_alike(self, labelled: Samples, seed: int, n_jobs: int | None) -> FrontEnd:
        """A front end with the same settings and the very same encoder, learned from other samples."""
        front_end = learn_front_end(labelled, None, replace(self._options(seed), n_jobs=n_jobs), None)
        wrapper: Any = self.front_end_
        return wrapper.around(front_end) if wrapper.encoder_name else front_end

    @property
    def _n_features_out(self) -> int:
        return self.n_features_out_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def part_pool(pool: Any) -> tuple[SelfTaughtFeatures | None, Any]:
    """What `pool=` holds: features learned before, and samples. Either may be None."""
    pool = pool.data if isinstance(pool, Pool) else pool
    few_sources = isinstance(pool, list | tuple) and 0 < len(pool) <= 100
    sources = list(pool) if few_sources else [pool]
    taught = [source for source in sources if _is_taught(source)]
    if not taught:
        return None, pool[0] if few_sources and len(pool) == 1 and isinstance(pool[0], str) else pool
    if len(taught) > 1:
        raise InputError("the pool may hold only one set of learned features")
    features = taught[0] if isinstance(taught[0], SelfTaughtFeatures) else load(taught[0])
    if not isinstance(features, SelfTaughtFeatures):
        raise InputError(
            f"{taught[0]} is a classifier; a pool takes samples, or the features that `learn` writes"
        )
    if not hasattr(features, "front_end_"):
        raise InputError("the SelfTaughtFeatures given as the pool has not been fitted")
    rest = [source for source in sources if source is not taught[0]]
    return features, rest[0] if len(rest) == 1 else rest or None


def _is_taught(source: Any) -> bool:
    return isinstance(source, SelfTaughtFeatures) or (
        isinstance(source, str | os.PathLike) and is_model_file(source)
    )
