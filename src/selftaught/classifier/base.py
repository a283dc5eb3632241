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

from selftaught.data import Samples, Schema
from selftaught.errors import InputError
from selftaught.features.encoded import EncodedSamples
from selftaught.features.encoding import map_batches
from selftaught.features.front_end import Blocks, FrontEnd, Matrix, Options
from selftaught.reading import as_samples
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
        """Per batch: every sample's name, the features of the readable ones, and why others are not."""
        samples, front_end, join = self._samples(X), self.front_end_, Joiner(self.channel_gains_)
        for batch in map_batches(front_end, samples, front_end.encode, join, n_jobs=self.n_jobs):
            yield samples.names[batch.rows], batch.result, batch.problems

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

    def _adopt(self, encoded: EncodedSamples) -> None:
        """Keep the front end, with the form and the variance of the samples that it was made for."""
        scales = [kernel.scale or 1 for kernel in encoded.features.kernels]
        self.front_end_, samples = encoded.front_end, encoded.source
        self.channel_gains_, self.schema_ = np.sqrt(self.front_end_.prior_weights * scales), samples.schema
        for stale in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        if columns := _input_columns(samples):
            self.n_features_in_ = len(columns)
            if all(isinstance(name, str) for name in columns):
                self.feature_names_in_ = np.array(columns, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _input_columns(samples: Samples) -> list[Any]:
    """As scikit-learn counts them: in the given order, with those that are not used. Numbers if unnamed."""
    given: Any = samples.origin and samples.origin[0]
    schema = samples.schema
    if hasattr(given, "columns") and not samples.traits.is_recording:
        return list(getattr(given, "column_names", given.columns))
    if not samples.traits.is_tabular:
        return []
    if getattr(given, "ndim", 0) == 2:
        return list(range(given.shape[1]))
    names = schema.columns + schema.categories
    in_order = [column.name for column in schema.layout if column.role != "label"]
    return (in_order or list(names)) if names else list(range(schema.width))


class Joiner:
    """Feature blocks side by side in one matrix, sparse if any of them is."""

    def __init__(self, gains: np.ndarray) -> None:
        self.gains = gains.astype(np.float32)

    def __call__(self, blocks: Blocks) -> Matrix:
        scaled = [block * gain for block, gain in zip(blocks, self.gains, strict=True)]
        if any(map(sparse.issparse, scaled)):
            return sparse.hstack([sparse.csr_array(block) for block in scaled], "csr")
        return np.hstack(scaled)
