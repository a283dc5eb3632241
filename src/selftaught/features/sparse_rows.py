"""Scaling the rows and columns of a CSR matrix without touching its structure."""

import numpy as np
from scipy import sparse


def scaled_columns(rows: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_entries(rows, rows.data * factors[rows.indices])


def squared_lengths(rows: sparse.csr_array) -> np.ndarray:
    return with_entries(rows, rows.data**2).sum(axis=1)


def unit_rows(rows: sparse.csr_array, power: float = 1) -> sparse.csr_array:
    return divided_rows(rows, squared_lengths(rows) ** (power / 2))


def with_entries(rows: sparse.csr_array, entries: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((entries.astype(np.float32, copy=False), rows.indices, rows.indptr), rows.shape)


def divided_rows(rows: sparse.csr_array, divisors: np.ndarray) -> sparse.csr_array:
    return with_entries(rows, rows.data / divisors.clip(1e-12).repeat(np.diff(rows.indptr)))
