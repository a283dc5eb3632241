from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax

from selftaught import InputError, SelfTaughtClassifier, load
from selftaught.heads.tables.boosting import Booster
from selftaught.heads.tables.cuts import CellCuts
from selftaught.heads.tables.discriminant import Moments
from selftaught.heads.tables.stacking import blend_weights
from selftaught.heads.tables.trees import Trees
from selftaught.learning.folds import Split
from selftaught.targets import task as tasks
from selftaught.targets.cross_validation import learner_for


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def fitted(X, y, pool=None):
    return SelfTaughtClassifier(n_jobs=1).fit(X, y, pool, estimate=False)


@pytest.mark.parametrize(
    ("n", "width", "rule", "floor"),
    [
        (60, 100, lambda X: X[:, 7] > 0, 0.93),
        (60, 3000, lambda X: X[:, 7] > 0, 0.85),
        (30, 20, lambda X: X[:, 7] > 0.4, 0.9),
        (150, 10, lambda X: (X[:, 0] > 0) ^ (X[:, 1] > 0), 0.9),
        (150, 20, lambda X: X.sum(axis=1) > 0, 0.85),
    ],
    ids=["one of many", "one of thousands", "threshold", "interaction", "all columns"],
)
def test_rules_are_found_among_idle_columns(n, width, rule, floor):
    y = rule(X := noise(n + 400, width))
    assert fitted(X[:n], y[:n]).score(X[n:], y[n:]) > floor


def test_a_gap_goes_to_the_side_of_its_class():
    X = noise(500, 12)
    X[::3, 0] = np.nan
    for y in X[:, 0] > 0.3, ~(X[:, 0] < -0.3):
        assert fitted(X[:70], y[:70]).score(X[70:], y[70:]) > 0.93


def test_each_label_of_a_multilabel_table_gets_its_column():
    y = (X := noise(600, 40))[:, :3] > 0.2
    assert np.mean(fitted(X[:200], y[:200]).predict(X[200:]) == y[200:]) > 0.93


def test_hundreds_of_classes_score_near_the_nearest_mean():
    rng, y = np.random.default_rng(1), np.arange(400).repeat(3)
    centres = noise(400, 24)
    X, new = (centres[k] + rng.normal(0, 0.7, (len(k), 24)) for k in (y, np.arange(400)))
    nearest = ((new[:, None] - X.reshape(400, 3, -1).mean(axis=1)) ** 2).sum(axis=2).argmin(axis=1)
    assert fitted(X, y).score(new, np.arange(400)) > np.mean(nearest == np.arange(400)) - 0.03


def test_trees_learn_from_streamed_rows(monkeypatch):
    monkeypatch.setattr(tasks, "MOST_IN_MEMORY", 150)
    y = np.sin(3 * (X := noise(2500, 15))[:, 0]) * X[:, 1] > 0.1
    model = SelfTaughtClassifier(n_jobs=1).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > fitted(X[:150], y[:150]).score(X[2000:], y[2000:]) + 0.1


def test_a_fit_looks_at_no_other_label_and_its_head_gives_its_scores():
    y = (X := noise(260, 6))[:, 0] > 0
    X[:, :3] += 2 * y[:, None]
    task, train = SelfTaughtClassifier(n_jobs=1).prepare(X[:60], y[:60], X[60:]), np.arange(40)
    flipped = replace(task, targets=np.vstack([task.targets[:40], ~task.targets[40:]]))
    first, second = (learner_for("auto", own, []).fit(train) for own in (task, flipped))
    rows = task.pool.rows[:, 0]
    assert first.pool_trust > 0
    assert first.scores(rows).shape == (200, 4)
    np.testing.assert_array_equal(first.scores(rows), second.scores(rows))
    np.testing.assert_allclose(first.head().scores(task.pool.blocks), first.scores(rows), atol=1e-3)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.ones((20, 2)), np.arange(20) % 2),
        (noise(20, 1), np.arange(20)),
        (noise(20, 3), np.arange(20) == 0),
        (noise(30, 3), np.r_[np.arange(28) % 2, 2, 3]),
        (pd.DataFrame({"colour": list("abc") * 8}), np.arange(24) % 3),
        (sparse.random_array((30, 900), density=0.02, rng=0), np.arange(30) % 2),
    ],
    ids=["constant", "one label each", "one positive", "two single labels", "one category", "sparse"],
)
def test_odd_tables_get_finite_scores(X, y):
    assert np.isfinite(SelfTaughtClassifier(n_jobs=1).fit(X, y).decision_function(X)).all()


def test_trees_score_the_sum_of_their_leaves():
    cuts = CellCuts(np.array([0, 1, 0]), np.array([0.0, 1.0, 0.5]), np.array([-1, -1, 2]))
    trees = Trees(cuts, np.array([[0, 1], [2, 2]]), np.array([[1.0, 2, 3, 4], [10, 0, 0, 20]])[..., None])
    assert trees.scores(np.array([[1, 0, 0], [-1, 2, 0], [0, 0, 1]])).ravel().tolist() == [23, 12, 21]


def test_the_discriminant_approaches_bayes_rule():
    y, mixing = np.arange(6000) % 2, np.array([[1, 0.6], [0, 0.8]])
    X = noise(6000, 2) @ mixing + np.outer(y, [1, 0])
    found = Moments.of(X, np.eye(2)[y]).discriminant(np.arange(2))
    best = (X - [0.5, 0]) @ np.linalg.solve(mixing.T @ mixing, [1, 0]) > 0
    assert np.mean(found.scores(X).argmax(axis=1) == best) > 0.95


def test_the_discriminant_keeps_a_class_of_one_row_only_roughly():
    found = Moments.of(noise(300, 1), np.eye(300)).discriminant(np.arange(1))
    assert len(np.unique(found.weights)) < 60


def test_held_out_scores_move_the_weights_from_their_prior():
    truth = np.eye(2, dtype=bool)[np.arange(200) % 2]
    held, prior = np.array([softmax(noise(200, 2), axis=1), 0.2 + 0.6 * truth]), np.array([5, 2])
    assert blend_weights(held[:, :0], truth[:0], prior, False) == pytest.approx(prior / 7, abs=0.03)
    assert blend_weights(held, truth, prior, False)[1] > 0.7


def test_no_threshold_is_a_cell_and_no_leaf_describes_one_row():
    X = noise(40, 1).astype(np.float32)
    cuts = CellCuts.learn(X, np.array([-1]))
    assert np.abs(cuts.thresholds - X).min() > 1e-4
    assert len(cuts) <= len(X) / 2
    alone = CellCuts(np.zeros(1, int), np.sort(X[:, 0])[-2:-1], np.array([-1]))
    booster = Booster(alone, np.zeros(1, int), X, np.hstack([X.max() == X, X.max() > X]), False)
    scores = booster.fit([Split(np.arange(40), np.arange(40))], 0)[1]
    assert scores[X.argmax(), 0] < 0.9  # its own leaf would give it 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda trees: trees.splits.fill(10**6),
        lambda trees: setattr(trees, "splits", trees.splits[:, :-1]),
        lambda trees: trees.values.fill(np.nan),
        lambda trees: trees.cuts.cells.fill(10**6),
    ],
    ids=["no such cut", "a level short", "not finite", "no such cell"],
)
def test_saved_trees_predict_the_same_and_are_checked(tmp_path, damage):
    y, path = (X := noise(40, 4))[:, 0] > 0, tmp_path / "model"
    model = fitted(X, y)
    model.save(path)
    np.testing.assert_array_equal(load(path).predict_proba(X), model.predict_proba(X))
    damage(model.head_.others[0])
    model.save(path)
    with pytest.raises(InputError, match="damaged"):
        load(path)
