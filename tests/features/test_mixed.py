from functools import partial

import numpy as np
import pandas as pd
import pytest

import selftaught
from selftaught import InputError, SelfTaughtClassifier, SelfTaughtFeatures, read
from selftaught.kinds.text.beside.choice import _PENALTY, _held_out_losses


def tickets(n, seed):
    """The class is the text's topic and the sign of `amount`; `noise` says nothing."""
    rng = np.random.default_rng(seed)
    topic, amount = rng.integers(0, 2, n), rng.normal(size=n)
    texts = [" ".join(f"{'ab'[own]}word{'xyzuvw'[k]}" for k in rng.integers(0, 6, 6)) for own in topic]
    frame = pd.DataFrame({"text": texts, "amount": amount, "noise": rng.choice(["p", "q", "r"], n)})
    return frame, topic, 2 * topic + (amount > 0)


def test_columns_that_help_are_used_and_then_needed(tmp_path):
    (frame, _, y), (test, _, truth) = tickets(60, 0), tickets(200, 1)
    SelfTaughtClassifier(n_jobs=1).fit(frame, y, pool=tickets(80, 2)[0]).save(tmp_path / "m")
    model = selftaught.load(tmp_path / "m")
    assert model.score(test, truth) > 0.85
    assert np.array_equal(model.predict(read(test)[0][:5]), model.predict(test)[:5])
    for bare in test[["text"]], test.text.tolist():
        with pytest.raises(InputError, match="'amount'"):
            model.predict(bare)


def test_five_labels_per_class_are_enough_where_a_column_is_decisive():
    frame, y = tickets(10, 0)[0], np.arange(10) % 2
    assert (
        SelfTaughtClassifier(n_jobs=1).fit(frame.assign(amount=frame.amount + 6 * y), y).schema_.takes_beside
    )


def test_columns_that_do_not_help_leave_the_model_of_the_texts_alone():
    frame, topic, _ = tickets(40, 0)
    texts = frame.text.tolist()
    found, alone = (SelfTaughtClassifier(n_jobs=1).fit(X, topic) for X in (frame, texts))
    np.testing.assert_array_equal(found.decision_function(texts), alone.decision_function(texts))


def test_columns_that_the_pool_lacks_are_not_used():
    frame, _, y = tickets(40, 0)
    texts = tickets(40, 1)[0].text.tolist()
    for pool in texts, SelfTaughtFeatures(n_jobs=1).fit(frame):
        assert len(SelfTaughtClassifier(n_jobs=1).fit(frame, y, pool=pool).predict(texts)) == 40


def test_the_held_out_losses_are_those_of_refitting():
    from sklearn.dummy import DummyRegressor
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

    X, groups = np.random.default_rng(0).normal(size=(24, 3)), np.arange(24) % 5
    centred = (targets := np.c_[X[:, 0] > 0, X[:, 0] <= 0]) - targets.mean(axis=0)
    held_out = partial(cross_val_predict, X=X, y=centred, groups=groups, cv=LeaveOneGroupOut())
    scores = held_out(Ridge(_PENALTY)) - held_out(DummyRegressor())
    errors = centred - scores * np.linalg.lstsq(scores.reshape(-1, 1), centred.ravel())[0]
    np.testing.assert_allclose(
        _held_out_losses(X @ X.T, targets, groups), np.bincount(groups, (errors**2).sum(1)), rtol=1e-5
    )
