import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from selftaught import InputError
from selftaught.baselines import SVM
from selftaught.evaluation.contenders import CONTENDER_NAMES, Contender, contender
from selftaught.evaluation.folds import protocol_folds
from selftaught.evaluation.protocol import compare
from selftaught.evaluation.tuning import SplitRows, tune_and_predict
from selftaught.learning.metrics import score_labels


def blobs(n, noise=0.3, seed=0):
    y = np.arange(n) % 3
    return abs(np.eye(3, 6)[y] + noise * np.random.default_rng(seed).standard_normal((n, 6))), y


def test_folds_spread_classes_evenly_and_keep_groups_whole():
    y = np.repeat([0, 1, 2], [5, 10, 35])
    folds = protocol_folds(y, np.arange(50), seed=0)
    assert [np.bincount(folds[y == k]).tolist() for k in range(3)] == [[1] * 5, [2] * 5, [7] * 5]
    groups = np.array(list("abcdefg"))[np.arange(50) % 7]
    folds = protocol_folds(y, groups, seed=0)
    assert len(set(folds)) == 5 and all(len(set(folds[groups == group])) == 1 for group in groups)


def test_a_rare_label_is_spread_without_costing_folds():
    Y = np.column_stack([np.arange(30) < 20, np.arange(30) < 3, np.zeros(30, bool)])
    folds = protocol_folds(Y, np.arange(30), seed=1)
    assert np.bincount(folds).tolist() == [6] * 5 and len(set(folds[:3])) == 3


def test_every_method_is_scored_with_and_without_its_pool():
    result = compare(*blobs(9, 0.1), blobs(20, seed=1)[0], inner_folds=2)
    assert json.loads(json.dumps(result))["methods"].keys() == set(CONTENDER_NAMES)
    for name, entry in result["methods"].items():
        assert entry["accuracy"] > 0.6 and entry["seconds"] > 0 and entry["spread"]["macro_f1"] >= 0
        assert (entry["without_pool"] is None) == (name in ("svm", "mlft", "mlls"))


def test_reusing_kernels_chooses_as_a_plain_grid_search_does():
    (X, y), new = blobs(45, 0.7), blobs(30, 0.7, seed=1)[0]
    grid = {"gamma": (0.01, 1.0, 100.0), "C": (0.1, 10.0)}
    folds = PredefinedSplit(protocol_folds(y, np.arange(45), 0))
    search = GridSearchCV(SVM(), grid, cv=folds).fit(X, y)
    split = SplitRows(X, y, np.arange(45), new, None)
    predicted, settings = tune_and_predict(Contender(SVM(), grid, relative_gamma=False), split, 0, 5, {})
    means = dict(
        zip(map(str, search.cv_results_["params"]), search.cv_results_["mean_test_score"], strict=True)
    )
    assert means[str(dict(sorted(settings.items())))] == pytest.approx(search.best_score_)
    np.testing.assert_array_equal(predicted, SVM(**settings).fit(X, y).predict(new))


def test_random_labels_score_by_chance():
    rng = np.random.default_rng(0)
    X, y = rng.random((80, 30)), np.arange(80) % 2
    result = compare(
        X, y, rng.random((40, 30)), methods=["svm", "j-stl", "rd-stl"], inner_folds=2, without_pool=False
    )
    assert all(entry["accuracy"] < 0.67 for entry in result["methods"].values())


def test_copies_of_a_row_never_test_each_other():
    X, y = np.random.default_rng(0).random((40, 20)), np.arange(40) % 2
    assert compare(np.tile(X, (3, 1)), np.tile(y, 3), methods="svm")["methods"]["svm"]["accuracy"] < 0.7


@pytest.mark.parametrize(("copies", "n_jobs"), [(200, 1), (1, None)])
def test_one_job_or_tiny_data_starts_no_thread(copies, n_jobs, monkeypatch):
    monkeypatch.setattr("selftaught.execution.threads.ThreadPoolExecutor", None)
    X, y = blobs(15, 0.1)
    result = compare(np.tile(X, copies), y, methods=["tsvm", "rd-stl"], inner_folds=2, n_jobs=n_jobs)
    assert all(entry["accuracy"] > 0.8 for entry in result["methods"].values())


def test_the_pools_columns_are_matched_by_name():
    (X, y), names = blobs(30, 0.6), list("abcdef")
    pool = pd.DataFrame(blobs(60, seed=1)[0] * [3, 1, 1, 1, 1, 0], columns=names)
    same, turned = (
        compare(pd.DataFrame(X, columns=names), y, given, methods="green")["methods"]["green"]
        for given in (pool, pool[names[::-1]])
    )
    assert same | {"seconds": 0, "without_pool": 0} == turned | {"seconds": 0, "without_pool": 0}
    with pytest.raises(InputError, match="the pool lacks"):
        compare(pd.DataFrame(X, columns=names), y, pool[names[:5]])


def test_a_method_that_cannot_take_the_data_is_marked_and_the_rest_go_on():
    X, y = blobs(15)
    methods = compare(X - 0.5, y, methods=["ktw", "svm"])["methods"]
    assert "Negative values" in methods["ktw"]["reason"] and methods["svm"]["reason"] is None
    assert all(methods["ktw"][key] is None and methods["svm"][key] > 0.5 for key in score_labels(y, y))


@pytest.mark.parametrize(("size", "folds"), [(4, 4), (2, 2), (1, 2)])
def test_a_small_class_means_fewer_folds_and_a_notice(size, folds, caplog):
    X, y = blobs(18, 0.1)
    kept = (y < 2) | (np.arange(18) < 3 * size)
    result = compare(X[kept], np.array(["a", "b", "c"])[y[kept]], methods=["svm", "rd-stl"])
    assert result["folds"] == folds and f"using {folds} folds instead of 5, because class c" in caplog.text
    assert result["methods"]["rd-stl"]["accuracy"] > 0.8


def test_two_samples_a_class_run_on_defaults_and_one_is_refused():
    methods = compare(*blobs(6, 0.05), methods=["svm", "stl", "green"])["methods"]
    assert methods["svm"]["accuracy"] == 1 and methods["svm"]["settings"][0]["C"] == SVM().C
    with pytest.raises(InputError, match="too few labelled samples"):
        compare([[0.0], [1], [2]], [0, 0, 1])


def test_an_absent_label_is_announced_once(caplog):
    X, y = blobs(21, 0.1)
    Y = np.eye(3, 5, dtype=int)[y]
    Y[0, 4] = 1
    result = compare(X, Y, X, methods=["svm", "mlls", "d-stl"], inner_folds=2)
    assert len(caplog.records) == 1 and all(entry["micro_f1"] > 0.8 for entry in result["methods"].values())


@pytest.mark.parametrize("name", ["stl", "r-stl", "ra-stl", "rd-stl", "green", "mlls"])
def test_the_papers_decades_run_to_both_ends(name):
    entrant, (X, y) = contender(name, "paper", "paper"), blobs(18, 0.1)
    assert max(map(len, entrant.grid.values())) == (7 if name == "mlls" else 11)
    ends = Contender(
        entrant.estimator,
        {key: [values[i] for i in (0, 3, 4, -1)] for key, values in entrant.grid.items()},
        False,
    )
    predicted, _ = tune_and_predict(ends, SplitRows(X[:12], y[:12], np.arange(12), X[12:], X), 0, 2, {})
    assert np.mean(predicted == y[12:]) > 0.6
