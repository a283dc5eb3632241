"""The public calls for sparse coding."""

from functools import lru_cache
from typing import Any

import numpy as np

from selftaught.execution import current_device, find_device, is_dask, is_tensor, thread_count
from selftaught.solvers.arrays import DOUBLE, SINGLE
from selftaught.solvers.coder import solve_matrix
from selftaught.solvers.dictionary import Dictionary, gram_pays, padded_count
from selftaught.solvers.kernels.blocks import code_at_once
from selftaught.solvers.problem import Problem
from selftaught.solvers.solution import Request, Solution


def sparse_encode(
    X: Any,
    dictionary: Any,
    *,
    algorithm: str = "lasso",
    alpha: float | None = None,
    loss: str = "squared",
    l1_ratio: float = 1.0,
    positive: bool = False,
    n_nonzero_coefs: int | None = None,
    max_error: float | None = None,
    tol: float = 0.0,
    max_iter: int | None = None,
    sparse_output: bool = False,
    n_jobs: int | None = None,
    device: Any = None,
) -> Any:
    """For each row x of X, the code a that minimises 0.5 ||x - a D||^2 + alpha ||a||_1.

    A ConvergenceWarning tells of any row that was not solved; `sparse_solve` gives the certificates.

    Parameters
    ----------
    X : (n_samples, n_features) array, SciPy sparse matrix, Dask array or PyTorch tensor
        float32 gives float32 codes, anything else float64. Dask and PyTorch give their own kind back.
    dictionary : (n_components, n_features) array
        D, with atoms of any norm as rows.
    algorithm : "lasso" (also "lasso_lars" and "lasso_cd"), "omp" or "threshold"
        "omp" is orthogonal matching pursuit; "threshold" shrinks x D' towards zero by alpha.
    alpha : float, optional
        The penalty's weight: by default 1, or for "l21" min(0.5, 1.7 / sqrt(n_features)). "omp" has none.
    loss : "squared" or "l21"
        "l21" minimises ||x - a D|| + alpha ||a||_1, so codes scale with their rows.
    l1_ratio : float
        Below 1, the elastic net alpha (l1_ratio ||a||_1 + 0.5 (1 - l1_ratio) ||a||^2).
    positive : bool
        Keep the codes non-negative.
    n_nonzero_coefs, max_error : int, float
        "omp" stops at this many atoms or at this squared residual; given neither, at n_features / 10 atoms.
    tol : float
        The accepted violation of the optimality conditions as a fraction of alpha; 0 is rounding error.
    max_iter : int, optional
        The most steps for one row.
    sparse_output : bool
        Return a `scipy.sparse.csr_array`.
    n_jobs : int, optional
        Threads; all usable cores by default.
    device : str, optional
        Solve with PyTorch on this device, such as "cuda".
    """
    fields = (algorithm, alpha, loss, l1_ratio, positive, n_nonzero_coefs, max_error, tol, max_iter)
    if type(X) is type(dictionary) is np.ndarray and not sparse_output and not (device or current_device()):
        try:
            plan = _plan_at_once(X.shape, X.dtype, dictionary.shape, dictionary.dtype, n_jobs, *fields)
        except TypeError:  # an unhashable setting, which the usual way names
            plan = None
        if plan and X.flags.carray and dictionary.flags.carray:
            codes = np.empty((len(X), len(dictionary)), X.dtype)
            if code_at_once(X, dictionary, *plan, codes):
                return codes
    return _solve(X, Dictionary(dictionary), Problem(*fields), Request(sparse_output, n_jobs, device)).codes


@lru_cache(maxsize=256, typed=True)
def _plan_at_once(shape: Any, dtype: Any, atoms: Any, atoms_dtype: Any, n_jobs: Any, *fields: Any) -> Any:
    """The arguments of `code_at_once`, if the job is so small that set-up in Python would outweigh it."""
    problem = Problem(*fields)
    thread_count(n_jobs)
    fits = len(shape) == len(atoms) == 2 and shape[1] == atoms[1] and min(atoms) > 0
    if not fits or dtype != atoms_dtype or dtype not in (SINGLE, DOUBLE) or problem.algorithm == "threshold":
        return None
    n_rows, (n_atoms, n_features) = shape[0], atoms
    gram = gram_pays(n_rows, n_atoms, dtype)
    work = n_atoms * (n_rows * (n_features + 256) + n_features * (n_atoms // 8 if gram else 16 * n_rows))
    if n_rows > 1 and work > 1 << 23:  # from about a third of a millisecond on, threads repay their start
        return None
    return problem.for_rows_of(n_features).settings(n_atoms, n_features), padded_count(n_atoms, dtype) * gram


def sparse_solve(
    X: Any,
    dictionary: Any,
    *,
    sparse_output: bool = False,
    n_jobs: int | None = None,
    device: Any = None,
    **problem: Any,
) -> Solution:
    """As `sparse_encode`, but with each row's certificate beside the codes, and no warning."""
    return _solve(
        X, Dictionary(dictionary), Problem(**problem), Request(sparse_output, n_jobs, device, certify=True)
    )


class Coder:
    """A dictionary made ready for many calls, with the settings of `sparse_encode`. Threads may share it."""

    def __init__(self, dictionary: Any, **problem: Any) -> None:
        self._dictionary, self._problem = Dictionary(Dictionary(dictionary).atoms.copy()), Problem(**problem)

    def encode(
        self, X: Any, *, sparse_output: bool = False, n_jobs: int | None = None, device: Any = None
    ) -> Any:
        """The codes of the rows of X."""
        return _solve(
            X, self._dictionary, self._problem, Request(sparse_output, n_jobs, device, reused=True)
        ).codes


def _solve(X: Any, dictionary: Dictionary, problem: Problem, request: Request) -> Solution:
    problem = problem.for_rows_of(dictionary.atoms.shape[1])
    if request.device is None and current_device():
        request = request._replace(device=current_device())
    if is_dask(X):
        from selftaught.solvers.lazy import solve_lazily

        return solve_lazily(X, dictionary, problem, request, _solve)
    if is_tensor(X) or find_device(request.device) is not None:
        from selftaught.solvers.tensors import solve_on_device

        return solve_on_device(X, dictionary, problem, request)
    return solve_matrix(X, dictionary, problem, request)
