"""What a caller asks of a solve, and what comes back."""

import sys
import warnings
from typing import Any, NamedTuple


class Solution(NamedTuple):
    """Codes with each row's certificate.

    `violation` is the most by which any atom, per unit of its norm, misses its optimality condition,
    in the units of alpha. Under an error bound it also covers the residual's distance from the bound.
    `converged` says that this is down to `tol`, or to rounding error.
    """

    codes: Any
    violation: Any
    converged: Any


class SolveOptions(NamedTuple):
    """How to run a solve and what to keep of it."""

    sparse_output: bool
    n_jobs: int | None
    device: Any
    certify: bool = False  # keep the certificates
    reused: bool = False  # more calls will follow on the same dictionary

    def warn_of_failures(self, failures: int, n_rows: int, problem: Any) -> None:
        """Warn of rows that did not converge, unless the caller gets their certificates."""
        if failures and not self.certify:
            from sklearn.exceptions import ConvergenceWarning

            remedy = "max_error, if no code can meet it" if problem.max_error is not None else "alpha"
            message = (
                f"{failures} of {n_rows} codes did not converge. Raise max_iter (transform_max_iter in an "
                f"estimator){'' if problem.is_pursuit else f' or {remedy}'}; sparse_solve tells which rows."
            )
            # Dask's version also carries a worker's warning to the client.
            getattr(sys.modules.get("distributed"), "warn", warnings.warn)(
                message, ConvergenceWarning, stacklevel=5
            )
