"""Sparse codes of word counts (Lee, Raina, Teichman and Ng 2009): a code sets natural parameters."""

from typing import Literal

import numpy as np
from numpy import ndarray

from selftaught.solvers.jit import kernel

Family = Literal["bernoulli", "poisson"]
_TOLERANCE = 1e-4  # on the optimality conditions, as a share of alpha
_ADMITTED_AT_ONCE = 8


def family_codes(
    X: ndarray, atoms: ndarray, offset: ndarray, alpha: float, family: Family
) -> tuple[ndarray, ndarray, ndarray]:
    """For each row, the code that minimises sum_j [psi(eta_j) - x_j eta_j] + alpha ||a||_1.

    Here eta = offset + a D, and psi is log(1 + e^eta) or e^eta. Also gives the fitted means, and each
    row's loss above that of a perfect fit.
    """
    X, atoms = np.ascontiguousarray(X, float), np.ascontiguousarray(atoms, float)
    codes, means, losses = np.zeros((len(X), len(atoms))), np.empty_like(X), np.empty(len(X))
    _solve_rows(X, atoms, offset, float(alpha), family == "bernoulli", codes, means, losses)
    if family == "poisson":
        losses += (X * np.log(np.where(X > 0, X, 1)) - X).sum(axis=1)
    return codes, means, losses


def observed(X: ndarray, family: str) -> ndarray:
    """The counts as the family models them: for Bernoulli, only whether each is above zero."""
    return np.sign(X) if family == "bernoulli" else X


def family_offset(X: ndarray, family: Family) -> ndarray:
    """The natural parameters of the mean row, so that a zero code stands for a typical document."""
    mean = (X.sum(axis=0) + 0.5) / (len(X) + 1)
    return np.log(mean / (1 - mean) if family == "bernoulli" else mean)


@kernel
def _loss(x: ndarray, eta: ndarray, bernoulli: bool, mean: ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        if bernoulli:
            odds = np.exp(-abs(eta[j]))
            mean[j] = (1.0 if eta[j] > 0 else odds) / (1 + odds)
            total += max(eta[j], 0.0) + np.log1p(odds) - x[j] * eta[j]
        else:
            mean[j] = np.exp(min(eta[j], 200.0))
            total += mean[j] - x[j] * eta[j]
    return total


@kernel
def _newton_goal(
    atoms: ndarray, weights: ndarray, slope: ndarray, code: ndarray, alpha: float, enough: float
) -> ndarray:
    """Minimise the loss's quadratic model plus alpha ||a||_1, by coordinate descent from `code`."""
    gram, goal = (atoms * weights) @ atoms.T, code.copy()
    for _ in range(500):
        largest = 0.0
        for j in range(len(goal)):
            curvature = gram[j, j] + 1e-12
            pull = slope[j] + curvature * goal[j]
            change = np.sign(pull) * max(abs(pull) - alpha, 0.0) / curvature - goal[j]
            goal[j] += change
            for k in range(len(goal)):
                slope[k] -= change * gram[j, k]
            largest = max(largest, abs(change) * curvature)
        if largest < enough:
            break
    return goal


@kernel
def _solve_rows(
    X: ndarray,
    atoms: ndarray,
    offset: ndarray,
    alpha: float,
    bernoulli: bool,
    codes: ndarray,
    means: ndarray,
    losses: ndarray,
) -> None:
    """Minimise each row's objective by reweighted lassos on a growing working set, with line searches."""
    for i in range(len(X)):
        x, code, mean, eta = X[i], codes[i], means[i], offset.copy()
        loss = _loss(x, eta, bernoulli, mean)
        for _ in range(200 if len(atoms) else 0):
            slope = atoms @ (x - mean)
            excess = np.where(code == 0, np.abs(slope) - alpha, np.abs(slope - alpha * np.sign(code)))
            if excess.max() <= _TOLERANCE * alpha:
                break
            waiting = np.sort(np.where(code == 0, excess, 0.0))
            bar = max(waiting[-min(_ADMITTED_AT_ONCE, len(atoms))], 1e-300)
            work = np.flatnonzero((code != 0) | (excess >= bar))
            weights, start = mean * (1 - mean) if bernoulli else mean.copy(), code[work]
            move = _newton_goal(atoms[work], weights, slope[work], start, alpha, excess.max() / 100) - start
            shift, before, step = move @ atoms[work], loss + alpha * np.abs(start).sum(), 1.0
            while step > 1e-12:
                loss = _loss(x, eta + step * shift, bernoulli, mean)
                if loss + alpha * np.abs(start + step * move).sum() <= before:
                    break
                step /= 2
            code[work], eta = start + step * move, eta + step * shift
            if step <= 1e-12:
                break
        losses[i] = loss
