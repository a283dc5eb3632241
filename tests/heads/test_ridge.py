"""The head's algebra against direct computation."""

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import softmax
from sklearn.linear_model import Ridge

from selftaught.heads.calibrating import calibrate, label_thresholds
from selftaught.heads.calibration import Scored
from selftaught.heads.tuning import choose_penalty, separations
from selftaught.learning import ridge
from selftaught.learning.block_kernels import BlockKernels


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_block_gives_centred_products_and_primal_weights(form):
    rng = np.random.default_rng(0)
    rows, new = np.split((rng.random((470, 60)) < np.geomspace(0.001, 0.9, 60)).astype(np.float32), [450])
    centred = rows - rows[:100].mean(axis=0)
    scale = 1 / np.mean(np.sum(centred[:100] ** 2, axis=1))
    features, dual = BlockKernels([form(rows)], 100, 2), rng.normal(size=(450, 3))
    products = (new - rows[:100].mean(axis=0)) @ centred.T * scale
    np.testing.assert_allclose(features.grams[0], centred @ centred.T * scale, atol=1e-5)
    np.testing.assert_allclose(features.kernels[0].against(form(new)), products, atol=1e-5)
    head = features.linear_map(np.array([0.5]), np.arange(450), dual, np.ones(3))
    np.testing.assert_allclose(head.scores([form(new)]), 0.5 * products @ dual + 1, atol=1e-3)


def test_the_dual_solution_is_weighted_ridge():
    rng = np.random.default_rng(1)
    X, Y, penalty = rng.normal(size=(30, 50)) / 7, rng.random((30, 2)), rng.uniform(0.1, 2, 30)
    dual = ridge.Ridge((X @ X.T + 1).astype(np.float32), penalty).dual(Y)
    with_bias = np.column_stack([X, np.ones(30)])
    expected = Ridge(1, fit_intercept=False).fit(with_bias, Y, sample_weight=1 / penalty).coef_.T
    np.testing.assert_allclose(with_bias.T @ dual, expected, atol=1e-3)


def test_the_inverse_gives_the_scores_of_fits_that_leave_one_out():
    rng = np.random.default_rng(4)
    X, Y, penalty = rng.normal(size=(12, 8)) / 3, rng.random((12, 2)), rng.uniform(0.1, 1, 12)
    kernel = (X @ X.T + 1).astype(np.float32)
    whole = ridge.Ridge(kernel.copy(), penalty)
    for i, rest in enumerate(~np.eye(12, dtype=bool)):
        refitted = kernel[i, rest] @ ridge.Ridge(kernel[rest][:, rest], penalty[rest]).dual(Y[rest])
        np.testing.assert_allclose(whole.leave_one_out(Y)[i], refitted, atol=1e-3)
    np.testing.assert_allclose(whole.inverse, np.linalg.inv(kernel + np.diag(penalty)), atol=1e-3)


def two_blocks(n, multilabel=False):
    rng = np.random.default_rng(2)
    y = np.sqrt(np.arange(n) / n * 9).astype(int)
    views = [np.eye(3, 20)[y] * 2 + rng.normal(size=(n, 20)), rng.normal(size=(n, 60))]
    kernels = BlockKernels([view.astype(np.float32) for view in views], n, 1).grams
    return kernels, np.eye(3, dtype=bool)[y] | (multilabel and (views[0][:, :3] > 1))


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_leave_one_out_gradient_matches_differences(monkeypatch, multilabel):
    seen, minimize = [], optimize.minimize
    monkeypatch.setattr(
        optimize, "minimize", lambda f, *args, **kw: seen.append(f) or minimize(f, *args, **kw)
    )
    kernels, targets = two_blocks(40, multilabel)
    choose_penalty(kernels.mean(axis=0), targets, multilabel)
    x = np.array([0.3, -0.4])
    differences = [(seen[0](x + step)[0] - seen[0](x - step)[0]) / 0.04 for step in 0.02 * np.eye(2)]
    np.testing.assert_allclose(seen[0](x)[1], differences, rtol=0.02, atol=0.02)


def test_a_block_of_noise_does_not_separate_the_classes():
    informative, noise = separations(*two_blocks(60))
    assert noise < 0.1 < 0.5 < informative


def test_one_label_per_class_leaves_the_usual_penalty():
    kernels, targets = two_blocks(9)
    rows = [0, 1, 4]
    assert choose_penalty(kernels[0][rows][:, rows], targets[rows], False) == pytest.approx(0.07)


def test_calibration_recovers_the_true_slope():
    rng = np.random.default_rng(3)
    scores = rng.normal(size=(4000, 4)) * 0.3
    truth = rng.multinomial(1, softmax(5 * scores, axis=1)).astype(bool)
    found = calibrate(Scored.of(scores), truth, False, truth.mean(axis=0))
    assert (found.slope, found.power) == pytest.approx((5, 1), rel=0.1)
    several = rng.random(scores.shape) < 1 / (1 + np.exp(-(5 * scores + np.arange(4) - 2)))
    found = label_thresholds(scores, several)
    assert found.slope == pytest.approx(5, rel=0.1)
    np.testing.assert_allclose(found.offsets, np.arange(4) - 2, atol=0.2)


def test_confidence_from_few_labels_does_not_depend_on_the_scale_of_the_scores():
    truth = np.eye(5, dtype=bool).repeat(2, axis=0)
    scores = 0.4 * truth + np.random.default_rng(5).normal(size=truth.shape) * 0.15
    large, small = (
        calibrate(scored, truth, False, truth.mean(axis=0)).probabilities(scored)
        for scored in (Scored.of(scores), Scored.of(0.2 * scores))
    )
    np.testing.assert_allclose(small, large, atol=0.03)


def test_distances_are_those_between_the_scaled_rows():
    rows = np.random.default_rng(0).normal(size=(40, 7)).astype(np.float32)
    features, weights = (
        BlockKernels([rows[:, :3], sparse.csr_array(rows[:, 3:])], 40, 1),
        np.array([0.2, 0.8]),
    )
    variances = [rows[:, :3].var(axis=0).sum(), rows[:, 3:].var(axis=0).sum()]
    scaled = rows * np.sqrt(weights / variances).repeat([3, 4])
    expected, some, others = (
        np.sum((scaled[:, None] - scaled) ** 2, axis=2),
        np.arange(20),
        np.arange(39, 19, -1),
    )
    for first in (some, some[:, None]):
        np.testing.assert_allclose(
            features.distances(weights, first, others), expected[first, others], atol=1e-4
        )
