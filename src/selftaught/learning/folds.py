"""Cross-validation folds that spread each class evenly and keep each group whole."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from selftaught.errors import InputError
from selftaught.learning.dependence import components, equal_values

N_FOLDS = 5


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def merged_groups(fingerprints: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """A number per sample, shared by samples that an equal fingerprint or a named group links."""
    if groups is None:
        return components(len(fingerprints), equal_values(fingerprints))
    if np.shape(groups) != fingerprints.shape:
        raise InputError(f"groups has shape {np.shape(groups)}, but there are {len(fingerprints)} samples")
    return components(len(groups), equal_values(fingerprints), equal_values(np.asarray(groups).astype(str)))


def groups_per_class(targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """How many groups hold each column of the boolean matrix `targets`."""
    return np.bincount(_group_counts(targets, groups).indices, minlength=targets.shape[1])


def fold_numbers(targets: np.ndarray, groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """Each sample's fold, by iterative stratification (Sechidis et al. 2011).

    Groups with the rarest labels go first, each to the fold that has least of its rarest label.
    """
    counts = _group_counts(np.column_stack([targets, ~targets.any(axis=1)]), groups)  # "no label" is one too
    starts, totals = counts.indptr[:-1], counts.sum(axis=0)
    rarity, rarest = np.divmod(
        np.minimum.reduceat(totals[counts.indices] * len(totals) + counts.indices, starts), len(totals)
    )
    members = np.unique(groups, return_inverse=True)[1]
    shuffled, group_sizes = np.random.default_rng(seed).permutation(len(starts)), np.bincount(members)
    held, fold_sizes, folds = [[0] * n_folds for _ in totals], [0] * n_folds, np.zeros(len(starts), int)
    for group in shuffled[np.argsort(rarity[shuffled], kind="stable")].tolist():
        folds[group] = fold = min(zip(held[rarest[group]], fold_sizes, range(n_folds), strict=True))[2]
        for entry in range(starts[group], counts.indptr[group + 1]):
            held[counts.indices[entry]][fold] += counts.data[entry]
        fold_sizes[fold] += group_sizes[group]
    return folds[members]


def consecutive_folds(targets: np.ndarray, groups: np.ndarray, n_folds: int) -> np.ndarray:
    """Each sample's fold, where a fold is one stretch of each class's groups in input order."""
    _, first, members = np.unique(groups, return_index=True, return_inverse=True)
    classes, folds = targets[first].argmax(axis=1), np.zeros(len(first), int)
    for k in np.unique(classes):
        of_class = np.flatnonzero(classes == k)
        in_order = of_class[first[of_class].argsort()]
        folds[in_order] = (np.arange(len(in_order)) * n_folds // len(in_order) + k) % n_folds
    return folds[members]


def trainable_splits(targets: np.ndarray, groups: np.ndarray, folds: np.ndarray) -> list[Split]:
    """A split for each fold. A group is not tested where training would then lack one of its classes."""
    counts, splits = targets.sum(axis=0), []
    for fold in np.unique(folds):
        test = folds == fold
        lost = targets[test].sum(axis=0) == counts
        test &= ~np.isin(groups, groups[test & targets[:, lost].any(axis=1)])
        if test.any() and not test.all():
            splits.append(Split(np.flatnonzero(~test), np.flatnonzero(test)))
    return splits


def balanced_subset(targets: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most `most` sorted rows, taken from the classes in turn so that rare ones keep theirs."""
    if len(targets) <= most:
        return np.arange(len(targets))
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    rarest_first = np.argsort(targets.sum(axis=0), kind="stable")
    classes = targets[:, rarest_first].argmax(axis=1)[shuffled]
    order = np.argsort(classes, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return np.sort(shuffled[order[np.argsort(turn, kind="stable")[:most]]])


def _group_counts(targets: np.ndarray, groups: np.ndarray) -> sparse.csr_array:
    members, (rows, labels) = np.unique(groups, return_inverse=True)[1], np.nonzero(targets)
    shape = members.max() + 1, targets.shape[1]
    return sparse.csr_array((np.ones(len(rows), np.int64), (members[rows], labels)), shape)
