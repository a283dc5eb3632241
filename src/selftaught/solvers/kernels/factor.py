"""The Cholesky core that every active-set search shares.

With L L' the Gram matrix of the k active atoms, row m of the table holds [Q | R]. R = L^-1 is lower
triangular; keeping the inverse turns every solve into sums of rows, with no chain of divisions.
Q = R G[active, candidates] is the row that each of LANES candidate atoms would add to L.
"""

from typing import Any, NamedTuple

import numpy as np

from selftaught.solvers.jit import part, side_part
from selftaught.solvers.kernels.vectors import (
    LANES,
    at,
    filled,
    first,
    greatest,
    keep_loops_rolled,
    lane_numbers,
    larger,
    load,
    smaller,
    store,
    total,
    where,
)

PAIR = 2 * LANES


class Factor(NamedTuple):
    """Pointers into one thread's scratch space. All but the table have one entry per active atom."""

    table: Any
    step: int  # from one row of the table to the next
    capacity: int  # the most active atoms
    epsilon: float  # of the dtype
    atom: Any
    value: Any
    sign: Any
    direction: Any  # zero from entry k to the end of its vector
    spare: Any  # three rows


@part
def set_candidates(f: Factor, k: int, couplings: Any) -> Any:
    """Fill Q from k rows of G[active, candidates]; return the squared norm of each of its columns."""
    keep_loops_rolled()
    norms = filled(f.table, 0)
    for m in range(0, k, 4):
        r0, r1 = at(f.table, m * f.step), at(f.table, smaller(m + 1, k - 1) * f.step)
        r2, r3 = at(f.table, smaller(m + 2, k - 1) * f.step), at(f.table, smaller(m + 3, k - 1) * f.step)
        q0 = q1 = q2 = q3 = filled(f.table, 0)
        for i in range(smaller(m + 4, k)):
            g, column = load(couplings, i * LANES), LANES + i
            q0 = q0 + g * r0[column]
            q1 = q1 + g * r1[column]
            q2 = q2 + g * r2[column]
            q3 = q3 + g * r3[column]
        store(r0, 0, q0)
        store(r1, 0, q1)
        store(r2, 0, q2)
        store(r3, 0, q3)
        norms = norms + q0 * q0
        norms = norms + q1 * q1 if m + 1 < k else norms
        norms = norms + q2 * q2 if m + 2 < k else norms
        norms = norms + q3 * q3 if m + 3 < k else norms
    return norms


@part
def sum_rows(f: Factor, k: int, weights: Any, weights_step: int) -> Any:
    """Weigh and add the rows of the table. R's sum becomes the direction; Q's is returned."""
    keep_loops_rolled()
    for start in range(0, LANES + k + 1, PAIR):
        left = right = left_odd = right_odd = filled(f.table, 0)
        top = larger(start - LANES, 0)
        if (k - top) % 2:
            row, weight = at(f.table, top * f.step + start), weights[top * weights_step]
            left, right, top = load(row, 0) * weight, load(row, LANES) * weight, top + 1
        for m in range(top, k, 2):
            row, weight = at(f.table, m * f.step + start), weights[m * weights_step]
            left, right = left + load(row, 0) * weight, right + load(row, LANES) * weight
            row, weight = at(row, f.step), weights[(m + 1) * weights_step]
            left_odd, right_odd = left_odd + load(row, 0) * weight, right_odd + load(row, LANES) * weight
        store(f.direction, start - LANES, left + left_odd)
        store(f.direction, start, right + right_odd)
    return load(f.direction, -LANES)


@part
def project(f: Factor, k: int, lane: int) -> Any:
    """Project a candidate on the active atoms.

    Its coefficients become the direction. Returns the projection's product with every candidate.
    """
    return sum_rows(f, k, at(f.table, lane), f.step)


@side_part
def solve(f: Factor, k: int, right_side: Any) -> None:
    """Make G^-1 times `right_side`, whose entries past k must be finite, the direction."""
    for m in range(k):
        row, sums = at(f.table, m * f.step + LANES), filled(f.table, 0)
        for i in range(0, m + 1, LANES):
            sums = sums + load(row, i) * load(right_side, i)
        f.spare[m] = total(sums)
    sum_rows(f, k, f.spare, 1)


@part
def advance(f: Factor, k: int, direction: Any, rate: Any, limit: Any) -> tuple[float, int]:
    """Subtract t * rate * direction from the values, up to t = limit or until one of them reaches zero.

    Returns t, and the position of that value or -1.
    """
    keep_loops_rolled()
    length, blocker = limit, -1
    for i in range(0, k, LANES):
        sign = load(f.sign, i)
        speed, room = load(direction, i) * sign * rate, larger(load(f.value, i) * sign, 0)
        if first(speed * length > room) < LANES:
            lead = where(speed > 0, 0 - room / speed, filled(room, -np.inf))
            nearest = greatest(lead)
            if -nearest < length:
                length, blocker = -nearest, i + first(lead == nearest)
    for i in range(0, k, LANES):
        store(f.value, i, load(f.value, i) - load(direction, i) * (rate * length))
    return length, blocker


@part
def append(f: Factor, k: int, atom: int, value: Any, sign: Any, pivot: Any, overlaps: Any) -> Any:
    """Make the candidate last projected the k-th active atom; return its row of Q.

    `pivot` is the squared norm of what the projection left, `overlaps` that part's product with the
    candidates.
    """
    keep_loops_rolled()
    row, scale, last = at(f.table, k * f.step), 1 / np.sqrt(pivot), k - k % LANES
    for i in range(0, last, LANES):
        store(row, LANES + i, load(f.direction, i) * -scale)
    # Whole vectors are written, since a vector load would stall behind a write of one lane.
    here = lane_numbers(row) == k - last
    store(row, LANES + last, where(here, scale, load(f.direction, last) * -scale))
    store(row, LANES + last + LANES, filled(row, 0))
    store(f.value, last, where(here, value, load(f.value, last)))
    store(f.sign, last, where(here, sign, load(f.sign, last)))
    store(row, 0, overlaps * scale)
    f.atom[k] = atom
    return overlaps * scale


@part
def inverse_row(f: Factor, m: int) -> Any:
    """Row m of R: the active atoms' coefficients in the m-th vector of their orthonormal basis."""
    return at(f.table, m * f.step + LANES)


@part
def _without(start: Any, offset: int, gone: int) -> Any:
    """A vector from `offset` on, as if entry `gone` were cut out."""
    return where(lane_numbers(start) < gone - offset, load(start, offset), load(start, offset + 1))


@side_part
def remove(f: Factor, k: int, gone: int) -> Any:
    """Take an atom out by Givens rotations; return what the squared norms of Q's columns lose.

    The rotations stay in the spare rows, for `rotate`.
    """
    column, keep, mix = f.spare, at(f.spare, f.step), at(f.spare, 2 * f.step)
    column[gone] = f.table[gone * f.step + LANES + gone]
    squares = column[gone] * column[gone]
    for m in range(gone + 1, k):
        column[m] = f.table[m * f.step + LANES + gone]
        keep[m] = squares
        squares += column[m] * column[m]
        mix[m], f.atom[m - 1] = squares, f.atom[m]
    for m in range(gone + 1, k):
        before, after = np.sqrt(keep[m]), np.sqrt(mix[m])
        keep[m], mix[m] = before / after, column[m] / (before * after)
    lost = filled(f.table, 0)
    for start in range(0, LANES + k, LANES):
        top = larger(gone, start - LANES)
        carry = _without(at(f.table, top * f.step), start, LANES + gone) * column[top]
        for m in range(top + 1, k):
            row = _without(at(f.table, m * f.step), start, LANES + gone)
            store(f.table, (m - 1) * f.step + start, row * keep[m] - carry * mix[m])
            carry = carry + row * column[m]
        if start == 0:
            lost = carry * carry / squares
    for i in range(gone - gone % LANES, k, LANES):
        store(f.value, i, _without(f.value, i, gone))
        store(f.sign, i, _without(f.sign, i, gone))
    return lost


@part
def rotate(f: Factor, k: int, gone: int, columns: Any, step: int) -> Any:
    """Repeat the last removal on LANES more columns of Q; return what their squared norms lose."""
    column, keep, mix = f.spare, at(f.spare, f.step), at(f.spare, 2 * f.step)
    carry, squares = load(columns, gone * step) * column[gone], column[gone] * column[gone]
    for m in range(gone + 1, k):
        row = load(columns, m * step)
        store(columns, (m - 1) * step, row * keep[m] - carry * mix[m])
        carry, squares = carry + row * column[m], squares + column[m] * column[m]
    return carry * carry / squares
