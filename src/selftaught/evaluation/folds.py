"""Folds that spread each class evenly and keep each group whole.

The protocol tests every sample, so it places each group where its labels are most lacking. The classifier's
`make_splits` deals them out in turn instead: less even, but quick for millions of rows.
"""

import numpy as np

MOST_FOLDS = 5


def class_sizes(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """How many groups hold each class that occurs in `y`: class numbers, or a boolean matrix."""
    sizes = np.count_nonzero(_group_counts(y, groups), axis=0)
    return sizes[sizes > 0]


def fold_numbers(y: np.ndarray, groups: np.ndarray, seed: int, most: int = MOST_FOLDS) -> np.ndarray:
    """Each sample's fold: `most` of them, or as many as the smallest class can fill, but two at least.

    Multi-label data nearly always has a very rare label, so there the commonest one sets the number.
    """
    counts, sizes = _group_counts(y, groups), class_sizes(y, groups)
    n_folds = int(np.clip(sizes.min() if y.ndim == 1 else sizes.max(initial=0), 2, most))
    counts = np.column_stack([counts, ~counts.any(axis=1)])  # "no label" is spread like a label
    rarity = np.where(counts > 0, counts.sum(axis=0), np.inf)
    members = np.unique(groups, return_inverse=True)[1]
    group_sizes, shuffled = np.bincount(members), np.random.default_rng(seed).permutation(len(counts))
    held, fold_sizes = np.zeros((n_folds, counts.shape[1])), np.zeros(n_folds)
    folds = np.zeros(len(counts), int)
    for group in shuffled[np.argsort(rarity.min(axis=1)[shuffled], kind="stable")]:
        folds[group] = fold = np.lexsort((fold_sizes, held[:, rarity[group].argmin()]))[0]
        held[fold] += counts[group]
        fold_sizes[fold] += group_sizes[group]
    return folds[members]


def _group_counts(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    indicator = y if y.ndim == 2 else y[:, None] == np.unique(y)
    members = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((members.max() + 1, indicator.shape[1]), int)
    np.add.at(counts, members, indicator)
    return counts
