"""Problems that are a lasso at a level which depends on the residual r.

The norm loss needs level = alpha ||r||, and an error bound needs ||r||^2 = max_error. While the active
atoms stay the same, ||r||^2 = unexplained + slope level^2, so both have a closed form.
"""

from typing import Any, NamedTuple

import numpy as np

from selftaught.solvers.jit import part, side_part
from selftaught.solvers.kernels.factor import Factor, advance, solve
from selftaught.solvers.kernels.goal import EXACT_FIT, Goal, SearchResult
from selftaught.solvers.kernels.product import dot
from selftaught.solvers.kernels.scan import CodedRow, Scan, nominate, release, squared_residual
from selftaught.solvers.kernels.vectors import larger, rounded, smaller

_LEAST_LEVEL = 1e-10  # under an error bound, as a share of the largest correlation that there could be
_FIRST_SHARE = 0.1  # the first level is at least this share of the largest correlation
# Under an error bound a move changes the level by a factor of at most 1 + reach. Moves to and fro
# could go on for ever, so each turn cuts the reach, and each move in the same way restores some.
_REACH, _REACH_CUT, _REACH_GROWTH = 1.0, 0.6, 1.2


class Path(NamedTuple):
    """The limits on the level, and how it moved last."""

    norm: float  # of the row
    least: float  # level
    reach: float
    way: float  # of the last move: 1 for up, -1 for down


@part
def first_level(s: Scan, goal: Goal, row: CodedRow, energy: float) -> tuple[float, Path]:
    """Guess the level. Under an error bound, correlations are taken to shrink in step with the residual."""
    norm = np.sqrt(energy)
    if goal.floor:
        return goal.alpha * norm, Path(norm, goal.alpha * goal.floor * norm, 0.0, 0.0)
    path = Path(norm, _LEAST_LEVEL * norm * row.largest_norm, _REACH, -1.0)
    if energy <= goal.max_error:
        return 2 * norm * row.largest_norm, path  # no atom can reach this
    peak = nominate(s, row.products, 0.0, goal.flip) * row.largest_norm
    return larger(peak * larger(np.sqrt(goal.max_error / energy), _FIRST_SHARE), path.least), path


@part
def level_mismatch(
    source: Any, s: Scan, f: Factor, k: int, goal: Goal, row: CodedRow, level: float, path: Path
) -> float:
    """How far the residual is from the one that belongs to this level, in the units of a violation."""
    residual = np.sqrt(squared_residual(source, s, f, k, row))
    if goal.floor:
        return abs(larger(goal.alpha * residual, path.least) - level) / row.largest_norm
    excess = residual - np.sqrt(goal.max_error)
    return larger(excess if level > path.least else 0.0, -excess if k else 0.0)


@part
def follow_residual(
    source: Any, s: Scan, f: Factor, k: int, goal: Goal, row: CodedRow, level: float, path: Path, top: float
) -> tuple[int, float, Path]:
    """Move along the lasso path of the active atoms to the level that suits the residual.

    `top` is the last scan's worst violation. While it is large, the level waits for the atoms to catch up.
    """
    error, peak = squared_residual(source, s, f, k, row), level + larger(top, 0.0) * row.largest_norm
    lowest, highest = smaller(level, peak / (1 + path.reach)), level * (1 + path.reach)
    while True:
        solve(f, k, f.sign)
        slope = np.float64(dot(f.spare, f.spare, k))
        unexplained = larger(error - level * level * slope, 0.0)
        if goal.floor:
            room = 1 - goal.alpha * goal.alpha * slope
            target = goal.alpha * np.sqrt(unexplained / room) if room > 0 else np.inf
        else:
            target = np.sqrt((goal.max_error - unexplained) / slope)  # NaN if the bound is out of reach
            target = smaller(larger(target, lowest), highest)
        target = larger(target, path.least)
        way = 1.0 if target > level else -1.0
        length, blocker = advance(
            f, k, f.direction, rounded(f.value, way), rounded(f.value, abs(target - level))
        )
        if blocker < 0:
            reach = smaller(path.reach * (_REACH_GROWTH if way == path.way else _REACH_CUT), _REACH)
            return k, target, Path(path.norm, path.least, reach, way)
        level += way * length
        release(s, f, k, blocker)
        k, error = k - 1, unexplained + level * level * slope


@side_part
def last_level(
    source: Any, s: Scan, f: Factor, goal: Goal, row: CodedRow, level: float, path: Path, result: SearchResult
) -> SearchResult:
    """From the least level, follow the path on to none, which makes a nearly exact fit exact."""
    k, violation, solved, negligible = result
    if 0 < level <= path.least and goal.floor <= EXACT_FIT:
        solve(f, k, f.sign)
        advance(f, k, f.direction, rounded(f.value, -1), rounded(f.value, level))
        negligible = EXACT_FIT * path.norm
        excess = np.sqrt(squared_residual(source, s, f, k, row)) - np.sqrt(goal.max_error)
        if not goal.floor and excess > negligible:  # even the closest fit is not within the bound
            violation, solved = excess, False
    return SearchResult(
        k, violation * (goal.alpha / level if goal.floor and level else 1.0), solved, negligible
    )
