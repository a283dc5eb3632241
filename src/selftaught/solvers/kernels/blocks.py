"""A search over a block of rows: scratch space and output."""

from functools import cache
from typing import Any

import numpy as np

from selftaught.solvers.jit import kernel, part
from selftaught.solvers.kernels.direct import direct_room, open_direct
from selftaught.solvers.kernels.factor import Factor
from selftaught.solvers.kernels.goal import Goal, read_goal
from selftaught.solvers.kernels.gram import gram_room, open_gram
from selftaught.solvers.kernels.lasso import lasso
from selftaught.solvers.kernels.masked import masked_room, open_masked
from selftaught.solvers.kernels.pursuit import pursue, pursuit_room
from selftaught.solvers.kernels.scan import Scan, squared_residual, start_row
from selftaught.solvers.kernels.vectors import (
    LANES,
    aligned,
    as_integers,
    at,
    filled,
    keep_loops_rolled,
    pointer,
    store,
)

_SOURCES = {"gram": open_gram, "direct": open_direct, "masked": open_masked}
_ROOMS = {"gram": gram_room, "direct": direct_room, "masked": masked_room}
_SEARCHES = {"lasso": lasso, "moving lasso": lasso, "pursuit": pursue}
_N_GOALS = len(Goal._fields)


def block_settings(
    source: str, search: str, goal: Goal, shape: tuple[int, int], padded: int, capacity: int, errors: bool
) -> tuple[np.ndarray, int]:
    """The `settings` for blocks of at most this shape, and the size of their `room`.

    Only the pages of the room that the search needs are ever touched.
    """
    step = (capacity // LANES + 4 | 1) * LANES  # odd multiples spread over the cache
    shared = 4 * padded + (capacity + LANES + 8) * step + shape[1] + -shape[1] % LANES + LANES
    search_end = shared + (pursuit_room(padded, capacity) if search == "pursuit" else 0)
    settings = np.array([*goal, padded, capacity, step, shared, search_end, errors], np.float64)
    return settings, search_end + _ROOMS[source](*shape, padded) + LANES


@part
def _lay_out(atoms: np.ndarray, sizes: Any, start: Any) -> tuple[Scan, Factor]:
    padded, capacity, step = int(sizes[0]), int(sizes[1]), int(sizes[2])
    numbers, value = as_integers(at(start, 4 * padded)), at(start, 4 * padded + step)
    sign, direction, spare = at(value, step), at(value, 2 * step + LANES), at(value, 4 * step)
    couplings, table = at(value, 7 * step), at(value, (7 + LANES) * step)
    for i in range(3 * padded, 4 * padded + 9 * step, LANES):
        store(start, i, filled(start, 0))
    s = Scan(
        pointer(atoms), atoms.shape[0], atoms.shape[1], padded, start, at(start, padded),
        at(start, 2 * padded), at(start, 3 * padded), at(table, capacity * step), numbers, couplings,
    )  # fmt: skip
    epsilon = 2.0**-23 if atoms.itemsize == 4 else 2.0**-52
    return s, Factor(table, step, capacity, epsilon, at(numbers, LANES), value, sign, direction, spare)


@part
def _keep_code(s: Scan, f: Factor, k: int, negligible: float) -> int:
    """Ready the weights for the next row, and leave only the code's non-zeros; return their number."""
    kept = 0
    for i in range(k):
        atom, value = f.atom[i], f.value[i]
        s.weights[atom], f.atom[kept], f.value[kept] = s.reciprocals[atom], atom, value
        kept += (abs(value) > negligible * s.reciprocals[atom]) & (value * f.sign[i] >= 0)
    return kept


@cache
def block_kernel(source_name: str, search_name: str) -> Any:
    """The kernel of one search on one source of correlations."""
    open_source, search = _SOURCES[source_name], _SEARCHES[search_name]
    moving = True if search_name == "moving lasso" else None

    def code_block(X: Any, atoms: Any, given: Any, settings: Any, room: Any, out: Any, results: Any) -> int:
        """Code the rows of X, and return the number of those left unsolved.

        The codes go to the dense `out`, or if that has no rows, to `results`: indptr, indices, values, and
        the reports. These are rows of violations, flags of success and squared errors, or have no columns.
        """
        (indptr, indices, values, reports), (n_rows, n_features) = results, X.shape
        goal, sizes = read_goal(pointer(settings)), at(pointer(settings), _N_GOALS)
        start = aligned(pointer(room))
        keep_loops_rolled()
        s, f = _lay_out(atoms, sizes, start)
        source, end, failures = open_source(s, given, at(start, int(sizes[4]))), 0, 0
        search_room = at(start, int(sizes[3]))
        for n in range(n_rows):
            row = start_row(source, s, at(pointer(X), n * n_features), n, n_rows)
            k, violation, solved, negligible = search(source, s, f, goal, row, search_room, moving)
            k, failures = _keep_code(s, f, k, negligible), failures + (not solved)
            if reports.shape[1]:
                report = at(pointer(reports), n)
                report[0], report[n_rows] = violation, solved
                report[2 * n_rows] = squared_residual(source, s, f, k, row) if sizes[5] else 0.0
            if out.shape[0]:
                code = at(pointer(out), n * s.n_atoms)
                for j in range(s.n_atoms):
                    code[j] = 0
                for i in range(k):
                    code[f.atom[i]] = f.value[i]
            else:
                for i in range(k):
                    pointer(indices)[end], pointer(values)[end], end = f.atom[i], f.value[i], end + 1
                pointer(indptr)[n + 1] = end
        return failures

    code_block.__qualname__ = f"{search_name}_{source_name}".replace(" ", "_")
    return kernel(code_block)


@kernel
def sort_rows(indptr: Any, indices: Any, values: Any, new_indices: Any, new_values: Any) -> None:
    """Copy CSR rows in order. Counting smaller indices vectorises, and so beats a sort here."""
    atoms = pointer(indices)
    for n in range(len(indptr) - 1):
        start, stop = indptr[n], indptr[n + 1]
        for i in range(start, stop):
            place = start
            for m in range(start, stop):
                place = np.int32(place + (atoms[m] < atoms[i]))
            new_indices[place], new_values[place] = atoms[i], values[i]
