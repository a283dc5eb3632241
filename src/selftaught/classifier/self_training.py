"""Finds the samples of the target classes in a pool that holds some."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from selftaught.classifier.kernels import kth_largest
from selftaught.classifier.ridge import ridge_inverse

_ROUNDS, _SHARPNESS, _SURE = 10, 12, 0.85
_LABEL_NOISE, _GUESS_NOISE = 0.03, 1.0
_LEAST_AGREEMENT = 0.5
_OTHER_CLASSES = 0.6  # what "none of these" scores, per unit of score that the classes leave over
_ANCHOR = 0.3  # the say of the labelled samples' own classifier, which keeps the guesses from drifting
_EVENNESS, _MOST_FAVOUR = 0.85, 4  # the cap keeps a class that the pool lacks from taking another's samples


class Guesses(NamedTuple):
    targets: np.ndarray  # pool samples x classes, boolean; most rows are empty
    others: np.ndarray  # pool samples that probably belong to no class


def guess_labels(cosines: np.ndarray, targets: np.ndarray, scores: np.ndarray) -> Guesses:
    """Spread the labels along mutual neighbours, then let the guesses correct one another.

    `cosines` holds the labelled samples, then the pool, and is overwritten. `scores` are the pool's.
    """
    belief = _spread(cosines, targets) * softmax(10 * scores, axis=1)
    np.fill_diagonal(cosines, 1)
    inverse = ridge_inverse(cosines, np.repeat([_LABEL_NOISE, _GUESS_NOISE], [len(targets), len(scores)]))
    chances = _clearest(belief, 0.9)
    for _ in range(_ROUNDS):
        chances = _corrected(inverse, targets, chances, scores)
    others = ~_clearest(belief, 0.97).any(axis=1) & (chances.sum(axis=1) < 0.5)
    return Guesses((chances > _SURE) & _borne_out(inverse, targets, chances), others)


def _spread(cosines: np.ndarray, targets: np.ndarray) -> np.ndarray:
    n = len(targets)
    links = _mutual_neighbours(cosines[:, n:], n)
    reach = seeds = links[:n].T @ targets.astype(np.float32)
    within_pool = links[n:]
    for _ in range(30):
        reach = seeds + 0.9 * (within_pool @ reach)
    return reach


def _corrected(
    inverse: np.ndarray, targets: np.ndarray, chances: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Each pool sample's classes as all the others predict them, so that no guess confirms itself."""
    left_out = _left_out(inverse, targets, chances)[1]
    classes = left_out + _ANCHOR * (scores - scores.max(axis=1, keepdims=True))
    other = _OTHER_CLASSES * (1 - left_out.sum(axis=1))
    return _evened(softmax(_SHARPNESS * np.column_stack([classes, other]), axis=1))


def _borne_out(inverse: np.ndarray, targets: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Per class, whether its guesses predict its labelled samples nearly as well as one another.

    If not, they have found a neighbouring class.
    """
    n, (dual, left_out) = len(targets), _left_out(inverse, targets, chances)
    by_guesses = targets - np.linalg.solve(inverse[:n, :n], dual[:n])
    theirs = np.sum(by_guesses * targets, axis=0) / targets.sum(axis=0).clip(1)
    own, by_chance = np.sum(left_out * chances, axis=0) / chances.sum(axis=0).clip(1), chances.mean(axis=0)
    return theirs - by_chance > _LEAST_AGREEMENT * (own - by_chance)


def _left_out(inverse: np.ndarray, targets: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dual of the ridge on labels and guesses, and the pool's leave-one-out scores."""
    dual, n = inverse @ np.concatenate([targets, chances], dtype=np.float32), len(targets)
    return dual, chances - dual[n:] / inverse.diagonal()[n:, None]


def _evened(chances: np.ndarray) -> np.ndarray:
    """The classes' columns, with small classes favoured, since ridge would let large ones swallow them.

    No favour is at the cost of the last column, the other classes, which would then be swallowed instead.
    """
    classes, other, favour = chances[:, :-1], chances[:, -1], np.ones(chances.shape[1] - 1)
    for _ in range(10):
        sizes = favour * (1 / (classes @ favour + other) @ classes) + 1
        wanted = favour**_EVENNESS * (sizes.mean() / sizes) ** _EVENNESS
        favour = np.sqrt(favour * wanted).clip(1 / _MOST_FAVOUR, _MOST_FAVOUR)
    total = classes @ favour
    shrink = np.minimum(1 / (total + other), classes.sum(axis=1) / total.clip(1e-30))
    return classes * favour * shrink[:, None]


def _mutual_neighbours(to_pool: np.ndarray, n: int) -> sparse.csr_array:
    """Degree-normalised links from every sample to the pool samples that count it as near in turn."""
    least = kth_largest(to_pool, int(np.clip(np.sqrt(to_pool.shape[1]) / 2, 5, 25)))
    rows, columns = np.nonzero((to_pool >= least[:, None]) & (to_pool >= least[n:]))
    strengths = to_pool[rows, columns].clip(0) ** 3
    roots = np.sqrt(np.bincount(rows, strengths, len(to_pool)) + 1e-9)
    return sparse.csr_array((strengths / roots[rows] / roots[n + columns], (rows, columns)), to_pool.shape)


def _clearest(belief: np.ndarray, share: float) -> np.ndarray:
    """Per class, the samples with the widest lead that together hold `share` of its lead."""
    belief = belief / (belief.sum(axis=0) + 1e-12)
    best, leads = belief.argmax(axis=1), belief.max(axis=1) - kth_largest(belief, 2)
    chosen = np.zeros(belief.shape, bool)
    for k in np.unique(best):
        own = np.flatnonzero((best == k) & (leads > 0))
        own = own[np.argsort(-leads[own], kind="stable")]
        chosen[own[np.cumsum(leads[own]) - leads[own] < share * leads[own].sum()], k] = True
    return chosen
