"""The lasso's active-set search for one row.

Each round scans all atoms once and nominates LANES candidates. These then enter, the largest gain in
the objective first, while their correlations are kept current without a scan. The active atoms meet
their optimality conditions throughout; as in Goldfarb and Idnani's method, an entering atom waits
outside the factor while others leave, so dependent atoms swap places and never meet in it.

The level is the penalty's weight in the squared-loss lasso that is being solved.
"""

from typing import Any

import numpy as np

from selftaught.solvers.jit import part
from selftaught.solvers.kernels.factor import Factor, advance, append, project, solve
from selftaught.solvers.kernels.goal import (
    HARMLESS_BESIDE_ALPHA,
    HARMLESS_BESIDE_ROW,
    NEAR_ROUNDING,
    ROUNDING,
    ROUNDING_GROWTH,
    Goal,
    SearchResult,
)
from selftaught.solvers.kernels.levels import first_level, follow_residual, last_level, level_mismatch
from selftaught.solvers.kernels.product import dot
from selftaught.solvers.kernels.scan import (
    CodedRow,
    Scan,
    candidate_pivots,
    correlate,
    couple,
    drift,
    meet_candidates,
    nominate,
    release,
)
from selftaught.solvers.kernels.vectors import (
    filled,
    first,
    gather,
    greatest,
    keep_loops_rolled,
    lane_numbers,
    larger,
    pick,
    rounded,
    smaller,
    where,
)

# While violations are large beside the level, a scan finds better candidates; later it mostly confirms.
_MOST_HASTE = 2.0


@part
def _admit(
    source: Any,
    s: Scan,
    f: Factor,
    k: int,
    goal: Goal,
    correlations: Any,
    level: Any,
    bar: float,
    flat: float,
) -> tuple[int, int]:
    """Let candidates enter while one violates by more than `bar`; return k and the steps taken, or -1.

    A candidate is passed over if less than the share `flat` of its square lies outside the active span.
    """
    keep_loops_rolled()
    current = meet_candidates(source, s, correlations)
    squares, weights = gather(s.squares, s.candidates), gather(s.weights, s.candidates)
    pivots, least = candidate_pivots(source, s, f, k) + goal.ridge, squares * (8 * f.epsilon)
    steps, zero, one = 0, rounded(f.value, 0), rounded(f.value, 1)
    while True:
        excess = larger(current, current * goal.flip) - level
        gains = where(excess * weights > bar, excess * (excess / larger(pivots, least)), filled(excess, -1))
        gains = where(pivots < squares * flat, -1, gains)
        best = greatest(gains)
        if not best >= 0 or (k == f.capacity and not level):
            return k, steps
        lane = first(gains == best)
        atom, left = np.intp(s.candidates[lane]), pick(excess, lane)
        sign, value, couplings = np.copysign(one, pick(current, lane)), zero, couple(source, s, atom)
        while True:
            steps += 1
            overlaps = couplings - project(f, k, lane)
            pivot = larger(pick(pivots, lane), pick(least, lane))
            limit = left / pivot if k < f.capacity else rounded(f.value, np.inf)
            length, blocker = advance(f, k, f.direction, sign, limit)
            current, value, left = current - overlaps * (sign * length), value + length, left - length * pivot
            if blocker < 0:
                break
            pivots, k = pivots + release(s, f, k, blocker), k - 1
            left = larger(left, zero)
        if k == f.capacity:
            return k, -1
        bound = sign if level or goal.flip > 0 else zero  # in plain least squares a value may change sign
        row = append(f, k, atom, sign * value, bound, pivot, overlaps)
        pivots, k = pivots - row * row, k + 1
        weights, s.weights[atom] = where(lane_numbers(f.value) == lane, np.nan, weights), np.nan


@part
def lasso(source: Any, s: Scan, f: Factor, goal: Goal, row: CodedRow, room: Any, moving: Any) -> SearchResult:
    """Minimise 0.5 ||x - a D||^2 + alpha ||a||_1 + 0.5 ridge ||a||^2, if `moving` is None.

    Otherwise the level moves, to minimise ||x - a D|| + alpha ||a||_1 if there is a floor, and else ||a||_1
    within `max_error`. None, unlike False, lets Numba leave out all that moves the level.
    """
    keep_loops_rolled()
    k, steps, energy = 0, 0.0, np.float64(dot(row.x, row.x, s.n_features))
    norm, level, exhausted, rounding = np.sqrt(energy), goal.alpha, False, ROUNDING * f.epsilon
    if moving is not None:
        level, path = first_level(s, goal, row, energy)
    while True:
        correlations = correlate(source, s, f, k, row, level)
        top = nominate(s, correlations, level, goal.flip)
        drifted, size = drift(s, f, k, correlations, level, goal.ridge)
        worst, unit, noise = larger(top, drifted), level / row.largest_norm, rounding * np.sqrt(energy + size)
        accepted = larger(goal.tol * unit, noise)
        harmless = larger(HARMLESS_BESIDE_ROW * norm, larger(goal.tol, HARMLESS_BESIDE_ALPHA) * unit)
        precise = noise <= harmless < np.inf
        settled = worst <= accepted or (exhausted and drifted <= accepted)
        if moving is not None:  # noqa: SIM102  (Numba drops only a branch that tests nothing else)
            if settled:
                mismatch = level_mismatch(source, s, f, k, goal, row, level, path)
                slack = larger(noise, HARMLESS_BESIDE_ROW * np.sqrt(goal.max_error))  # whatever the tol
                worst, settled = larger(worst, mismatch), mismatch <= (accepted if goal.floor else slack)
        if settled or not precise or steps >= goal.max_iter:
            result = SearchResult(k, worst, precise and settled, 0.0)
            if moving is not None:
                return last_level(source, s, f, goal, row, level, path, result)
            return result
        steps, rounding = steps + 1, rounding * (ROUNDING_GROWTH if worst < NEAR_ROUNDING * noise else 1.0)
        if 4 * drifted > larger(accepted, top):
            solve(f, k, s.couplings)
            _, blocker = advance(f, k, f.direction, rounded(f.value, 1), rounded(f.value, 1))
            if blocker >= 0:
                release(s, f, k, blocker)
                k -= 1
        elif top > accepted:
            # In plain least squares, atoms within rounding error of the active span can add only noise.
            flat = 1e-12 if unit < 1e-10 * norm and top < 1e-6 * norm and not goal.floor else -np.inf
            # Within a tolerance the order of the steps decides the code, and saved models rely on it.
            haste = 1.0 if goal.tol else smaller(top / unit, _MOST_HASTE)
            bar = larger(0.9 * accepted, row.patience * top * haste)
            k, taken = _admit(source, s, f, k, goal, correlations, rounded(f.value, level), bar, flat)
            steps, exhausted = steps + taken if taken >= 0 else goal.max_iter, taken == 0 and flat > 0
        if moving is not None:
            k, level, path = follow_residual(source, s, f, k, goal, row, level, path, top)
