"""Codes a few rows without the usual set-up in Python, which would take longer than they do."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numba import typeof

from selftaught.execution import thread_count
from selftaught.solvers.arrays import DOUBLE, SINGLE, dense_block
from selftaught.solvers.dictionary import gram_arrays, gram_pays, padded_count
from selftaught.solvers.jit import compiled_for
from selftaught.solvers.job import unused_arrays
from selftaught.solvers.kernels.blocks import block_kernel, block_settings
from selftaught.solvers.problem import CodingProblem

_MOST_WORK = 1 << 23  # from about a third of a millisecond on, threads repay their start


@lru_cache(maxsize=256, typed=True)
def quick_coder(
    shape: Any, dtype: Any, atoms_shape: Any, atoms_dtype: Any, n_jobs: Any, *fields: Any
) -> Callable[[np.ndarray, np.ndarray], np.ndarray | None] | None:
    """Make a function that codes contiguous X and atoms like these, or None unless the job is small.

    That function gives None if a row fails.
    """
    problem = CodingProblem(*fields)
    thread_count(n_jobs)
    fits = (
        len(shape) == len(atoms_shape) == 2 and shape[1] == atoms_shape[1] and min(*shape, *atoms_shape) > 0
    )
    if not fits or dtype != atoms_dtype or dtype not in (SINGLE, DOUBLE) or problem.algorithm == "threshold":
        return None
    n_rows, (n_atoms, n_features) = shape[0], atoms_shape
    gram = gram_pays(n_rows, n_atoms)
    work = n_atoms * (n_rows * (n_features + 256) + n_features * (n_atoms // 8 if gram else 16 * n_rows))
    if n_rows > 1 and work > _MOST_WORK:
        return None
    variant, padded = ("gram" if gram else "direct", problem.search), padded_count(n_atoms, dtype)
    goal, capacity = problem.for_rows_of(n_features).sized(n_atoms, n_features)
    settings, room = block_settings(*variant, goal, shape, padded, capacity, False)
    nothing, no_results = unused_arrays(dtype)
    results, rows, codes_shape = tuple(no_results), dense_block(np.ones((1, 1)), dtype), (n_rows, n_atoms)
    example = (*gram_arrays(rows, 1), nothing) if gram else ()
    # With the types fixed, writable arrays run the code for read-only ones, and nothing compiles twice.
    arguments = rows, rows, example, settings, np.empty(1, dtype), nothing, results
    kernel = compiled_for(block_kernel(*variant), tuple(map(typeof, arguments)))

    def code(X: np.ndarray, atoms: np.ndarray) -> np.ndarray | None:
        codes, given = np.empty(codes_shape, dtype), ()
        if gram:
            given = (*gram_arrays(dense_block(atoms, dtype), 1), nothing)  # type: ignore[assignment]
        return None if kernel(X, atoms, given, settings, np.empty(room, dtype), codes, results) else codes

    return code
