"""Which samples must be held out together, whether or not the user said so."""

from typing import NamedTuple

import numpy as np

from selftaught.learning import dependence
from selftaught.learning.dependence import NO_LINKS, RawDependence
from selftaught.targets.task import Task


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
    inside, others = np.split(np.arange(len(rows)), [n])
    distinct = np.sort(np.unique(labelled.fingerprints, return_index=True)[1])

    def distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
        return labelled.features.distances(task.front_end.prior_weights, rows[some], rows[others])

    raw = labelled.source.traits.dependence(labelled.samples, targets, distinct) or RawDependence()
    near, for_order, frames = raw.near_copies, raw.distances, NO_LINKS
    if for_order is None:
        for_order, frames = distances(inside[:, None], inside), dependence.frames(distances, inside, others)
        by_features = dependence.near_copies_among(for_order[np.ix_(distinct, distinct)], targets, distinct)
        near = np.concatenate([by_features, near])
    copies = NO_LINKS if raw.repeats_by_chance else copies
    runs = dependence.runs(for_order, np.zeros(n) if task.coding.multilabel else targets.argmax(axis=1))
    shared = dependence.shared_content(labelled.shingles[rows])
    found = dependence.components(len(rows), near, runs, shared, frames)

    in_pool = np.isin(found[n:], found[:n])
    # A streamed ridge takes no labels from the pool, so there a related pool sample gives nothing away.
    if n == len(task.labelled) and len(alike := np.concatenate([near, runs])):
        in_pool |= (distances(others[:, None], inside) <= np.median(distances(*alike.T))).any(axis=1)
    links, told = held[dependence.equal_values(found[:n])], dependence.equal_values(task.groups)
    groups, as_told = (
        dependence.components(len(task.groups), *some) for some in ([told, copies, links], [told])
    )
    n_found = int(np.sum(np.bincount(groups)[groups] > np.bincount(as_told)[as_told]))
    beyond_copies = groups.max() < dependence.components(len(groups), told, copies).max()
    return Related(groups, n_found, in_pool, len(runs) > 0, bool(beyond_copies))
