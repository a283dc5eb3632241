"""Nystroem's map against the kernel that it stands for."""

import numpy as np
import pytest

from selftaught.learning.nystroem import nystroem_map


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_mapped_rows_have_the_products_of_their_projections(dtype):
    rng = np.random.default_rng(0)
    landmarks, X = rng.normal(size=(20, 6)) @ rng.normal(size=(6, 15)) / 9, rng.normal(size=(10, 15))
    mixing = nystroem_map((landmarks @ landmarks.T).astype(dtype), 1e-4)
    assert (mixing.shape, mixing.dtype) == ((20, 6), dtype)
    mapped = X @ landmarks.T @ mixing
    np.testing.assert_allclose(
        mapped @ mapped.T, X @ np.linalg.pinv(landmarks, 1e-9) @ landmarks @ X.T, atol=1e-3
    )


def test_landmarks_without_length_span_nothing():
    assert nystroem_map(np.zeros((4, 4)), 1e-4).shape == (4, 0)
