"""Inner cross-validation: choose a method's settings on training rows, then label the test rows."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from selftaught.baselines import SVM
from selftaught.evaluation.contenders import Contender
from selftaught.evaluation.folds import class_sizes, protocol_folds
from selftaught.learning.metrics import score_labels
from selftaught.methods.code_classifier import CodeClassifier
from selftaught.methods.coded import STL
from selftaught.methods.kernels import Kernel, train_svms

Parameters = dict[str, Any]


@dataclass(frozen=True)
class SplitRows:
    """Training rows with their class numbers (or boolean label matrix) and groups; test rows; the pool."""

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    X_test: np.ndarray
    pool: Any


def tune_and_predict(
    contender: Contender, split: SplitRows, seed: int, most_folds: int, dictionaries: dict[Any, Any]
) -> tuple[np.ndarray, Parameters]:
    """Labels for the test rows, and the settings chosen.

    `dictionaries` keeps, between this contender's splits, what depends on their common pool alone.
    """
    folds = protocol_folds(split.y, split.groups, seed, most_folds)
    tests = [folds == fold for fold in np.unique(folds)]
    if not (contender.grid and _can_tune(split, tests)):
        contender, tests = replace(contender, grid={}), []
    estimator = contender.estimator
    if _ends_in_plain_svms(contender):
        return _tune_svms(contender, split, tests, dictionaries)
    unit = Kernel.scaled_to(split.X).gamma if contender.relative_gamma else 1.0
    grid = {
        name: [unit * v for v in values] if name == "gamma" else values
        for name, values in contender.grid.items()
    }
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    best = candidates[0]
    if len(candidates) > 1:
        held_out = np.zeros((len(candidates), *split.y.shape), split.y.dtype)
        for test in tests:
            inner = SplitRows(split.X[~test], split.y[~test], split.groups[~test], split.X[test], split.pool)
            held_out[:, test] = list(_path(estimator, candidates, inner))
        best = candidates[np.argmax([_merit(split.y, predicted) for predicted in held_out])]
    return next(_path(estimator, [best], split)), best


def _can_tune(split: SplitRows, tests: list[np.ndarray]) -> bool:
    """Whether most classes can spare a sample, and every inner fold has something to tell apart."""
    sizes = class_sizes(split.y, split.groups)
    return bool(sizes.size and np.median(sizes) >= 2 and all(len(np.unique(split.y[~t])) > 1 for t in tests))


def _ends_in_plain_svms(contender: Contender) -> bool:
    parameters = contender.estimator.get_params(deep=False)
    return (
        isinstance(contender.estimator, SVM | CodeClassifier)
        and set(contender.grid) <= {"alpha", "C", "gamma"}
        and all(parameters.get(name) is None for name in ("classifier", "preprocessor", "gamma"))
    )


def _merit(true: np.ndarray, predicted: np.ndarray) -> float:
    scores = score_labels(true, predicted)
    return scores["macro_f1"] + scores["micro_f1"]


def _path(estimator: Any, candidates: list[Parameters], split: SplitRows) -> Iterator[np.ndarray]:
    """Predictions under each setting in turn; a dictionary starts from the one before."""
    model, y = clone(estimator), split.y
    # A label that never varies in a fold needs no model, and no notice from every fit.
    varied = np.s_[:, y.any(axis=0) & ~y.all(axis=0)] if y.ndim == 2 else np.s_[:]
    for settings in candidates:
        predicted = np.repeat(y[:1], len(split.X_test), axis=0)
        if y[varied].size:
            model.set_params(**settings).fit(split.X, y[varied], pool=split.pool)
            predicted[varied] = model.predict(split.X_test)
        if getattr(model, "n_atoms_", 0):
            model.set_params(dict_init=model.components_)
        yield predicted


def _tune_svms(
    contender: Contender, split: SplitRows, tests: list[np.ndarray], dictionaries: dict[Any, Any]
) -> tuple[np.ndarray, Parameters]:
    """`tune_and_predict` for SVMs. Codes see no labels, so each dictionary and kernel serves all folds."""
    best: Any = None
    estimator, grid = contender.estimator, contender.grid
    for settings, kernel, X, X_test in _views(contender, split, dictionaries):
        unit = kernel.gamma if contender.relative_gamma else 1.0
        for gamma in [unit * gamma for gamma in grid.get("gamma", ())] or [kernel.gamma]:
            kernel = replace(kernel, gamma=gamma)
            gram = kernel(X, X)
            parts = [(test, gram[np.ix_(~test, ~test)], gram[np.ix_(test, ~test)]) for test in tests]
            for C in grid.get("C", [estimator.C]):
                held_out = np.zeros_like(split.y)
                for test, inside, across in parts:
                    held_out[test] = _svm_labels(inside, across, split.y[~test], C)
                merit = _merit(split.y, held_out)
                if best is None or merit > best[0]:
                    best = merit, settings | {"gamma": gamma, "C": C}, gram, kernel(X_test, X)
    _, settings, gram, across = best
    return _svm_labels(gram, across, split.y, settings["C"]), settings


def _views(
    contender: Contender, split: SplitRows, dictionaries: dict[Any, Any]
) -> Iterator[tuple[Parameters, Kernel, np.ndarray, np.ndarray]]:
    """For each alpha: the kernel scaled to the features, and those of the training and the test rows."""
    if isinstance(contender.estimator, SVM):
        yield {}, Kernel.scaled_to(split.X), split.X, split.X_test
        return
    fresh = clone(contender.estimator)
    shared = dictionaries if isinstance(fresh, STL) and split.pool is not None else {}
    for alpha in contender.grid.get("alpha", [fresh.alpha]):
        if alpha not in shared:
            fresh.set_params(alpha=alpha).learn_atoms(split.X, split.pool)
            shared[alpha] = fresh
        model = copy(shared[alpha])
        model.suit_labelled(split.X)
        X, X_test = model.describe(split.X), model.describe(split.X_test)
        yield {} if alpha is None else {"alpha": alpha}, model.scaled_kernel(X), X, X_test
        fresh = clone(model).set_params(dict_init=model.components_ if model.n_atoms_ else None)


def _svm_labels(gram: np.ndarray, across: np.ndarray, y: np.ndarray, C: float) -> np.ndarray:
    classes = np.unique(y)
    coef, intercept = train_svms(gram, y if y.ndim == 2 else y[:, None] == classes, C, n_jobs=1)
    scores = across @ coef + intercept
    return scores > 0 if y.ndim == 2 else classes[scores.argmax(axis=1)]
