"""Which samples must be held out together, whether or not the user said so."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from selftaught.classifier.task import Task
from selftaught.data import Table
from selftaught.learning import dependence
from selftaught.learning.dependence import NO_LINKS
from selftaught.learning.kernels import squared_distances

_FEW_VALUES = 10  # a column with no more than these is a category or a rating
_FEW_DIFFERENCES = 3  # cells; where rows come this close to one another, equal ones are chance
_BY_CHANCE = 0.5  # equal rows are no copies if independent columns would give this share of them
_WIDEST_TABLE = 2000  # columns; wider ones are compared by their features


class Related(NamedTuple):
    groups: np.ndarray  # of the labelled samples
    n_found: int  # labelled samples that are related beyond the user's groups
    in_pool: np.ndarray  # whether each pool sample is related to a labelled one
    ordered: bool  # neighbours in input order are alike
    beyond_copies: bool  # more was found than exact copies


def find_related(task: Task) -> Related:
    """Exact and near copies, samples that share raw content, and runs of like samples in input order."""
    held = np.flatnonzero(task.training_set.in_memory)
    labelled, targets, pool = task.labelled[held], task.targets[held], task.pool
    n, copies = len(held), dependence.equal_values(task.labelled.fingerprints)
    rows = np.concatenate([labelled.rows[:, 0], pool.rows[:, 0]])
    own, others = np.split(np.arange(len(rows)), [n])
    distinct = np.sort(np.unique(labelled.fingerprints, return_index=True)[1])
    frames = NO_LINKS

    def distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
        return labelled.features.distances(task.front_end.prior_weights, rows[some], rows[others])

    if labelled.source.kind == "table" and labelled.source.shape[1] <= _WIDEST_TABLE:
        table = labelled.samples.decode()[0]
        near = _near_copies(_by_measurements(table[distinct]), targets, distinct)
        for_order = _by_unsorted_numbers(table, targets)
        copies = NO_LINKS if _repeats_by_chance(table, distinct) else copies
    else:
        for_order, frames = distances(own[:, None], own), dependence.frames(distances, own, others)
        near = _near_copies(for_order[np.ix_(distinct, distinct)], targets, distinct)
    runs = dependence.runs(for_order, np.zeros(n) if task.coding.multilabel else targets.argmax(axis=1))
    shared = dependence.shared_content(labelled.shingles[rows])
    found = dependence.components(len(rows), near, runs, shared, frames)

    in_pool = np.isin(found[n:], found[:n])
    if len(alike := np.concatenate([near, runs])):
        in_pool |= (distances(others[:, None], own) <= np.median(distances(*alike.T))).any(axis=1)
    links, told = held[dependence.equal_values(found[:n])], dependence.equal_values(task.groups)
    groups, own = (dependence.components(len(task.groups), *some) for some in ([told, copies, links], [told]))
    n_found = int(np.sum(np.bincount(groups)[groups] > np.bincount(own)[own]))
    beyond_copies = groups.max() < dependence.components(len(groups), told, copies).max()
    return Related(groups, n_found, in_pool, len(runs) > 0, bool(beyond_copies))


def _near_copies(distances: np.ndarray, targets: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    labels = targets[distinct].astype(np.float32)
    return distinct[dependence.near_copies(distances, labels @ labels.T > 0)]


def _standardised(table: Table) -> np.ndarray:
    numbers: Any = table.numbers
    numbers = np.array(numbers.toarray() if sparse.issparse(numbers) else numbers, float)
    numbers = np.ma.masked_invalid(numbers[:, np.isfinite(numbers).any(axis=0)].clip(-1e30, 1e30))
    centred = numbers - np.ma.median(numbers, axis=0)
    return np.arcsinh((centred / np.ma.abs(centred).mean(axis=0)).filled(0))


def _n_values(columns: np.ndarray) -> np.ndarray:
    return (np.diff(np.sort(columns, axis=0), axis=0) != 0).sum(axis=0) + 1


def _measurements(numbers: np.ndarray) -> np.ndarray:
    """Which columns have a value of their own for most rows."""
    return _n_values(numbers) > max(_FEW_VALUES, len(numbers) / 2)


def _by_measurements(table: Table) -> np.ndarray:
    """Categories would cut independent rows into clumps. No rows are closer than the columns' rounding."""
    numbers = _standardised(table)
    numbers = numbers[:, _measurements(numbers)]
    rounding = sum(np.diff(np.unique(column)).min() ** 2 for column in numbers.T)
    return (squared_distances(numbers, numbers) + rounding).astype(np.float32)


def _by_unsorted_numbers(table: Table, targets: np.ndarray) -> np.ndarray:
    """Sorting makes neighbours alike too, so whatever a sorted column predicts is taken out."""
    numbers, classes = _standardised(table), targets.argmax(axis=1)
    for members in (classes == k for k in np.unique(classes)):
        steps = np.diff(own := numbers[members], axis=0)
        is_sorted = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)) & steps.any(axis=0)
        if is_sorted.any() and len(own) > 4 + is_sorted.sum():
            trends = np.column_stack([np.vander(np.linspace(-1, 1, len(own)), 3), own[:, is_sorted]])
            numbers[members] = own - trends @ np.linalg.lstsq(trends, own)[0]
        numbers[np.ix_(members, is_sorted)] = 0
    return squared_distances(numbers, numbers)


def _repeats_by_chance(table: Table, distinct: np.ndarray) -> bool:
    """Whether the rows are so coarse that new samples will equal them too."""
    numbers = _standardised(table)
    columns = [np.unique(column, return_inverse=True)[1] for column in (*numbers.T, *table.categories.T)]
    n_pairs = max(1, len(table) * (len(table) - 1))
    agreements = [(np.sum(np.bincount(column) ** 2) - len(table)) / n_pairs for column in columns]
    if np.prod(agreements) * n_pairs >= _BY_CHANCE * (len(table) - len(distinct)):
        return True
    cells = np.column_stack(columns)[distinct]
    differences = [np.sort((cells != row).sum(axis=1))[:2].max() for row in cells[:100]]
    return not _measurements(numbers[distinct]).any() and bool(np.median(differences) <= _FEW_DIFFERENCES)
