"""From each class's atoms to labels."""

from dataclasses import dataclass

import numpy as np

from selftaught.execution import row_blocks
from selftaught.learning.ridge import Ridge
from selftaught.learning.thresholds import adaptive_boundary, shrunk_f1_thresholds
from selftaught.methods.coders import GroupCodes, LassoCodes
from selftaught.methods.kernels import Kernel
from selftaught.solvers.group_codes import principal_axes
from selftaught.store import stored

# Variances are those of rows whose spread is 1.
_NOISE = 0.003  # the variance that every class is allowed in every direction
_DAMPING = 0.05  # directions in which the groups vary more than this are damped
_GAMMA = 1.5  # of the kernel on the rows, times one over their mean squared distance
_ERROR_SHARE = 0.1  # the weight of the kernel on the errors, which is the weaker view
_PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0)
_ROWS_FOR_PENALTY = 1500


@stored("paper-rule")
@dataclass(frozen=True)
class PaperRule:
    """Section 2.4 of the paper: the lasso's residual norm in each class's atoms, against a boundary."""

    classes: list[LassoCodes]
    boundary: np.ndarray

    @classmethod
    def learn(
        cls, X: np.ndarray, indicator: np.ndarray, classes: list[GroupCodes], alpha: float
    ) -> "PaperRule":
        rule = cls([LassoCodes(group.atoms, alpha) for group in classes], np.zeros(len(classes)))
        return cls(rule.classes, adaptive_boundary(rule.scores(X), indicator))

    def scores(self, X: np.ndarray) -> np.ndarray:
        return -np.column_stack([coder.residual_norms(X) for coder in self.classes]) - self.boundary


@stored("class-views")
@dataclass(frozen=True)
class ClassViews:
    """Two views of a row: itself with the groups' common variation damped, and its error in each class."""

    damping: np.ndarray  # V, for x - x V' V
    filters: list[np.ndarray]  # per class F, for the squared error ||x||^2 - ||x F'||^2

    def damped(self, X: np.ndarray) -> np.ndarray:
        return X - (X @ self.damping.T) @ self.damping

    def squared_errors(self, X: np.ndarray) -> np.ndarray:
        explained = np.column_stack([((X @ rows.T) ** 2).sum(axis=1) for rows in self.filters])
        return (X**2).sum(axis=1)[:, None] - explained


@stored("kernel-rule")
@dataclass(frozen=True)
class KernelRule:
    """Kernel ridge regression on the two `ClassViews`, with a Gaussian kernel on each.

    Errors alone cannot tell x from -x, nor a hard sample from a foreign one; the kernel on the rows can.
    The ridge penalty and the multi-label thresholds come from leave-one-out scores.
    """

    views: ClassViews
    row_kernel: Kernel
    error_kernel: Kernel
    error_share: float
    rows: np.ndarray
    errors: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray

    @classmethod
    def learn(
        cls,
        X: np.ndarray,
        indicator: np.ndarray,
        multilabel: bool,
        classes: list[GroupCodes],
        pool_atoms: np.ndarray,
        pool_usage: np.ndarray,
    ) -> "KernelRule":
        filters, left_out_gains = zip(
            *(_class_filter(X[m], c) for m, c in zip(indicator.T, classes, strict=True)), strict=True
        )
        sizes = np.maximum(indicator.sum(axis=0), 1)
        shapes = [(c.atoms, c.usage / n**0.5, 1 / len(classes)) for c, n in zip(classes, sizes, strict=True)]
        views = ClassViews(_damping([*shapes, (pool_atoms, pool_usage, 1.0)]), list(filters))
        squared = views.squared_errors(X)
        squared.T[indicator.T] += np.concatenate(left_out_gains)
        rows, errors = views.damped(X), _contrasts(squared)
        row_kernel = Kernel("rbf", _GAMMA * Kernel.scaled_to(rows).gamma)
        error_kernel = Kernel("rbf", min(Kernel.scaled_to(errors).gamma, 1e4))
        gram, targets = np.ones((len(X), len(X))), indicator.astype(float)  # the 1 is the intercept
        for block in row_blocks(len(X), 512):
            gram[block] += row_kernel(rows[block], rows) + _ERROR_SHARE * error_kernel(errors[block], errors)
        ridge = Ridge(gram, _best_penalty(gram, targets))
        coef = ridge.dual(targets)
        thresholds = shrunk_f1_thresholds(ridge.leave_one_out(targets), indicator) if multilabel else 0.5
        intercept = coef.sum(axis=0) - thresholds
        return cls(views, row_kernel, error_kernel, _ERROR_SHARE, rows, errors, coef, intercept)

    def scores(self, X: np.ndarray) -> np.ndarray:
        gram = self.row_kernel(self.views.damped(X), self.rows)
        gram += self.error_share * self.error_kernel(_contrasts(self.views.squared_errors(X)), self.errors)
        return gram @ self.coef + self.intercept


def _class_filter(members: np.ndarray, coder: GroupCodes) -> tuple[np.ndarray, np.ndarray]:
    """The filter of a class, taken as a Gaussian with its reconstructed members' covariance, plus noise.

    Also gives what each member's squared error would gain were it left out of that covariance.
    """
    rebuilt = coder.encode(members) @ coder.atoms / max(len(members), 1) ** 0.5
    values, axes = principal_axes(rebuilt, np.ones(len(members)))
    values, axes = values[values > _NOISE / 1000], axes[values > _NOISE / 1000]
    whitened = rebuilt @ axes.T / (values + _NOISE)
    overlap, leverage = (np.sum(whitened * (rows @ axes.T), axis=1) for rows in (members, rebuilt))
    gains = _NOISE * overlap**2 / (1 - leverage).clip(1e-12)
    return axes * np.sqrt(values / (values + _NOISE))[:, None], gains


def _damping(groups: list[tuple[np.ndarray, np.ndarray, float]]) -> np.ndarray:
    """Partial whitening by the groups' mean covariance; for n rows, that is (D' diag(u) D)^2 / n."""
    spectra = [(*principal_axes(atoms, usage), share) for atoms, usage, share in groups]
    variances = np.concatenate([share * values**2 for values, _, share in spectra]) / 2
    values, axes = principal_axes(np.vstack([axes for _, axes, _ in spectra]), variances)
    matters = values > _DAMPING / 1000
    return axes[matters] * np.sqrt(1 - (1 + values[matters, None] / _DAMPING) ** -0.25)


def _contrasts(squared_errors: np.ndarray) -> np.ndarray:
    """Each sample's errors less their mean, since some samples are hard under every class."""
    errors = np.sqrt(squared_errors.clip(0))
    return errors - errors.mean(axis=1, keepdims=True)


def _best_penalty(gram: np.ndarray, targets: np.ndarray) -> float:
    """The ridge penalty whose leave-one-out scores come closest to the targets.

    It stands for the labels' noise, which a sample of the rows shows as well as all of them.
    """
    some = np.random.default_rng(0).permutation(len(gram))[:_ROWS_FOR_PENALTY]
    gram, targets = gram[np.ix_(some, some)], targets[some]

    def squared_error(penalty: float) -> float:
        return np.sum((Ridge(gram.copy(), penalty).leave_one_out(targets) - targets) ** 2)

    return min(_PENALTIES, key=squared_error)
