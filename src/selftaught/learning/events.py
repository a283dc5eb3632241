"""Events as rows of an array: how they overlap, which of several stand, and which match the truth."""

import numpy as np
from numpy.typing import ArrayLike

# Times are in steps. A mark's score is how much it counts.
EVENT = np.dtype([("start", float), ("end", float), ("label", int), ("score", float)])
LEAST_OVERLAP = 0.3  # of the union, for a found event to count as a true one
_MOST_SHARED = 0.2  # of an event, that may lie within better ones
_VOTING_OVERLAP, _VOTING_SCORE = 0.6, 0.75  # with an event, and of its score
_FILLED = 0.6  # of a run; events that fill this much of it are a series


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
    for event, true in zip(i[fit].tolist(), j[fit].tolist(), strict=True):
        if matched[event] < 0 and not is_taken[true]:
            matched[event], is_taken[true] = true, True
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


def runs(is_on: np.ndarray, first: int) -> np.ndarray:
    """An event for each run of true values in a (steps, classes) matrix, whose first row is step `first`."""
    labels, edges = np.nonzero(np.diff(is_on.T, prepend=False, append=False))
    return events_of(first + edges[::2], first + edges[1::2], labels[::2])


def joined(runs: np.ndarray) -> np.ndarray:
    """Join the runs of a class that follow each other directly."""
    runs = np.sort(runs, order=["label", "start"])
    goes_on = (runs["start"][1:] == runs["end"][:-1]) & (np.diff(runs["label"]) == 0)
    firsts, lasts = (np.delete(runs, np.flatnonzero(goes_on) + shift) for shift in (1, 0))
    return events_of(firsts["start"], lasts["end"], firsts["label"])


def merged(events: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """`events`, with one in place of those that are only parts of a run of their class.

    Events that fill most of a run are a series, and stay as they are.
    """
    run, event, overlaps = overlapping(runs, events)
    same_class = runs["label"][run] == events["label"][event]
    run, event = run[same_class], event[same_class]
    is_whole = np.bincount(run, overlaps[same_class], len(runs)) < _FILLED
    run, event, whole = run[is_whole[run]], event[is_whole[run]], runs.copy()
    np.maximum.at(whole["score"], run, events["score"][event])
    return np.sort(
        np.concatenate([np.delete(events, event), whole[np.unique(run)]]), order=["start", "label"]
    )
