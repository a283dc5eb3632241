import numpy as np
import pytest

from selftaught import sparse_encode
from selftaught.features.windows import WindowCoder, cut_windows

RNG = np.random.default_rng(0)
WINDOWS = (RNG.normal(size=(3000, 12)) @ RNG.normal(size=(12, 12)) + 3).astype(np.float32)
CELLS = RNG.integers(4, size=len(WINDOWS))


@pytest.mark.parametrize("coding", ["threshold", "lasso", "positive lasso"])
def test_pooling_equals_its_definition(coding):
    coder = WindowCoder.learn(WINDOWS, 20, coding=coding, alpha=0.2)
    white = (WINDOWS - coder.mean) @ coder.whitening
    if coding == "threshold":
        codes = sparse_encode(white, coder.atoms, algorithm="threshold", alpha=0.2)
    else:
        codes = sparse_encode(white, coder.atoms, alpha=0.2, positive=coding != "lasso", tol=coder.tolerance)
    parts = codes if coding == "positive lasso" else np.hstack([codes.clip(0), (-codes).clip(0)])
    sums, peaks = coder.pool(WINDOWS, CELLS, 5)
    for cell, own in enumerate(np.arange(5)[:, None] == CELLS):
        np.testing.assert_allclose(sums[cell], parts[own].sum(axis=0), rtol=1e-2, atol=1e-3)
        np.testing.assert_allclose(peaks[cell], parts[own].max(axis=0, initial=0), atol=1e-2)
    assert peaks[:4].max() > 0.3


def test_light_damping_whitens_to_unit_length():
    coder = WindowCoder.learn(WINDOWS, 4, alpha=0.1, damping=1e-9)
    white = (WINDOWS - coder.mean) @ coder.whitening
    np.testing.assert_allclose(white.T @ white / len(white), np.eye(12) / 12, atol=2e-3)


def test_windows_are_cut_and_contrast_normalised():
    starts, offsets = np.array([3, 40, 7]), np.array([-3, 0, 12, 13])
    raw = WINDOWS.ravel()[starts[:, None] + offsets]
    expected = (raw - raw.mean(axis=1, keepdims=True)) / np.sqrt(raw.var(axis=1, keepdims=True) + 0.25)
    np.testing.assert_allclose(cut_windows(WINDOWS, starts, offsets, 0.5), expected, atol=1e-5)
    for outside in starts - 1, starts + WINDOWS.size - 53:
        with pytest.raises(ValueError, match="outside"):
            cut_windows(WINDOWS, outside, offsets, 0.5)


def test_principal_axes_keep_windows_of_that_rank():
    windows = WINDOWS[:, :3] @ np.linalg.qr(WINDOWS[:12, :3])[0].T
    coder = WindowCoder.learn(windows, 8, coding="lasso", alpha=0.1, damping=None, n_axes=3)
    assert coder.atoms.shape == (8, 3)
    np.testing.assert_allclose(windows @ coder.whitening @ coder.whitening.T, windows, atol=1e-3)


def test_blank_windows_give_zero_features():
    blank = cut_windows(np.ones(60), np.arange(50), np.arange(9), 0.1)
    assert not WindowCoder.learn(blank, 8, alpha=0.1).pool(blank, np.zeros(50, int), 1).sums.any()


def test_a_cell_out_of_range_is_refused():
    with pytest.raises(ValueError, match="cell"):
        WindowCoder.learn(WINDOWS, 4, alpha=0.1).pool(WINDOWS, CELLS, 3)


@pytest.mark.parametrize("coding", ["threshold", "positive lasso"])
def test_tensors_give_the_same_features(coding):
    import torch

    from selftaught import on_device

    coder = WindowCoder.learn(WINDOWS, 20, coding=coding, alpha=0.2)
    coder.tolerance = 0.0
    with on_device(torch.device("cpu")):
        found = coder.pool(WINDOWS, CELLS, 5)
        assert WindowCoder.learn(WINDOWS[:300], 8, alpha=0.1).atoms.shape == (8, 12)
    np.testing.assert_allclose(found, coder.pool(WINDOWS, CELLS, 5), rtol=1e-3, atol=1e-3)
