"""Signs that samples are not independent. Each test gives links: an array of pairs of samples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

NO_LINKS = np.zeros((0, 2), int)
_LEAST_SHARED = 2  # shingles; smooth signals share a single one by chance
_PHRASE_WORDS, _FIRST_CHARACTERS = 6, 5000  # so many words in a row seldom recur by chance
_SHARED_PHRASES, _LEAST_PHRASES = 0.3, 10  # of the shorter text's; and in all
_BOILERPLATE = 8  # a phrase in more texts than this is a signature or a template
_COPY_DISTANCE = 0.3  # squared, as a share of the median between classmates
_FALSE_ALARMS = 0.01  # the chance that any of a set of independent samples passes for a near copy
_MOST_COPIES, _MOST_DIMENSIONS = 60, 30  # looked for per sample; and credited to any data
_LEAST_Z = 3.5  # standard errors by which neighbours in input order must be alike
_MOST_RANK = 0.35  # and a successor's mean rank among its classmates, where independence gives 0.5
_FAR_LAG, _FRAME_RATIO = 8, 0.6  # of frames, neighbours are this much closer than those so many apart


class RawDependence(NamedTuple):
    """The signs of dependence that a kind of data finds in its raw samples."""

    near_copies: np.ndarray = NO_LINKS
    distances: np.ndarray | None = None  # squared; if given, the features' distances are not used
    repeats_by_chance: bool = False  # then equal samples are no copies


def components(n_samples: int, *links: np.ndarray) -> np.ndarray:
    """A number per sample, shared by those that a chain of links joins."""
    pairs = np.concatenate(links)
    graph = sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (n_samples, n_samples))
    return connected_components(graph, directed=False)[1]


def equal_values(values: np.ndarray) -> np.ndarray:
    """Links each sample to the first with the same value. An empty string is no value."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    links = np.column_stack([np.arange(len(values)), first[inverse]])
    return links[values != ""] if values.dtype.kind == "U" else links


def shared_content(shingles: np.ndarray) -> np.ndarray:
    """Links samples that have the same hashes of their raw content."""
    samples, hashes = np.nonzero(shingles)[0], np.unique(shingles[shingles != 0], return_inverse=True)[1]
    holds = sparse.csr_array(
        (np.ones(len(samples)), (samples, hashes)), (len(shingles), len(hashes) + 1)
    ).sign()
    return np.column_stack((sparse.triu(holds @ holds.T, 1) >= _LEAST_SHARED).nonzero())


def shared_phrases(texts: list[str]) -> np.ndarray:
    """Links texts of which one repeats much of the other, as overlapping passages and quoting replies do."""
    from sklearn.feature_extraction.text import HashingVectorizer

    phrases = HashingVectorizer(
        ngram_range=(_PHRASE_WORDS, _PHRASE_WORDS), n_features=1 << 30, binary=True, norm=None
    )
    found = phrases.transform(text[:_FIRST_CHARACTERS] for text in texts)
    _, columns, counts = np.unique(found.indices, return_inverse=True, return_counts=True)
    holds = sparse.csr_array(
        (1.0 * (counts[columns] <= _BOILERPLATE), columns, found.indptr), (len(texts), len(counts) + 1)
    )
    shared, sizes = sparse.triu(holds @ holds.T, 1, "coo"), np.diff(found.indptr)
    least = np.maximum(_SHARED_PHRASES * np.minimum(sizes[shared.row], sizes[shared.col]), _LEAST_PHRASES)
    return np.column_stack([shared.row, shared.col])[shared.data >= least]


def near_copies(distances: np.ndarray, classmates: np.ndarray) -> np.ndarray:
    """Links each sample to a few neighbours that are far closer to it than the next one is.

    Among independent samples in m dimensions, the k-th neighbour is closer than r times the next one with
    a chance of r^(m k). `distances` are squared, and are overwritten. `classmates` is boolean.
    """
    n = len(distances)
    if n < 5 or classmates.sum() == n:
        return NO_LINKS
    most = min(_MOST_COPIES + 1, n - 1)
    np.fill_diagonal(distances, np.inf)
    nearest = np.array([np.argpartition(row, most - 1)[:most].copy() for row in distances])
    nearest = np.take_along_axis(nearest, np.take_along_axis(distances, nearest, 1).argsort(), 1)
    radii, ranks = np.take_along_axis(distances, nearest, 1).clip(1e-30), np.arange(1, most)
    growth = np.median(np.log(radii[:, -1] / radii[:, most // 2 - 1]))
    dimensions = np.clip(2 * np.log(2) / (growth + 1e-9), 1, _MOST_DIMENSIONS)
    gaps = dimensions / 2 * ranks * np.log(radii[:, 1:] / radii[:, :-1]) > np.log(n / _FALSE_ALARMS)
    gaps &= radii[:, :-1] < _COPY_DISTANCE * np.median(distances[np.triu(classmates, 1)])
    # A larger part of a class is one of its modes, which new samples will have too.
    gaps &= ranks < np.maximum(classmates.sum(axis=1, keepdims=True) / 4 + 1, 2)
    samples, places = np.nonzero(ranks <= (gaps * ranks).max(axis=1, keepdims=True))
    return np.column_stack([samples, nearest[samples, places]])


def near_copies_among(distances: np.ndarray, targets: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """`near_copies`, where `distances` are between these `samples` only."""
    labels = targets[samples].astype(np.float32)
    return samples[near_copies(distances, labels @ labels.T > 0)]


def runs(distances: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """If samples are much like the next of their class in input order, links those with no jump between."""
    links, ranks, usual = [NO_LINKS], [], []
    for members in (np.flatnonzero(classes == k) for k in np.unique(classes)):
        if len(members) > 2:
            within = distances[np.ix_(members[:-1], members)]
            step = within.diagonal(1)[:, None]
            closer = (within < step).sum(axis=1) + (within <= step).sum(axis=1) - 1 - (step[:, 0] > 0) - 1
            ranks.append(closer / (2 * (len(members) - 2)))
            links.append(np.column_stack([members[:-1], members[1:]]))
            usual.append(
                np.full(len(within), np.median(within[np.triu_indices(len(within), 1, len(members))]))
            )
    rank, pairs = np.concatenate([[0.5], *ranks]), np.concatenate(links)
    if rank.mean() > min(_MOST_RANK, 0.5 - _LEAST_Z * np.sqrt(0.1 / len(rank))):
        return NO_LINKS
    steps = distances[tuple(pairs.T)] / np.concatenate(usual).clip(1e-30)
    return pairs[steps <= (np.median(steps) + 1) / 2]


def frames(distances: Callable[..., np.ndarray], labelled: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """If the pool is a sequence of frames, links its neighbours, and labelled samples to their frames.

    A pool that is merely sorted by class is as alike at any small lag.
    """
    if len(pool) < 3 * _FAR_LAG:
        return NO_LINKS
    steps, far = distances(pool[:-1], pool[1:]), np.median(distances(pool[:-_FAR_LAG], pool[_FAR_LAG:]))
    if np.median(steps) >= _FRAME_RATIO * far:
        return NO_LINKS
    nearest = pool[distances(labelled[:, None], pool).argmin(axis=1)]
    pairs = np.column_stack([np.r_[pool[:-1], labelled], np.r_[pool[1:], nearest]])
    return pairs[distances(*pairs.T) < far]
