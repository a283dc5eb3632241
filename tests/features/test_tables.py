import numpy as np
import pandas as pd
import pytest
from front_end_checks import accuracy, assert_same, check_contract, learned, named
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import rbf_kernel

from selftaught import SelfTaughtClassifier, read
from selftaught.data import Table
from selftaught.features.landmarks import Landmarks
from selftaught.features.scaling import Thermometer
from selftaught.reading import as_samples


def table_of(data):
    return as_samples(data, kind="table").decode()[0]


def mixed(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": np.exp(3 * rng.normal(size=n)),
            "time": 1.7e9 + rng.normal(size=n),
            "sometimes": np.where(rng.random(n) < 0.4, np.nan, rng.normal(size=n)),
            "fixed": np.ones(n),
            "colour": rng.choice(["red", "green", "blue"], n),
        }
    )


def test_contract_holds_for_odd_rows(tmp_path):
    front_end, odd = learned("table", mixed(50), mixed(80, 1)), table_of(mixed(5, 2))
    numbers, categories = odd.numbers.copy(), odd.categories.copy()
    numbers[0], numbers[1], numbers[2], categories[3:, 0] = np.nan, 1e308, -np.inf, ["mauve", ""]
    check_contract(front_end, Table(numbers, categories), tmp_path)


@pytest.mark.parametrize(
    "data",
    [
        np.ones((1, 1)),
        np.zeros((4, 3)),
        np.zeros((3, 500)),
        mixed(6)[["colour"]],
        np.array([[np.nan, 1]] * 2),
    ],
    ids=["one cell", "constant", "wide and empty", "categories only", "a column of gaps"],
)
def test_degenerate_tables(data, tmp_path):
    check_contract(learned("table", data), table_of(data), tmp_path)


@pytest.mark.parametrize(
    "rule",
    [
        lambda t: t.income > 0.1,
        lambda t: abs(t.time - 1.7e9) < 0.7,
        lambda t: t.sometimes.isna(),
        lambda t: (t.colour == "red") ^ (t.income > 1),
    ],
    ids=["skewed", "large offset", "missingness", "interaction"],
)
def test_rules_that_a_straight_line_misses(rule):
    data = mixed(600)
    assert accuracy(learned("table", data[:300]), table_of(data), rule(data), 300) > 0.93


def test_an_unseen_category_is_equally_far_from_all():
    table = table_of(mixed(30))
    rows = Table(table.numbers[[0] * 4], np.array([["mauve"], ["red"], ["green"], ["blue"]], object))
    columns = named(learned("table", mixed(30)), rows)["columns"]
    assert np.linalg.norm(columns[1:] - columns[0], axis=1) == pytest.approx([1.4] * 3)


@pytest.mark.parametrize("shape", [(40, 6), (40, 1000)])
def test_sparse_and_dense_forms_give_the_same(shape):
    rows = sparse.random_array(shape, density=0.05, rng=0).tocsr()
    forms = [rows, rows.toarray()]
    found = [learned("table", taught).encode(table_of(asked)) for taught in forms for asked in forms]
    for other in found[1:]:
        assert_same(other, found[0])


def test_a_million_sparse_columns_stay_sparse(tmp_path):
    rng = np.random.default_rng(0)
    rows = sparse.csr_array((np.ones(300), rng.integers(10**6, size=300), np.arange(31) * 10), (30, 10**6))
    front_end = learned("table", rows)
    assert front_end.encode(table_of(rows))[0].nnz >= 295
    check_contract(front_end, table_of(rows[:3]), tmp_path)


def test_landmarks_reproduce_the_gaussian_kernel():
    X = np.random.default_rng(0).normal(size=(50, 8)).astype(np.float32)
    mapped = Landmarks.learn(X[:20], 10.0)(X)
    np.testing.assert_allclose(mapped @ mapped[:20].T, rbf_kernel(X, X[:20], gamma=0.1), atol=1e-4)
    assert Landmarks.usual_width(X) == pytest.approx(((X[:, None] - X) ** 2).sum(axis=2).mean(), rel=1e-5)


def test_thermometer_rises_through_the_quantiles():
    thermometer = Thermometer.learn(np.array([[0.0], [1], [10], [100], [1000]]).repeat(2, axis=0), 4)
    levels = thermometer(np.array([[-5], [5.5], [1e9]]))
    np.testing.assert_allclose(levels, [[0, 0, 0, 0], [1, 0.5, 0, 0], [1, 1, 1, 1]], atol=1e-6)


@pytest.mark.parametrize(("name", "floor"), [("scene", 0.76), ("emotions", 0.69), ("yeast", 0.66)])
def test_micro_f1_on_the_official_splits(shared_data, name, floor):
    train, test = (read(shared_data / f"mulan/{name}/{name}-{part}.arff.gz") for part in ("train", "test"))
    predicted = SelfTaughtClassifier().fit(*train).predict(test[0])
    assert f1_score(test[1], predicted, average="micro") >= floor


def test_folding_weights_in_keeps_the_scores():
    front_end, rows, rng = learned("table", mixed(50)), table_of(mixed(9, 1)), np.random.default_rng(0)
    weights = [rng.normal(size=(block.shape[1], 3)) for block in front_end.encode(rows)]
    scores = [
        sum(block @ part for block, part in zip(own.encode(rows), parts, strict=True))
        for own, parts in ((front_end, weights), front_end.folded(weights))
    ]
    np.testing.assert_allclose(*scores, atol=1e-5)


def test_rows_beyond_the_labelled_range_are_unfamiliar():
    X = np.random.default_rng(0).normal(size=(20, 3))
    rows = np.array([[0, 0, X[:, 2].max()], [0, 0, 8], [0, 0, -8]])
    edge, *beyond = np.linalg.norm(named(learned("table", X), table_of(rows))["columns"], axis=1)
    assert min(beyond) > 1.5 * edge


def test_a_wild_value_in_an_irrelevant_column_leaves_the_label():
    X = np.random.default_rng(0).normal(size=(600, 4))
    y = X[:, 0] > 0.3
    X[200:, 3] = -9999
    assert SelfTaughtClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.9
