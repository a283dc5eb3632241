"""Correlations of all atoms with a row's residual, and the candidates that they nominate.

A scan has one of three sources: `Gram`, `Direct` or `Masked`. The searches reach it through the methods
declared here, and are compiled apart for each, so that a job waits only for the code that it runs.
"""

from typing import Any, NamedTuple

import numpy as np

from selftaught.solvers.jit import method, part, side_part
from selftaught.solvers.kernels.factor import Factor, remove, set_candidates
from selftaught.solvers.kernels.product import add_rows, dot
from selftaught.solvers.kernels.vectors import (
    LANES,
    at,
    filled,
    gather,
    greatest,
    keep_loops_rolled,
    lane_numbers,
    larger,
    load,
    root,
    store,
    total,
    where,
)


class Scan(NamedTuple):
    """Pointers to the dictionary, and to one thread's view of it."""

    atoms: Any
    n_atoms: int
    n_features: int
    padded: int  # the atoms, rounded up to whole strips
    squares: Any  # ||d_j||^2
    reciprocals: Any  # 1 / ||d_j||, and NaN for zero atoms and padding
    weights: Any  # the same, and NaN for active atoms too
    correlations: Any
    residual: Any
    candidates: Any
    couplings: Any


class CodedRow(NamedTuple):
    """The row being coded."""

    x: Any
    products: Any  # x D'
    largest_norm: float  # of the atoms; NaN if one is not finite
    n_seen: int  # entries; no more atoms than this can be independent
    patience: float  # a new scan is due when the candidates' violations are down to this share


@method
def start_row(source: Any, s: Scan, x: Any, n: int, n_rows: int) -> Any:
    """The `CodedRow` of x, the n-th of the block."""


@method
def correlate(source: Any, s: Scan, f: Factor, k: int, row: CodedRow, level: float) -> Any:
    """A pointer to (x - a D) D'. Where an inactive atom's is below `level` in size, it may be a bound."""


@method
def meet_candidates(source: Any, s: Scan, correlations: Any) -> Any:
    """Get ready to couple atoms with the candidates, and return their exact correlations."""


@method
def couple(source: Any, s: Scan, atom: int) -> Any:
    """G[atom, candidates]."""


@method
def gram_row(source: Any, s: Scan, atom: int, spare: Any) -> Any:
    """A pointer to G[atom]. If that has to be made, it is made in `spare`."""


@method
def squared_residual(source: Any, s: Scan, f: Factor, k: int, row: CodedRow) -> Any:
    """||x - a D||^2. The residual itself is kept."""
    set_residual(s, f, k, row.x)
    return np.float64(dot(s.residual, s.residual, s.n_features))


@part
def set_residual(s: Scan, f: Factor, k: int, x: Any) -> None:
    """Set the residual to x - a D, in all entries."""
    add_rows(s.residual, x, s.n_features, s.atoms, s.n_features, f.atom, f.value, k, -1.0)


@side_part
def set_norms(s: Scan) -> float:
    """Fill the reciprocals and weights from the squares; return the largest norm, or NaN."""
    largest = check = filled(s.squares, 0)
    for j in range(0, s.padded, LANES):
        square = load(s.squares, j)
        reciprocal = where(square > 0, 1 / root(square), filled(square, np.nan))
        store(s.reciprocals, j, reciprocal)
        store(s.weights, j, reciprocal)
        largest, check = larger(square, largest), check + square * 0
    norm = np.sqrt(np.float64(greatest(largest) + total(check)))
    return 1.0 if norm == 0 else norm


@part
def nominate(s: Scan, correlations: Any, level: float, flip: float) -> float:
    """Make each lane's worst violator a candidate; return the worst violation, per unit of atom norm."""
    keep_loops_rolled()
    worst, starts = filled(correlations, -np.inf), filled(s.candidates, 0)
    for j in range(0, s.n_atoms, LANES):
        correlation = load(correlations, j)
        violation = (larger(correlation, correlation * flip) - level) * load(s.weights, j)
        starts = where(violation > worst, j, starts)
        worst = larger(violation, worst)
    store(s.candidates, 0, starts + lane_numbers(s.candidates))
    return np.float64(greatest(worst))


@part
def candidate_pivots(source: Any, s: Scan, f: Factor, k: int) -> Any:
    """Enter the candidates in the factor; return their squared distances from the active atoms' span."""
    keep_loops_rolled()
    for i in range(k):
        store(at(s.couplings, i * LANES), 0, couple(source, s, np.intp(f.atom[i])))
    return gather(s.squares, s.candidates) - set_candidates(f, k, s.couplings)


@part
def release(s: Scan, f: Factor, k: int, gone: int) -> Any:
    """Make an active atom inactive; return what the candidates' pivots gain."""
    s.weights[f.atom[gone]] = s.reciprocals[f.atom[gone]]
    return remove(f, k, gone)


@part
def drift(s: Scan, f: Factor, k: int, correlations: Any, level: float, ridge: float) -> tuple[float, float]:
    """The active atoms' worst violation, and their squared size, which rounding errors grow with.

    The objective's gradient in their values is left in the couplings.
    """
    keep_loops_rolled()
    worst, size = 0.0, 0.0
    for i in range(k):
        atom, value = f.atom[i], np.float64(f.value[i])
        gradient = level * f.sign[i] + ridge * value - correlations[atom]
        s.couplings[i], worst = gradient, larger(worst, abs(gradient) * s.reciprocals[atom])
        size += value * value * (s.squares[atom] + ridge)
    return worst, size
