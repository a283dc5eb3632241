"""What the classifier and the transformer share: a front end, and the input that it takes."""

import os
from collections.abc import Iterator
from copy import copy
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from selftaught.classifier.kernels import Span
from selftaught.data import Samples, Schema, as_samples
from selftaught.errors import InputError
from selftaught.features.encoding import encode_all, encode_blocks
from selftaught.features.examples import random_rows
from selftaught.features.front_end import FrontEnd, Matrix, Options
from selftaught.store import write_model


class FrontEndEstimator(BaseEstimator):
    vary: Any
    encoder: str | None
    random_state: Any
    n_jobs: int | None
    front_end_: FrontEnd
    schema_: Schema

    @property
    def skipped_(self) -> dict[str, str]:
        """Why each unreadable pool sample was skipped, by name. A model file does not keep this."""
        check_is_fitted(self)
        return getattr(self, "_skipped", {})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one model file, which `selftaught.load` opens."""
        check_is_fitted(self)
        kept = copy(self)
        kept.encoder = self.front_end_.encoder_name  # never an absolute path
        write_model(path, kept)

    def encode_blocks(self, X: Any) -> Iterator[tuple[list[str], Matrix | None, dict[int, str]]]:
        """Per block: every sample's name, the features of the readable ones, and why others are not."""
        samples = self._samples(X)
        for block in encode_blocks(self.front_end_, samples, Joiner(self.channel_gains_), n_jobs=self.n_jobs):
            yield samples.names[block.rows], block.result, block.problems

    def _samples(self, X: Any) -> Samples:
        check_is_fitted(self)
        return as_samples(X, like=self.schema_)

    def _options(self, seed: int | None = None) -> Options:
        if isinstance(self.random_state, Integral) and self.random_state < 0:
            raise InputError(f"the seed must not be negative, as {self.random_state} is")
        if seed is None:
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        vary = self.vary.split(",") if isinstance(self.vary, str) else self.vary or ()
        return Options(seed, self.n_jobs, tuple(name.strip().lower() for name in vary))

    def _adopt(self, front_end: FrontEnd, samples: Samples, seed: int) -> None:
        """Keep `front_end`, with the form and the spread of the samples that it was made for."""
        some = samples[random_rows(len(samples), 48, np.random.default_rng(seed))]
        scales = [
            Span(channel, len(some)).scale for channel in encode_all(front_end, some, n_jobs=self.n_jobs)
        ]
        weights = np.array([channel.weight for channel in front_end.feature_blocks])
        self.channel_gains_ = np.sqrt(weights / weights.sum() * [scale or 1 for scale in scales])
        self.front_end_, self.schema_ = front_end, samples.schema
        for stale in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        if samples.kind == "table":
            self.n_features_in_ = samples.shape[1]
            if names := samples.schema.columns + samples.schema.categories:
                self.feature_names_in_ = np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class Joiner:
    """Channels side by side in one matrix, sparse if any of them is."""

    def __init__(self, gains: np.ndarray) -> None:
        self.gains = gains.astype(np.float32)

    def __call__(self, channels: list[Matrix]) -> Matrix:
        scaled = [channel * gain for channel, gain in zip(channels, self.gains, strict=True)]
        if any(map(sparse.issparse, scaled)):
            return sparse.hstack([sparse.csr_array(channel) for channel in scaled], "csr")
        return np.hstack(scaled)
