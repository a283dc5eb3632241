"""Greedy pursuit for one row: each step adds the best atom and refits by least squares.

The best is the most correlated with the residual (orthogonal matching pursuit), or the one that lowers
the error most (orthogonal least squares). Each choice needs the correlations of all atoms, and fetching
their rows is most of the cost. So a few steps are planned among the candidates alone, and one pass over
the rows serves them all. A planned step is kept only if no other atom proves better.

With non-negative codes, an atom whose value reaches zero leaves, as in Lawson and Hanson's method.
"""

from typing import Any, NamedTuple

import numpy as np

from selftaught.solvers.jit_parts import part, side_part
from selftaught.solvers.kernels.factor import Factor, advance, append, inverse_row, project, solve
from selftaught.solvers.kernels.goal import NEAR_ROUNDING, ROUNDING, ROUNDING_GROWTH, Goal, Outcome
from selftaught.solvers.kernels.product import MIXTURES, dot
from selftaught.solvers.kernels.scan import (
    Row,
    Scan,
    candidate_pivots,
    correlate,
    correlate_mixtures,
    couple,
    drift,
    meet_candidates,
    nominate,
    release,
    squared_residual,
)
from selftaught.solvers.kernels.vectors import (
    LANES,
    at,
    filled,
    first,
    gather,
    greatest,
    lane_numbers,
    larger,
    load,
    pick,
    rounded,
    smaller,
    store,
    where,
)

_HARMLESS = 1e-4  # of the row's norm, for rounding errors: pursuit has no penalty to resolve
_CUSHION = 64  # epsilons of its square are added to each divisor, which rounding could else take to zero
_LEAST_PIVOT = 1024  # epsilons of an atom's square: below this, too few of the pivot's digits are right


class _Room(NamedTuple):
    """Pointers into scratch space."""

    divisors: Any  # each atom's square; for least squares, that of its part outside the active span
    # The rest have a row or a value for each planned step, which adds a vector to the span's basis.
    bases: Any  # its products with all atoms
    weights: Any  # its coefficients in the active atoms
    moves: Any  # its product with the residual


def pursuit_room(padded: int, step: int) -> int:
    """The values of scratch space that `pursue` takes."""
    return (MIXTURES + 1) * padded + MIXTURES * step + LANES


@part
def _scores(correlations: Any, divisors: Any, goal: Goal) -> Any:
    useful = larger(correlations, 0.0 if goal.flip > 0 else -np.inf)
    return useful * (useful / divisors)


@side_part
def _rescore(
    s: Scan, goal: Goal, correlations: Any, divisors: Any, basis: Any, move: float, cut: float
) -> Any:
    """Take `move` times the `basis` from the correlations, and `cut` times its square from the divisors.

    Each lane's best atom becomes a candidate. Returns the best of all.
    """
    best, starts = filled(divisors, 0), filled(s.candidates, 0)
    for j in range(0, s.n_atoms, LANES):
        q = load(basis, j)
        correlation, divisor = load(correlations, j) - q * move, load(divisors, j) - q * cut * q
        store(s.correlations, j, correlation)
        store(divisors, j, divisor)
        scores = _scores(correlation, divisor, goal)
        starts, best = where(scores > best, j, starts), larger(scores, best)
    store(s.candidates, 0, starts + lane_numbers(s.candidates))
    return np.intp(s.candidates[first(best == greatest(best))])


@part
def _plan(
    source: Any, s: Scan, f: Factor, k: int, stop: int, goal: Goal, room: _Room, error: float, noise: float
) -> int:
    """Append atoms up to `stop`, with values of zero, as far as the candidates tell; return their number."""
    meet_candidates(source, s, s.correlations)
    candidate_pivots(source, s, f, k)
    correlations, current = gather(s.correlations, s.candidates), gather(room.divisors, s.candidates)
    zero, sign = rounded(f.value, 0), rounded(f.value, goal.flip > 0)
    for m in range(k, stop):
        scores = larger(_scores(correlations, current, goal), 0)
        lane = first(scores == greatest(scores))
        atom, correlation = np.intp(s.candidates[lane]), pick(correlations, lane)
        if not (
            pick(scores, lane) > 0
            and abs(correlation) * s.reciprocals[atom] > noise
            and error > goal.max_error
        ):
            return m
        overlaps = couple(source, s, atom) - project(f, m, lane)
        pivot = pick(overlaps, lane)
        if not pivot > _LEAST_PIVOT * f.epsilon * s.squares[atom]:
            return m
        basis, move = append(f, m, atom, zero, sign, pivot, overlaps), correlation / np.sqrt(pivot)
        correlations, error, room.moves[m - k] = correlations - basis * move, error - move * move, move
        current = where(lane_numbers(f.value) == lane, np.nan, current - basis * goal.least_squares * basis)
    return stop


@part
def _copy_weights(source: Any, length: int, out: Any, size: int) -> None:
    for i in range(0, size, LANES):
        store(out, i, where(lane_numbers(out) < length - i, load(source, i), filled(out, 0)))


@side_part
def _drop(source: Any, s: Scan, f: Factor, k: int, goal: Goal, room: _Room, gone: int) -> None:
    """Release an atom. The divisors regain what only it explained, but the correlations are left stale."""
    atom, (divisors, bases, weights, _) = f.atom[gone], room
    divisors[atom] = s.squares[atom] * (_CUSHION * f.epsilon + 1 - goal.least_squares)
    if goal.least_squares:
        for i in range(0, k, LANES):
            store(s.couplings, i, where(lane_numbers(weights) == gone - i, 1, filled(weights, 0)))
        solve(f, k, s.couplings)
        _copy_weights(f.direction, k, weights, k)
        correlate_mixtures(source, s, f, k, weights, bases)
        _rescore(s, goal, s.correlations, divisors, bases, 0.0, -1 / np.float64(weights[gone]))
    release(s, f, k, gone)


@part
def _take_steps(source: Any, s: Scan, f: Factor, start: int, stop: int, goal: Goal, room: _Room) -> Any:
    """Take planned steps until one proves wrong or is blocked.

    Returns the number of atoms, the fall in the error, and the position of the value that blocks or -1.
    """
    for m in range(MIXTURES):
        last = smaller(start + m, stop - 1)
        _copy_weights(inverse_row(f, last), last + 1, at(room.weights, m * f.step), stop)
    correlate_mixtures(source, s, f, stop, room.weights, room.bases)
    k, fall = start, 0.0
    while True:
        move, basis, atom = room.moves[k - start], at(room.bases, (k - start) * s.padded), f.atom[k]
        room.divisors[atom] = s.weights[atom] = np.nan
        _, blocker = advance(f, k + 1, inverse_row(f, k), -move, rounded(f.value, 1))
        best = _rescore(s, goal, s.correlations, room.divisors, basis, np.float64(move), goal.least_squares)
        k, fall = k + 1, fall + np.float64(move) * move
        if k == stop or blocker >= 0 or best != f.atom[k]:
            return k, fall, blocker


@part
def pursue(source: Any, s: Scan, f: Factor, goal: Goal, row: Row, start: Any) -> Outcome:
    """Add atoms up to the factor's capacity, or until the squared residual is at most `max_error`."""
    weights, one = at(start, (MIXTURES + 1) * s.padded), rounded(f.value, 1)
    room = _Room(start, at(start, s.padded), weights, at(weights, MIXTURES * f.step))
    k, steps_left, energy = 0, np.intp(goal.max_iter), np.float64(dot(row.x, row.x, s.n_features))
    if not energy + row.largest_norm < np.inf:
        return Outcome(0, np.inf, False, 0.0)
    for j in range(0, s.n_atoms, LANES):
        square = load(s.squares, j)
        store(
            room.divisors, j, where(square > 0, square * (1 + _CUSHION * f.epsilon), filled(square, np.nan))
        )
    _rescore(s, goal, row.products, room.divisors, row.products, 0.0, 0.0)
    error, rounding, harmless = energy, ROUNDING * f.epsilon, _HARMLESS * np.sqrt(energy)
    most, noise, stale, stuck = smaller(f.capacity, row.n_seen), rounding * np.sqrt(energy), False, False
    while True:
        blocker = -1
        if not (stale or stuck) and k < most and error > goal.max_error and steps_left > 0:
            stop = _plan(
                source, s, f, k, smaller(k + smaller(MIXTURES, steps_left), most), goal, room, error, noise
            )
            stuck = stop == k
            if not stuck:
                taken, fall, blocker = _take_steps(source, s, f, k, stop, goal, room)
                k, steps_left, error = taken, steps_left + k - taken, error - fall
        else:
            if stale:
                _rescore(s, goal, correlate(source, s, f, k, row, 0.0), room.divisors, row.products, 0.0, 0.0)
            drifted, size = drift(s, f, k, s.correlations, 0.0, 0.0)
            noise = rounding * np.sqrt(energy + size)
            if noise <= harmless and drifted > noise and steps_left > 0:
                solve(f, k, s.couplings)
                _, blocker = advance(f, k, f.direction, one, one)
                rounding *= ROUNDING_GROWTH if drifted < NEAR_ROUNDING * noise else 1.0
                steps_left, stale = steps_left - 1, True
            else:
                fitted = drifted <= noise <= harmless
                error = squared_residual(source, s, f, k, row) if k < most else np.float64(0)
                if error <= goal.max_error:
                    return Outcome(k, drifted, fitted, 0.0)
                if not fitted or steps_left <= 0 or (stuck and not stale):
                    # To stop short is right only if no atom is of use. In doubt, float64 decides.
                    top = nominate(s, s.correlations, 0.0, goal.flip)
                    useless = top <= (2 * noise if f.epsilon > 1e-10 else harmless)
                    return Outcome(k, larger(top, drifted), fitted and useless, 0.0)
                stale = stuck = False
        if blocker >= 0:
            _drop(source, s, f, k, goal, room, blocker)
            k, stale = k - 1, True
