"""What a search is to reach, and how closely."""

from typing import Any, NamedTuple

from selftaught.solvers.jit import part

ROUNDING = 6  # epsilons of error to expect in a correlation, for a row and a code of size 1
# Steps taken within this multiple of the rounding error could circle for ever, so each raises its estimate.
NEAR_ROUNDING, ROUNDING_GROWTH = 30, 1.3
# Rounding errors do no harm while they are at most one of these shares.
HARMLESS_BESIDE_ALPHA, HARMLESS_BESIDE_ROW = 1e-3, 1e-7
EXACT_FIT = 1e-7  # a relative residual below this is rounding error


class Goal(NamedTuple):
    """The settings of all searches. Each search's docstring states its objective in them."""

    alpha: float
    ridge: float
    flip: float  # -1, or 1 for non-negative codes
    floor: float  # 0 for the squared loss; else the norm loss, rounded off below floor * ||x||
    max_error: float  # a bound on the squared residual
    least_squares: float  # 1 if pursuit picks the atom that lowers the error most, 0 for the most correlated
    tol: float  # the accepted violation, as a fraction of alpha
    max_iter: float


@part
def read_goal(v: Any) -> Goal:
    """Read a goal from a pointer to its fields, since an array is quicker to pass than a tuple."""
    return Goal(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7])


class SearchResult(NamedTuple):
    """How a search ended. The code is in the factor."""

    n_active: int
    violation: float
    solved: bool
    negligible: float  # an atom that adds less than this norm to the fit is left out
