"""Nystroem's map, which turns a kernel against some landmarks into plain features."""

import numpy as np
from scipy import linalg


def nystroem_map(kernel: np.ndarray, least_pivot: float) -> np.ndarray:
    """The matrix, landmarks x coordinates, that whitens the landmarks' `kernel`, by pivoted Cholesky.

    `a sample's kernel against the landmarks @ map` gives its coordinates in an orthonormal basis of their
    span. A landmark within a squared distance of `least_pivot` from the span of the others is left out.
    """
    factorise, invert = linalg.get_lapack_funcs(["pstrf", "trtri"], [kernel])
    factor, pivots, rank, _ = factorise(kernel.T, tol=least_pivot, lower=True)
    mixing = np.zeros((len(kernel), rank), kernel.dtype)
    if rank:
        inverse = invert(factor[:rank, :rank], lower=True, overwrite_c=True)[0]
        mixing[pivots[:rank] - 1] = np.triu(inverse.T)
    return mixing
