"""What every method and baseline owes to scikit-learn's users."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.utils.estimator_checks import check_estimator

from selftaught import RDSTL, STL, InputError, Pool, baselines, read
from selftaught.methods.by_name import METHOD_NAMES, make_method

ESTIMATORS = {
    **{name: make_method(name, n_jobs=1).set_params(max_iter=8) for name in METHOD_NAMES},
    "paper-rule": RDSTL(decision="paper", max_iter=8, n_jobs=1),
    "bernoulli": STL(4, family="bernoulli", max_iter=3, n_jobs=1),
    "poisson": STL(4, family="poisson", max_iter=3, n_jobs=1),
    **{name: getattr(baselines, name)(n_jobs=1) for name in baselines.__all__},
    "KTW": baselines.KTW(max_iter=40, n_init=1),
}
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS.values(), ids=ESTIMATORS)


def topics(n, seed, n_topics=3):
    """Word counts in which each topic favours its own four words."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_topics
    return rng.poisson(0.2 + 5 * (np.arange(16) // 4 == y[:, None])).astype(float), y


@pytest.mark.parametrize("name", ESTIMATORS)
def test_scikit_learns_checks(name):
    check_estimator(ESTIMATORS[name], on_skip=None)


@each_estimator
def test_plain_classes_are_learned_with_a_pool(estimator):
    (X, y), (new, truth) = topics(45, 0), topics(60, 1)
    model = clone(estimator).fit(X, np.array(["x", "y", "z"])[y], pool=topics(80, 2, 4)[0])
    assert np.mean(model.predict(new) == np.array(["x", "y", "z"])[truth]) > 0.7
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new), model.predict(new))


@each_estimator
def test_degenerate_labels(estimator, caplog):
    (X, y), (new, truth) = topics(48, 0, 4), topics(60, 1, 4)
    Y = np.zeros((48, 6), int)  # topic 3 has no label
    Y[:, :3], Y[0, 4], Y[:, 5] = y[:, None] == np.arange(3), 1, 1
    for labels in Y, Y[:, :5]:
        predicted = clone(estimator).fit(X, labels, pool=topics(40, 2)[0]).predict(new)
        assert not predicted[:, 3].any() and predicted[:, 5:].all() and predicted[:, 4].mean() < 0.3
        assert np.mean(predicted[:, :3] == (truth[:, None] == np.arange(3))) > 0.8
    assert "never predicted: 3" in caplog.text
    assert clone(estimator).fit(X, Y[:, :1]).predict(new).shape == (60, 1)
    assert not clone(estimator).fit(X, 0 * Y).predict(new).any()


@each_estimator
def test_rows_that_are_all_zero_or_all_alike_give_finite_scores(estimator):
    for X in np.zeros((6, 4)), np.ones((6, 4)):
        model = clone(estimator).fit(X, np.arange(6) % 3, pool=X)
        assert np.isfinite(model.decision_function(np.eye(4))).all()


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name != "poisson"])
def test_the_datas_units_do_not_matter(name):
    (X, y), pool = topics(30, 0), topics(50, 1)[0]
    scores = [
        clone(ESTIMATORS[name]).fit(X * unit, y, pool=pool * unit).decision_function(pool * unit)
        for unit in (1, 2.0**-30, 2.0**30)
    ]
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2, atol=1e-6)


def test_cross_validation_hands_a_wrapped_pool_whole_to_every_fold():
    X, y = topics(30, 0)
    result = cross_validate(RDSTL(), X, y, cv=2, params={"pool": Pool(X)}, return_estimator=True)
    assert [len(model.pool_weights_) for model in result["estimator"]] == [30, 30]


def test_the_preprocessor_reaches_the_pool():
    (X, y), pool = topics(30, 0), topics(50, 1)[0]
    scaled = StandardScaler().fit(X).transform
    inside = STL(preprocessor=StandardScaler()).fit(X, y, pool=pool)
    outside = STL().fit(scaled(X), y, pool=scaled(pool))
    np.testing.assert_allclose(inside.decision_function(pool), outside.decision_function(scaled(pool)))


def test_a_preprocessor_lets_texts_in():
    texts, y = ["red apple", "green apple", "fast car", "slow car"], ["fruit", "fruit", "car", "car"]
    model = RDSTL(preprocessor=CountVectorizer()).fit(texts, y, pool=["an apple", "a red car"])
    assert model.predict(["apple", "car"]).tolist() == ["fruit", "car"]


def test_tables_by_path_and_sparse_rows_equal_arrays(tmp_path):
    (X, y), pool = topics(30, 0), topics(50, 1)[0]
    names = [f"w{j}" for j in range(16)]
    pd.DataFrame(X, columns=names).assign(label=y).to_csv(tmp_path / "labelled.csv", index=False)
    pd.DataFrame(pool, columns=names)[names[::-1]].to_csv(tmp_path / "pool.csv", index=False)
    expected = RDSTL().fit(X, y, pool=pool).decision_function(pool)
    from_files = RDSTL().fit(*read(tmp_path / "labelled.csv"), pool=tmp_path / "pool.csv")
    np.testing.assert_allclose(from_files.decision_function(tmp_path / "pool.csv"), expected, atol=1e-6)
    from_sparse = RDSTL().fit(sparse.coo_array(X), y, pool=sparse.csc_matrix(pool))
    np.testing.assert_allclose(from_sparse.decision_function(sparse.csr_array(pool)), expected, atol=1e-6)


@pytest.mark.filterwarnings("error")
def test_frames_and_files_are_matched_by_column_name(tmp_path):
    (X, y), names = topics(30, 0), [f"w{j}" for j in range(16)]
    frame, expected = pd.DataFrame(X, columns=names), RDSTL().fit(X, y, X).decision_function(X)
    frame.to_csv(tmp_path / "same.csv", index=False)
    frame[names[::-1]].to_csv(tmp_path / "turned.csv", index=False)
    for labelled, other in (frame, tmp_path / "turned.csv"), (tmp_path / "same.csv", frame[names[::-1]]):
        model = RDSTL().fit(labelled, y, pool=other)
        np.testing.assert_allclose(model.decision_function(other), expected, atol=1e-6)


@pytest.mark.parametrize("seed", [lambda: 3, lambda: np.random.default_rng(3)], ids=["number", "generator"])
def test_the_seed_reaches_the_users_own_estimators(seed):
    X, y = topics(30, 0)
    parts = {"preprocessor": GaussianRandomProjection(8), "classifier": SGDClassifier()}
    one, two = (STL(random_state=seed(), **parts).fit(X, y).decision_function(X) for _ in range(2))
    np.testing.assert_array_equal(one, two)
    assert parts["classifier"].random_state is None


def test_a_pipeline_that_is_told_to_transforms_the_pool():
    (X, y), pool = topics(30, 0), topics(50, 1)[0]
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), STL().set_fit_request(pool=True), transform_input=["pool"])
        found = pipeline.fit(X, y, pool=pool).decision_function(pool)
    np.testing.assert_allclose(
        found, STL(preprocessor=StandardScaler()).fit(X, y, pool).decision_function(pool)
    )


@pytest.mark.parametrize(
    ("estimator", "pool", "cause"),
    [
        (RDSTL(), np.ones((5, 3)), "pool is unusable.*3 features"),
        (RDSTL(), np.full((5, 16), np.nan), "pool is unusable.*NaN"),
        (baselines.KTW(), -np.ones((5, 16)), "pool is unusable.*Negative"),
        (RDSTL(alpha=-1), None, "alpha must be a number above 0"),
        (RDSTL(decision="best"), None, "decision must be one of kernel, paper"),
        (STL(n_components=2.5), None, "n_components must be a whole number"),
        (STL(C=None), None, "C must be"),
        (STL(dict_init=np.eye(3)), None, "dict_init has 3 columns"),
        (STL(basis="pca", family="poisson"), None, "no family"),
    ],
)
def test_bad_input_names_its_cause(estimator, pool, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit(*topics(9, 0), pool=pool)


def test_too_many_labelled_rows_are_refused():
    with pytest.raises(InputError, match="at most 10,000 labelled"):
        RDSTL().fit(*topics(10_001, 0))
