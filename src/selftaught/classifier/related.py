"""Which samples must be held out together, whether or not the user said so."""

from typing import NamedTuple

import numpy as np

from selftaught.classifier import related_rows
from selftaught.classifier.task import Task
from selftaught.learning import dependence
from selftaught.learning.dependence import NO_LINKS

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
        near = _near_copies(related_rows.copy_distances(table[distinct]), targets, distinct)
        if len(near):  # a few columns often match by chance, so the whole rows must agree
            whole = _near_copies(related_rows.row_distances(table[distinct]), targets, distinct)
            near = near[np.isin(near @ [n, 1], whole @ [n, 1])]
        for_order = related_rows.order_distances(table, targets)
        copies = NO_LINKS if related_rows.repeats_by_chance(table, distinct) else copies
    else:
        for_order, frames = distances(own[:, None], own), dependence.frames(distances, own, others)
        near = _near_copies(for_order[np.ix_(distinct, distinct)], targets, distinct)
    if labelled.source.kind == "text":
        near = np.concatenate(
            [near, distinct[dependence.shared_phrases(labelled[distinct].samples.decode()[0])]]
        )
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
