"""What the papers' estimators promise beyond scikit-learn's contract."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso, LogisticRegression

from selftaught import RASTL, RDSTL, RSTL, STL, InputError, fisher_kernel, load, read
from selftaught.baselines import SVM
from selftaught.evaluation.protocol import compare
from selftaught.kinds.images.visual_words import VisualWords
from selftaught.learning.metrics import score_labels
from selftaught.learning.thresholds import adaptive_boundary
from selftaught.methods.by_name import METHOD_NAMES, make_method
from selftaught.reading import as_samples


def planes(n, seed, n_classes=3):
    """Each class fills its own two of 20 dimensions."""
    rng, y = np.random.default_rng(seed), np.arange(n) % n_classes
    return rng.normal(1, 1, (n, 20)) * (np.arange(20) // 2 == y[:, None]) + rng.normal(0, 0.02, (n, 20)), y


def lasso_codes(X, D, alpha):
    return Lasso(alpha / X.shape[1], fit_intercept=False, tol=1e-12, max_iter=10**5).fit(D.T, X.T).coef_


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    "model",
    [*map(make_method, METHOD_NAMES), RDSTL(decision="paper"), STL(family="poisson", max_iter=3)],
    ids=[*METHOD_NAMES, "paper-rule", "poisson"],
)
def test_a_saved_method_scores_as_before(model, multilabel, tmp_path):
    X, y = planes(30, 0)
    X, y = abs(X), np.eye(3, dtype=int)[y] if multilabel else np.array(["a", "b", "c"])[y]
    model.fit(X, y, pool=X[::2] + 0.1).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_allclose(loaded.decision_function(X), model.decision_function(X), atol=1e-9)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert loaded.get_params() == model.get_params()


@pytest.mark.parametrize(
    "classifier", [LogisticRegression(C=100), RandomForestClassifier(20, random_state=0)]
)
def test_any_classifier_takes_the_codes_but_needs_pickle(classifier, tmp_path):
    (X, y), (new, truth) = planes(45, 0), planes(60, 1)
    model = STL(8, classifier=classifier).fit(X, y, pool=planes(100, 2)[0])
    np.testing.assert_array_equal(
        model.predict(new), classifier.fit(model.encode(X), y).predict(model.encode(new))
    )
    several = STL(8, classifier=classifier).fit(X, np.eye(4, dtype=int)[y])
    assert np.mean(several.predict(new) == np.eye(4)[truth]) > 0.9
    with pytest.raises(InputError, match="pickle"):
        model.save(tmp_path / "model")


def test_the_fisher_kernel_is_codes_times_residuals():
    X, Y = planes(6, 0)[0], planes(4, 1)[0]
    D = np.random.default_rng(0).standard_normal((9, 20)) / 20**0.5
    A, B = lasso_codes(X, D, 0.1), lasso_codes(Y, D, 0.1)
    expected = (A @ B.T) * ((X - A @ D) @ (Y - B @ D).T)
    np.testing.assert_allclose(fisher_kernel(X, D, Y, alpha=0.1), expected, atol=1e-4)
    found = fisher_kernel(sparse.csr_array(X), sparse.csr_array(D), Y.tolist(), alpha=0.1)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_pool_in_larger_units_leaves_the_labelled_rows_their_codes():
    (X, y), pool = planes(30, 0), planes(100, 1)[0]
    alike, larger = (STL(6).fit(X, y, unit * pool).score(*planes(90, 2)) for unit in (1, 255))
    assert larger > alike - 0.05 > 0.8
    assert compare(X, y, 255 * pool, methods="stl", inner_folds=2)["methods"]["stl"]["accuracy"] > 0.7


def test_a_wide_sparse_pool_is_never_dense_all_at_once():
    pool = sparse.random_array((4000, 30_000), density=1e-4, format="csr", rng=0)
    tracemalloc.start()
    STL(2, max_iter=1, alpha=1e3, n_jobs=1).fit(pool[:4], [0, 1, 0, 1], pool)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(pool.shape)


def test_the_pca_comparison_uses_the_pools_axes():
    (X, y), pool = planes(12, 0), planes(80, 1, 6)[0]
    model = STL(4, basis="pca").fit(X, y, pool)
    np.testing.assert_allclose(
        abs(model.encode(X) * model.scale_), abs(PCA(4).fit(pool).transform(X)), atol=1e-9
    )


def test_the_papers_rule_is_the_boundary_on_each_classs_lasso_error():
    (X, y), new = planes(45, 0), planes(10, 1)[0]
    model = RDSTL(alpha=1.2, relative_alpha=False, decision="paper").fit(X, y, planes(40, 2, 6)[0])

    def errors(rows):
        dictionaries = [model.components_[kept] for kept in model.class_atoms_]
        return np.column_stack(
            [np.linalg.norm(rows - lasso_codes(rows, D, 0.6) @ D, axis=1) for D in dictionaries]
        )

    expected = -errors(new) - adaptive_boundary(-errors(X), y[:, None] == np.arange(3))
    np.testing.assert_allclose(model.decision_function(new) * model.scale_, expected, atol=1e-4)


def test_each_class_keeps_the_atoms_of_its_own_plane():
    model = RDSTL(alpha=0.3).fit(*planes(90, 0), pool=planes(200, 1, 5)[0])
    for k, kept in enumerate(model.class_atoms_):
        assert kept.sum() == 2 and (model.components_[kept, 2 * k : 2 * k + 2] ** 2).sum() > 1.99


@pytest.mark.parametrize("model", [RSTL(6, alpha=0.3), RASTL(alpha=0.2), RDSTL(alpha=0.2)], ids=type)
def test_junk_in_the_pool_gets_the_lowest_weights(model):
    pool = planes(300, 1)[0]
    pool[::20] = np.random.default_rng(0).normal(0, 3, (15, 20))
    weights = model.fit(*planes(30, 0), pool=pool).pool_weights_
    assert np.median(weights[::20]) < 0.1 and np.isin(np.argsort(weights)[:14] % 20, 0).mean() > 0.9


def test_repeating_the_pool_or_changing_the_threads_changes_nothing():
    (X, y), pool = planes(150, 0), planes(200, 1, 8)[0]
    once = RDSTL(tol=1e-6, n_jobs=1).fit(X, y, pool)
    many = [RDSTL(tol=1e-6, n_jobs=n_jobs).fit(X, y, np.tile(pool, (6, 1))) for n_jobs in (1, 2)]
    assert many[0].objective_history_[-1] == pytest.approx(once.objective_history_[-1], rel=1e-3)
    np.testing.assert_allclose(many[0].decision_function(pool), once.decision_function(pool), atol=0.02)
    np.testing.assert_array_equal(many[0].components_, many[1].components_)


def test_a_memory_mapped_pool_is_never_copied(tmp_path):
    (X, y), pool = planes(30, 0), np.tile(planes(100, 1)[0], (400, 10)).astype(np.float32)
    np.save(tmp_path / "pool.npy", pool)
    model = RDSTL(16, max_iter=2, n_jobs=1)
    expected = model.fit(np.tile(X, 10), y, pool).components_
    tracemalloc.start()
    model.fit(np.tile(X, 10), y, np.load(tmp_path / "pool.npy", mmap_mode="r"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pool.nbytes / 4
    np.testing.assert_array_equal(model.components_, expected)


@pytest.mark.parametrize("name", METHOD_NAMES)
def test_a_class_of_one_sample_is_recognised(name):
    X, y = planes(40, 0, 2)
    lone = 2.0 * (np.arange(20) >= 18)
    model = make_method(name).fit(np.vstack([X, lone]), [*y, 2], pool=planes(200, 1, 10)[0])
    assert model.predict([1.01 * lone]) == 2 and 2 not in model.predict(X)


@pytest.mark.parametrize("name", ["stl", "r-stl", "ra-stl", "d-stl", "rd-stl"])
def test_a_penalty_that_leaves_no_atom_still_gives_a_model(name):
    X, y = planes(12, 0)
    model = make_method(name).set_params(alpha=1e5, relative_alpha=False).fit(X, y, X)
    assert model.n_atoms_ == 0 and np.isfinite(model.decision_function(X)).all()


def test_visual_words_count_shares_and_report_unreadable_images(tmp_path):
    rng = np.random.default_rng(0)
    stripes = [np.tile(128 + 100 * np.sin(np.arange(64) / 2 + shift), (48, 1)) for shift in range(3)]
    for i, pixels in enumerate([*stripes, stripes[0].T, rng.integers(256, size=(5, 900))]):
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"{i}.png")
    (tmp_path / "5.png").write_bytes(b"no picture")
    images = as_samples(sorted(tmp_path.iterdir()), kind="image")
    X, problems = VisualWords.learn(images, 6).transform(images)
    np.testing.assert_allclose((X**2).sum(axis=1), np.ones(5))
    assert list(problems) == [5] and X[0] @ X[1] > 0.9 and X[0] @ X[3] < 0.3


def test_rd_stl_on_msrc_with_the_papers_features(shared_data):
    images, Y = read(shared_data / "msrc-v2" / "labels.csv")
    photos = as_samples(sorted((shared_data / "bsds500" / "images").iterdir())[:100], kind="image")
    words = VisualWords.learn(photos)
    X = words.transform(images)[0]
    test = np.random.default_rng(0).random(len(X)) < 0.25
    ours, svm = (
        score_labels(Y[test], model.fit(X[~test], Y[~test], words.transform(photos)[0]).predict(X[test]))
        for model in (RDSTL(), SVM())
    )
    assert ours["macro_f1"] > max(0.6, svm["macro_f1"]) and ours["micro_f1"] > max(0.67, svm["micro_f1"])
