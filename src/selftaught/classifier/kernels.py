"""Inner products between samples, per channel, and the way back from them to weights."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iadd
from typing import Any

import numpy as np
from scipy import sparse

from selftaught.execution import map_blocks, row_blocks
from selftaught.features.front_end import FrontEnd, Matrix
from selftaught.store import stored


@stored("channel-weights")
@dataclass
class ChannelWeights:
    """A linear map of one channel. A sparse channel keeps only the `columns` that training saw."""

    weights: np.ndarray
    columns: np.ndarray | None

    def apply(self, features: Matrix) -> np.ndarray:
        # In float64 a sample's scores do not depend on which others share its block.
        return _restricted(features, self.columns).astype(np.float64) @ self.weights


@stored("linear-head")
@dataclass
class LinearHead:
    channels: list[ChannelWeights]
    bias: np.ndarray

    def scores(self, channels: list[Matrix]) -> np.ndarray:
        return self.bias + sum(
            own.apply(features) for own, features in zip(self.channels, channels, strict=True)
        )

    def folded_into(self, front_end: FrontEnd) -> tuple[FrontEnd, "LinearHead"]:
        front_end, weights = front_end.folded([own.weights for own in self.channels])
        channels = [ChannelWeights(new, own.columns) for new, own in zip(weights, self.channels, strict=True)]
        return front_end, LinearHead(channels, self.bias)


class Span:
    """Rows of one channel, taken as centred on the first `n_reference` and of unit spread there."""

    def __init__(self, rows: Any, n_reference: int) -> None:
        self.columns = np.unique(rows.indices) if sparse.issparse(rows) else None
        self.rows = _restricted(rows, self.columns)
        self.mean = np.asarray(self.rows[:n_reference].mean(axis=0, dtype=np.float64), np.float32)
        self.origin = self.mean  # where the mean lies among the rows as kept
        size = float((self.rows[:n_reference] ** 2).sum()) / n_reference
        if self.columns is None:
            self.rows -= self.mean
            self.origin = np.zeros_like(self.mean)
        spread = float((self.rows[:n_reference] ** 2).sum()) / n_reference - float(self.origin @ self.origin)
        self.scale = 1 / spread if spread > (1e-10 if self.columns is None else 1e-5) * size else 0.0
        self._along_origin = self.rows @ self.origin - self.origin @ self.origin

    def gram(self, n_jobs: int | None) -> np.ndarray:
        """The inner products of all rows."""
        products = _gram(self.rows, n_jobs)
        return self._centred(products, self.rows)

    def against(self, features: Matrix) -> np.ndarray:
        """The inner products of other samples' `features` with the rows."""
        others = features - self.mean if self.columns is None else _restricted(features, self.columns)
        return self._centred(self._with_rows(others), others)

    def collapse(self, dual: np.ndarray) -> tuple[ChannelWeights, np.ndarray]:
        """Weights and a bias that give `against(features) @ dual` without the rows."""
        dual = (dual * self.scale).astype(np.float32)
        weights = np.ascontiguousarray(self.rows.T @ dual - np.outer(self.origin, dual.sum(axis=0)))
        return ChannelWeights(weights, self.columns), -self.mean.astype(np.float64) @ weights

    @cached_property
    def _with_rows(self) -> "_Products":
        return _Products(self.rows)

    def _centred(self, products: np.ndarray, others: Matrix) -> np.ndarray:
        if self.columns is not None:
            products -= self._along_origin
            products -= (others @ self.origin)[:, None]
        products *= self.scale
        return products


def linear_head(spans: list[Span], weights: np.ndarray, dual: np.ndarray, bias: np.ndarray) -> LinearHead:
    """The head that scores `sum(weight * span.against(channel)) @ dual + bias`."""
    parts = [span.collapse(weight * dual) for span, weight in zip(spans, weights, strict=True)]
    return LinearHead([own for own, _ in parts], bias + sum(shift for _, shift in parts))


def weighted_sum(weights: Iterable[float], kernels: Iterable[np.ndarray]) -> np.ndarray:
    return reduce(
        iadd, (np.float32(weight) * kernel for weight, kernel in zip(weights, kernels, strict=True))
    )


def cosines_of(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turns `kernel` into cosines about its samples' mean, a sample's own set to -1; and their lengths."""
    means = kernel.mean(axis=0)
    kernel -= means
    kernel -= (means - means.mean())[:, None]
    lengths = np.sqrt(kernel.diagonal().clip(1e-12 + 1e-6 * abs(means.mean())))  # less is only rounding
    kernel /= lengths
    kernel /= lengths[:, None]
    np.fill_diagonal(kernel, -1)
    return kernel, lengths


def kth_largest(values: np.ndarray, k: int) -> np.ndarray:
    """Of each row."""
    return np.partition(values, -k, axis=1)[:, -k]


def _restricted(features: Matrix, columns: np.ndarray | None) -> Any:
    return features if columns is None else features[:, columns]


class _Products:
    """Inner products with `rows`. If sparse, their common columns make most of the work, and go to BLAS."""

    def __init__(self, rows: Any) -> None:
        self.dense, self.common = rows, None
        if sparse.issparse(rows):
            self.common = np.bincount(rows.indices, minlength=rows.shape[1]) > max(rows.shape[0] / 30, 16)
            self.dense, self.rare = rows[:, self.common].toarray(), rows[:, ~self.common].T.tocsr()

    def __call__(self, others: Any, n_rows: int | None = None) -> np.ndarray:
        """Of each of `others` with the first `n_rows`."""
        if self.common is None:
            return others @ self.dense[:n_rows].T
        products = others[:, self.common].toarray() @ self.dense[:n_rows].T
        products += (others[:, ~self.common] @ self.rare).toarray()[:, :n_rows]
        return products


def _gram(rows: Any, n_jobs: int | None) -> np.ndarray:
    n, with_rows = rows.shape[0], _Products(rows)
    products = np.empty((n, n), np.float32)

    def fill(band: slice) -> None:
        part = with_rows(rows[band], band.stop)
        products[band, : band.stop], products[: band.stop, band] = part, part.T

    list(map_blocks(fill, row_blocks(n, 384), n_jobs))
    return products
