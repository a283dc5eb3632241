import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator
from toy_tasks import FORMS, write_task

from selftaught import InputError, Pool, SelfTaughtClassifier, SelfTaughtFeatures, load, read
from selftaught.features.front_end import Options


def clusters(counts, seed=0, spread=0.35, width=12):
    y = np.repeat(np.arange(len(counts)), counts)
    return np.eye(width)[y] * 2 + spread * np.random.default_rng(seed).normal(size=(len(y), width)), y


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [SelfTaughtClassifier(), SelfTaughtFeatures()])
def test_scikit_learn_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


@pytest.mark.parametrize("form", FORMS)
def test_a_loaded_model_predicts_exactly_as_the_saved_one(tmp_path, form):
    labelled, pool, test = write_task(tmp_path, form)
    model = SelfTaughtClassifier().fit(labelled, pool=pool)
    model.save(tmp_path / "m")
    assert model.score(*read(test)) >= 0.9
    assert str(tmp_path).encode() not in (tmp_path / "m").read_bytes()
    for copy in load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(test), model.predict_proba(test))
        assert (copy.evidence_, copy.get_params()) == (model.evidence_, model.get_params())
    alone = SelfTaughtClassifier(n_jobs=1).fit(labelled, pool=pool)
    np.testing.assert_array_equal(alone.predict_proba(test), model.predict_proba(test))


@pytest.mark.parametrize("method", ["stl", "rd-stl"])
def test_a_paper_method_as_the_head(tmp_path, method):
    (X, y), (pool, _) = clusters([8] * 3), clusters([15] * 5, 1)
    SelfTaughtClassifier(method).fit(X, y, pool).save(tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.score(*clusters([30] * 3, 2)) > 0.75
    assert model.evidence_.pool_effect is not None


def test_a_mixed_pool_cuts_errors():
    images, y = load_digits().images, load_digits().target
    labelled = np.concatenate([np.flatnonzero(y == k)[:3] for k in range(10)])
    pool, test = np.arange(101, len(y), 2), np.arange(100, len(y), 2)
    models = [
        SelfTaughtClassifier(kind="image").fit(images[labelled], y[labelled], p) for p in (None, images[pool])
    ]
    alone, taught = (1 - model.score(images[test], y[test]) for model in models)
    assert taught < 0.7 * alone


def test_a_rare_class_is_not_drowned():
    model, (X, y) = (
        SelfTaughtClassifier().fit(*clusters([150, 30, 3], spread=0.6)),
        clusters([200] * 3, 1, 0.6),
    )
    assert np.mean(model.predict(X[y == 2]) == 2) > 0.7
    assert balanced_accuracy_score(y, model.predict(X)) > 0.85


def test_several_labels_and_one_that_never_occurs():
    rng = np.random.default_rng(0)
    Y = (rng.random((400, 4)) < [0.5, 0.3, 0.2, 0]).astype(int)
    X = Y @ rng.normal(size=(4, 15)) + 0.5 * rng.normal(size=(400, 15))
    model = SelfTaughtClassifier().fit(X[:150], Y[:150], pool=X[150:200])
    assert f1_score(Y[200:], model.predict(X[200:]), average="micro") > 0.93
    assert not model.predict_proba(X)[:, 3].any()
    assert [p.labels for p in model.predictions(X[:20])] == [
        tuple(np.flatnonzero(r)) for r in model.predict(X[:20])
    ]


def test_many_labelled_samples_need_no_square_matrix():
    (X, y), (pool, _) = clusters([12_000, 6000, 2000], width=4), clusters([0, 0, 0, 300], 1, width=4)
    tracemalloc.start()
    model = SelfTaughtClassifier().fit(X, y, pool)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * len(X) ** 2
    assert model.score(*clusters([300] * 3, 2, width=4)) > 0.99
    assert model.evidence_.estimated_score.low > 0.98
    assert np.mean(model.score_samples(clusters([0, 0, 0, 99], 3, width=4)[0]) < 0) > 0.9


@pytest.mark.parametrize("hidden", [0, 60])
def test_reject_turns_away_other_classes_but_not_ours(hidden):
    model = SelfTaughtClassifier().fit(*clusters([12] * 3), pool=clusters([hidden] * 3 + [60] * 3, 1)[0])
    X, y = clusters([100] * 7, 2)
    refused = np.array([label is None for label in model.predict(X, reject=True)])
    assert refused[y < 3].mean() < 0.15
    assert refused[y >= 3].mean() > 0.85
    assert roc_auc_score(y < 3, model.score_samples(X)) > 0.98
    assert [p.status == "rejected" for p in model.predictions(X, reject=True)] == refused.tolist()


def test_suggestions_are_distinct_and_half_of_them_keep_to_our_classes():
    pool, truth = clusters([40] * 3 + [90] * 3, 1, 0.5)
    pool[5] *= -6
    model = SelfTaughtClassifier().fit(*clusters([4] * 3, spread=0.5), pool=pool)
    chosen = [suggestion.index for suggestion in model.suggest(pool, 12)]
    assert len(set(chosen)) == 12
    assert np.mean(truth[chosen] < 3) >= 0.5
    assert set(truth[chosen]) == set(range(6))
    again = SelfTaughtClassifier().fit(pool[:100], truth[:100]).suggest(pool[:103], 12)
    assert sorted(suggestion.index for suggestion in again) == [100, 101, 102]
    assert len(model.suggest(pool[:3], 12)) == 3
    assert 5 in model.pool_outliers(pool, 5)


def test_the_learning_curve_rises():
    X, y = clusters([40] * 3, spread=0.9)
    (fewest, first), *_, (most, last) = SelfTaughtClassifier().fit(X, y).learning_curve(X, y)
    assert (fewest, most) == (6, 96)
    assert last > first + 0.05


def test_a_pool_reaches_every_fold_whole():
    X, y = clusters([10] * 3)
    sizes = cross_val_score(
        SelfTaughtClassifier(), X, y, cv=2, params={"pool": Pool(X + 1)}, scoring=lambda m, X, y: m.n_pool_
    )
    assert sizes.tolist() == [30, 30]


def test_a_pool_of_copies_is_no_pool():
    X, y = clusters([5] * 3)
    with_copies, without = (SelfTaughtClassifier().fit(X, y, pool) for pool in (np.tile(X, (9, 1)), None))
    np.testing.assert_allclose(with_copies.predict_proba(X + 0.1), without.predict_proba(X + 0.1), atol=1e-6)


def test_unreadable_files(tmp_path):
    labelled, pool, test = write_task(tmp_path, "image")
    for folder in pool, test / "fast":
        (folder / "1.png").write_bytes(b"broken")
    model = SelfTaughtClassifier().fit(labelled, pool=pool)
    assert (list(model.skipped_), model.n_pool_) == (["1.png"], 9)
    assert [p.sample for p in model.predictions(test) if p.status.startswith("unreadable: ")] == [
        "fast/1.png"
    ]
    (test / "slow" / "8.png").write_bytes(b"")
    with pytest.raises(InputError, match=r"(?s)fast/1\.png.*slow/8\.png"):
        SelfTaughtClassifier().fit(test)


def test_learned_features_stand_in_for_the_pool(tmp_path):
    labelled, pool, test = write_task(tmp_path, "image")
    features = SelfTaughtFeatures().fit(pool)
    features.save(tmp_path / "f")
    model = SelfTaughtClassifier().fit(labelled, pool=tmp_path / "f")
    np.testing.assert_array_equal(
        model.front_end_.views[0].coder.atoms, features.front_end_.views[0].coder.atoms
    )
    assert model.score(*read(test)) == 1
    assert model.evidence_.pool_effect is not None
    with pytest.raises(InputError, match="their own vary"):
        SelfTaughtClassifier(vary="mirror").fit(labelled, pool=features)
    model.save(tmp_path / "m")
    with pytest.raises(InputError, match="is a classifier"):
        SelfTaughtClassifier().fit(labelled, pool=tmp_path / "m")


def test_interrupted_learning_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    from selftaught import DictionaryLearner

    _, pool, test = write_task(tmp_path, "image")
    expected, fit, calls = SelfTaughtFeatures().fit(pool).transform(test), DictionaryLearner.fit, []

    def fail_once(self, X):
        calls.append(self)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return fit(self, X)

    monkeypatch.setattr(DictionaryLearner, "fit", fail_once)
    with pytest.raises(KeyboardInterrupt):
        SelfTaughtFeatures().fit(pool, checkpoint=tmp_path / "kept")
    resumed = SelfTaughtFeatures().fit(pool, checkpoint=tmp_path / "kept")
    assert len(calls) == 3  # two dictionaries, of which the second twice
    np.testing.assert_array_equal(resumed.transform(test), expected)
    assert not (tmp_path / "kept").exists()


def test_no_seed_means_numpys_global_stream():
    seeds = []
    for _ in range(2):
        np.random.seed(3)  # noqa: NPY002
        seeds.append(Options.of(None).seed)
    assert seeds == [Options.of(3).seed] * 2
