import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from selftaught.learning.softmax import SLOPE, softmax_dual


def problem():
    rng, y = np.random.default_rng(0), np.arange(60) % 10
    X = (rng.normal(size=(10, 30))[y] + rng.normal(size=(60, 30))) / 8
    return X, y, rng.uniform(0.3, 2, 60)


def test_it_is_weighted_logistic_regression():
    X, y, penalties = problem()
    dual = softmax_dual(X @ X.T, np.eye(10)[y], penalties, np.zeros((60, 10)), n_steps=400)
    peer = LogisticRegression(C=SLOPE, fit_intercept=False, tol=1e-10).fit(X, y, sample_weight=1 / penalties)
    np.testing.assert_allclose(SLOPE * X.T @ dual, peer.coef_.T, atol=5e-3)


def test_the_usual_steps_nearly_meet_the_optimality_condition_with_offsets():
    X, y, penalties = problem()
    offsets, targets = 0.05 * np.random.default_rng(1).normal(size=(60, 10)), np.eye(10)[y]
    dual = softmax_dual(X @ X.T, targets, penalties, offsets)
    residuals = targets - softmax(SLOPE * (X @ X.T @ dual + offsets), axis=1)
    np.testing.assert_allclose(penalties[:, None] * dual, residuals, atol=0.03)
