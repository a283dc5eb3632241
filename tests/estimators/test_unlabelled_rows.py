"""scikit-learn marks a sample without a label by -1. Other people have a class of that name."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from selftaught import SelfTaughtClassifier
from selftaught.data.unlabelled import set_aside
from selftaught.methods.coded import STL
from selftaught.reading import as_samples


def clusters(sizes):
    which = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(0).normal(size=(len(which), 3)) + 6 * which[:, None], which


X, WHICH = clusters([40, 40])
KNOWN = np.arange(80) % 8 == 0


@pytest.mark.parametrize(
    "y",
    [
        np.where(KNOWN, WHICH, -1),
        np.where(KNOWN, WHICH + 1.0, -1).tolist(),
        pd.Series(np.where(KNOWN, np.array(["cat", "dog"], object)[WHICH], -1), index=range(80, 0, -1)),
        np.ma.array(WHICH, mask=~KNOWN),
    ],
)
def test_such_rows_are_the_pool(y):
    labels = np.asarray(y)[KNOWN]
    for make, method in (
        (SelfTaughtClassifier, "predict_proba"),
        (lambda: STL(random_state=0), "decision_function"),
    ):
        found, expected = make().fit(X, y), make().fit(X[KNOWN], labels, pool=X[~KNOWN])
        np.testing.assert_array_equal(found.classes_, np.unique(labels))
        np.testing.assert_allclose(getattr(found, method)(X), getattr(expected, method)(X), atol=1e-6)


def test_they_join_a_given_pool_and_leave_their_groups(caplog):
    y, pool = np.where(KNOWN, WHICH, -1), X[:7] + 0.5
    model = SelfTaughtClassifier().fit(X, y, pool=pool, groups=np.arange(80))
    assert (model.n_labelled_, model.n_pool_) == (10, 77)
    assert "70 of 80 samples have the label -1" in caplog.text
    found = STL(random_state=0).fit(sparse.coo_matrix(X), y, pool=pool)
    expected = STL(random_state=0).fit(X[KNOWN], y[KNOWN], pool=np.vstack([pool, X[~KNOWN]]))
    np.testing.assert_allclose(found.decision_function(X), expected.decision_function(X), atol=1e-6)


def test_a_preprocessor_takes_them_too():
    texts = [("goal team", "bank share")[own] for own in WHICH]
    model = STL(preprocessor=CountVectorizer(), random_state=0).fit(texts, np.where(KNOWN, WHICH, -1))
    assert model.predict(["team goal", "share bank"]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("labels", "sizes"),
    [([-1, 1], [70, 10]), ([-1, 0, 1], [20, 20, 20]), ([-1, 0, 1], [70, 5, 5]), ([-2, -1, 0, 1, 2], [9] * 5)],
)
def test_minus_one_on_a_scale_stays_a_class(labels, sizes, caplog):
    rows, which = clusters(sizes)
    y = np.array(labels)[which]
    samples, kept, _ = set_aside(as_samples(rows), y)
    assert (len(samples), kept.tolist(), samples.unlabelled) == (len(y), y.tolist(), None)
    assert ("taken for a class" in caplog.text) == (len(labels) == 3)


def test_the_papers_estimators_refuse_masked_values():
    with pytest.raises(ValueError, match="NaN"):
        STL().fit(np.ma.masked_less(X, -1), WHICH)
