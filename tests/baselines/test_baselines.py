"""Each baseline against the equations that define it."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from selftaught.baselines import KTW, MLFT, MLLS, STC, SVM, TSVM, GreensFunction


@pytest.fixture(params=range(3))
def data(request):
    """Non-negative rows, four labels that depend on them, and a pool."""
    rng = np.random.default_rng(request.param)
    X = rng.random((70, 6))
    return X[:30], (X[:30] @ rng.standard_normal((6, 4))).argsort(axis=0).argsort(axis=0) >= 20, X[30:]


def test_svm_equals_scikit_learns_one_against_the_rest(data):
    X, Y, new = data
    theirs = OneVsRestClassifier(SVC(C=3, gamma=0.7)).fit(X, Y).decision_function(new)
    np.testing.assert_allclose(SVM(3, gamma=0.7).fit(X, Y).decision_function(new), theirs, atol=3e-3)


def test_tsvm_without_a_pool_cost_is_the_svm(data):
    X, Y, pool = data
    np.testing.assert_allclose(
        TSVM(C_pool=0).fit(X, Y, pool).decision_function(pool), SVM().fit(X, Y).decision_function(pool)
    )


def test_tsvm_keeps_the_label_rate_and_leaves_no_pair_to_swap(data):
    X, Y, pool = data
    model = TSVM(C_pool=5).fit(X, Y, pool)
    assert model.pseudo_labels_.sum(axis=0).tolist() == [13] * 4
    for scores, guess in zip(model.decision_function(pool).T, model.pseudo_labels_.T, strict=True):
        assert scores[guess].min() >= scores[~guess].max()


def test_tsvm_moves_the_boundary_into_the_pools_gap():
    rng = np.random.default_rng(0)
    side = np.arange(100) % 2
    pool = np.column_stack([rng.uniform(-2, 2, 100), 2.0 * side - 1 + 0.05 * rng.standard_normal(100)])
    X, y = [[-1, -1], [1, 1]], [0, 1]
    assert SVM(gamma=1).fit(X, y).score(pool, side) < 0.85
    assert TSVM(gamma=1, C_pool=10).fit(X, y, pool).score(pool, side) == 1


def test_greens_function_is_the_pseudo_inverse_and_extends_to_new_rows(data):
    X, Y, pool = data
    y = Y[:, 0] + 2 * Y[:, 1]
    model = GreensFunction(2.0).fit(X, y, pool)
    weights = rbf_kernel(np.vstack([X, pool]), gamma=2.0) - np.eye(70)
    signs = np.where(y[:, None] == model.classes_, 1.0, -1.0)
    expected = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True)[:, :30] @ signs
    np.testing.assert_allclose(model.potentials_, expected, atol=1e-7)
    np.testing.assert_allclose(model.decision_function(pool), expected[30:], atol=1e-7)


def test_greens_function_survives_a_graph_with_no_edges(data):
    X, Y, pool = data
    assert np.isfinite(GreensFunction(1e5).fit(X, Y, pool).decision_function(pool)).all()


@pytest.mark.parametrize("alpha", [0, 1])
def test_ktw_descends_and_beta_pulls_the_words_to_the_pools(data, alpha):
    X, Y, pool = data
    loose, tight = (KTW(alpha=alpha, beta=beta, max_iter=60).fit(X, Y, pool) for beta in (0.01, 1e4))
    for model in loose, tight:
        assert (np.diff(model.objective_history_) < 1e-9).all() and (model.words_ >= 0).all()
    assert (
        np.abs(tight.words_ - tight.pool_words_).max() < 0.01 < np.abs(loose.words_ - loose.pool_words_).max()
    )


def test_stc_descends_and_a_weightless_pool_has_no_effect(data):
    X, Y, pool = data
    history = STC(n_feature_clusters=3).fit(X**4, Y, pool**4).objective_history_
    assert (np.diff(history) < 1e-10).all() and 0 <= history[-1] < history[0]
    np.testing.assert_array_equal(STC(pool_weight=0).fit(X, Y, pool).clusters_, STC().fit(X, Y).clusters_)


def test_stc_recovers_planted_blocks():
    rows, columns = np.arange(90) % 3, np.arange(24) % 3
    X = np.random.default_rng(0).poisson(0.3 + 4 * (rows[:, None] == columns))
    model = STC(3, n_feature_clusters=3).fit(X[:30], rows[:30], X[30:])
    assert adjusted_rand_score(rows[:30], model.clusters_) == 1
    assert adjusted_rand_score(columns, model.features_.argmax(axis=1)) == 1


def test_mlft_embeds_under_its_constraint_at_the_best_trace(data):
    X, Y, _ = data
    model = MLFT(gamma=1.0).fit(X, Y)
    gram, columns, rows = rbf_kernel(X, gamma=1.0), normalize(1.0 * Y, axis=0), normalize(1.0 * Y)
    alike = rows @ columns.T @ columns @ rows.T
    affinity = gram + alike * gram.sum() / alike.sum()
    laplacian, P = np.diag(affinity.sum(axis=1)) - affinity, model.embedding_
    np.testing.assert_allclose(P.T @ laplacian @ P, np.eye(4), atol=1e-7)
    spectrum = np.sort(np.linalg.eigvals(np.linalg.pinv(laplacian, hermitian=True) @ gram).real)
    assert np.trace(P.T @ gram @ P) == pytest.approx(spectrum[-4:].sum())


def standardised(X):
    return (X - X.mean(axis=0)) / X.var(axis=0).sum() ** 0.5


@pytest.mark.parametrize("settings", [{"alpha": 0}, {"n_components": 4}])
def test_mlls_without_a_binding_subspace_is_ridge_regression(data, settings):
    X, Y, _ = data
    ridge = Ridge(alpha=0.02 * len(X)).fit(standardised(X), 2.0 * Y - 1)
    ours = MLLS(beta=0.02, **settings).fit(X, Y).coef_ * X.var(axis=0).sum() ** 0.5
    np.testing.assert_allclose(ours, ridge.coef_, atol=1e-9)


def test_mlls_is_as_low_as_alternating_minimisation(data):
    X, Y = standardised(data[0]), 2.0 * (data[1] - data[1].mean(axis=0))

    def objective(U, T):
        return np.sum((X @ U - Y) ** 2) / 30 + 0.3 * np.sum((U - T.T @ T @ U) ** 2) + 0.02 * np.sum(U**2)

    T = np.eye(2, 6)
    for _ in range(500):
        U = np.linalg.solve(X.T @ X / 30 + 0.32 * np.eye(6) - 0.3 * T.T @ T, X.T @ Y / 30)
        T = np.linalg.svd(U.T)[2][:2]
    model = MLLS(2, alpha=0.3, beta=0.02).fit(X, data[1])
    assert objective(model.coef_.T, model.subspace_) == pytest.approx(objective(U, T), rel=1e-8)
