"""Events as rows of an array: how they overlap, which of several stand, and which match the truth."""

import numpy as np
from numpy.typing import ArrayLike

# Times are in steps. A mark's score is how much it counts.
EVENT = np.dtype([("start", float), ("end", float), ("label", int), ("score", float)])
LEAST_OVERLAP = 0.3  # of the union, for a found event to count as a true one
_MOST_SHARED = 0.2  # of an event, that may lie within better ones
_VOTING_OVERLAP, _VOTING_SCORE = 0.6, 0.75  # with an event, and of its score
_OUTLASTS = 2.5  # times; two events in a row may be taken for one of twice the length


def events_of(start: np.ndarray, end: np.ndarray, label: ArrayLike = 0, score: ArrayLike = 0) -> np.ndarray:
    events = np.empty(len(start), EVENT)
    events["start"], events["end"], events["label"], events["score"] = start, end, label, score
    return events


def overlapping(events: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of an event and another that share some time, and that time's share of their union."""
    order = np.argsort(others["start"], kind="stable")
    firsts = np.searchsorted(np.maximum.accumulate(others["end"][order]), events["start"], "right")
    counts = (np.searchsorted(others["start"][order], events["end"]) - firsts).clip(0)
    i = np.repeat(np.arange(len(events)), counts)
    j = order[np.arange(len(i)) - np.repeat(np.cumsum(counts) - counts - firsts, counts)]
    starts, ends = (np.stack([events[side][i], others[side][j]]) for side in ("start", "end"))
    overlaps = (ends.min(axis=0) - starts.max(axis=0)) / (ends.max(axis=0) - starts.min(axis=0))
    return i[overlaps > 0], j[overlaps > 0], overlaps[overlaps > 0]


def matches(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each found event, the true one of its class that it stands for, or -1. The best choose first."""
    i, j, overlaps = overlapping(found, truth)
    fit = np.flatnonzero((overlaps >= LEAST_OVERLAP) & (found["label"][i] == truth["label"][j]))
    fit = fit[np.lexsort((-overlaps[fit], -found["score"][i[fit]]))]
    matched, is_taken = np.full(len(found), -1), np.zeros(len(truth), bool)
    for own, true in zip(i[fit].tolist(), j[fit].tolist(), strict=True):
        if matched[own] < 0 and not is_taken[true]:
            matched[own], is_taken[true] = true, True
    return matched


def suppressed(candidates: np.ndarray, by_class: bool) -> np.ndarray:
    """The candidates that no better ones cover, by start, with the mean bounds of those that agree with them.

    `by_class` lets events of different classes lie on each other.
    """
    if not len(candidates):
        return candidates
    ranked = candidates[np.argsort(-candidates["score"], kind="stable")]
    starts, ends = ((ranked[side] - ranked["start"].min()).astype(int) for side in ("start", "end"))
    lanes = np.unique(ranked["label"] * by_class, return_inverse=True)[1] * ends.max()
    taken, kept = bytearray(int(lanes.max() + ends.max())), []
    for at, (start, end) in enumerate(zip((starts + lanes).tolist(), (ends + lanes).tolist(), strict=True)):
        if taken.count(1, start, end) <= _MOST_SHARED * (end - start):
            taken[start:end] = b"\1" * (end - start)
            kept.append(at)
    events = ranked[kept]
    voter, event, overlaps = overlapping(candidates, events)
    votes = (candidates["score"][voter] / events["score"][event] - _VOTING_SCORE).clip(0)
    votes *= (overlaps >= _VOTING_OVERLAP) & (candidates["label"][voter] == events["label"][event])
    for side in ("start", "end"):
        events[side] = np.bincount(event, votes * candidates[side][voter]) / np.bincount(event, votes)
    return np.sort(events, order=["start", "label"])


def merged(events: np.ndarray, longest: np.ndarray) -> np.ndarray:
    """`events`, which are sorted by start, with those joined that are parts of one that goes on and on.

    That is where two of a class nearly touch, and one already outlasts the class's `longest` mark.
    """
    rows: list[list[float]] = []
    latest: dict[int, list[float]] = {}
    for start, end, label, score in events.tolist():
        last, most = latest.get(label), longest[label]
        if last and start - last[1] < most / 2 and max(end - start, last[1] - last[0]) > _OUTLASTS * most:
            last[1], last[3] = max(end, last[1]), max(score, last[3])
        else:
            rows.append([start, end, label, score])
            latest[label] = rows[-1]
    return np.array(list(map(tuple, rows)), EVENT)
