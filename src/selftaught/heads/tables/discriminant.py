"""Linear discriminant analysis, which needs only a mean per class, and learns its metric from all of them."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax

from selftaught.features.rounding import coarse
from selftaught.kinds.tables.synthetic import GROUP_SIZE
from selftaught.store import stored

_TEMPERATURE = 3.0  # softens the probabilities to about the ridge's scores
_ADDED_DEVIATION = 0.4  # to that of each cell, or a rare flag would count as a far outlier
_NOISE_FACTOR = 2.0  # real cells have heavier tails than the Gaussian formula for a covariance's noise allows
_LOADING = 0.1  # added to each variance, as a share of itself and of the mean one


@stored("discriminant")
@dataclass
class Discriminant:
    weights: np.ndarray  # cells x classes
    bias: np.ndarray
    temperature: float = _TEMPERATURE

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return rows.astype(np.float64) @ self.weights + self.bias

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return softmax(self.logits(rows) / self.temperature, axis=1)


@dataclass(frozen=True)
class Moments:
    """Sums over rows, each of which may belong to the classes in any shares."""

    sizes: np.ndarray
    sums: np.ndarray  # classes x cells
    products: np.ndarray  # cells x cells

    @classmethod
    def of(cls, rows: np.ndarray, shares: np.ndarray) -> "Moments":
        members, rows = sparse.csr_array(shares, dtype=np.float64), rows.astype(np.float64)
        weighted = rows * np.sqrt(members.sum(axis=1))[:, None]
        return cls(members.sum(axis=0), members.T @ rows, weighted.T @ weighted)

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.sizes + other.sizes, self.sums + other.sums, self.products + other.products)

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(self.sizes - other.sizes, self.sums - other.sums, self.products - other.products)

    def discriminant(self, columns: np.ndarray) -> Discriminant:
        """Solves for equally likely classes. `columns` gives the table's column behind each cell."""
        n, present = self.sizes.sum(), self.sizes > 1e-6
        centre = self.sums.sum(axis=0) / n
        total = self.products / n - np.outer(centre, centre)
        units = np.sqrt(total.diagonal().clip(0)) + _ADDED_DEVIATION
        means = (self.sums / self.sizes.clip(1e-6)[:, None] - centre) / units * present[:, None]
        between = (means.T * self.sizes) @ means / n
        within = _shrunk(total / np.outer(units, units) - between, columns, max(1, n - present.sum()))
        errors = np.sqrt(within.diagonal() / self.sizes.clip(1)[:, None])
        means = coarse(means, np.where(self.sizes[:, None] < GROUP_SIZE, 1, errors))  # hides single rows
        weights = linalg.cho_solve(linalg.cho_factor(within), means.T)
        bias = -np.einsum("ij,ji->i", means, weights) / 2 - centre / units @ weights
        return Discriminant(weights / units[:, None], np.where(present, bias, np.finfo(np.float32).min))


def _shrunk(covariance: np.ndarray, columns: np.ndarray, freedom: float) -> np.ndarray:
    """Shrinks towards the diagonal by the share of noise between columns (Ledoit and Wolf)."""
    variances, apart = covariance.diagonal().clip(0), columns[:, None] != columns
    noise = _NOISE_FACTOR * variances @ apart @ variances / freedom
    shrunk = covariance * max(0, 1 - noise / (np.sum(covariance**2, where=apart) + 1e-12))
    np.fill_diagonal(shrunk, variances + _LOADING * (variances + variances.mean()) + 1e-3)
    return shrunk
