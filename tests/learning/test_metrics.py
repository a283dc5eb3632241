import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics

from selftaught import InputError
from selftaught.learning.metrics import score_labels


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("multilabel", [False, True])
def test_scores_equal_scikit_learns(seed, multilabel):
    rng = np.random.default_rng(seed)
    true, predicted = rng.random((2, 60, 4)) < 0.3 if multilabel else rng.choice(list("abcd"), (2, 60))
    expected = {"accuracy": metrics.accuracy_score(true, predicted)}
    if not multilabel:
        expected["balanced_accuracy"] = metrics.balanced_accuracy_score(true, predicted)
    for average in "macro", "micro":
        expected[f"{average}_precision"] = metrics.precision_score(true, predicted, average=average)
        expected[f"{average}_f1"] = metrics.f1_score(true, predicted, average=average)
    assert score_labels(true, predicted) == pytest.approx(expected)


def test_a_label_that_nobody_has_or_predicts_does_not_lower_the_macro_scores():
    true = np.array([[1, 0, 0], [0, 1, 0]])
    assert set(score_labels(sparse.csr_array(true), true).values()) == {1.0}


def test_no_prediction_is_a_miss_but_not_a_false_alarm():
    scores = score_labels(["a", "b"], ["a", None])
    assert (scores["accuracy"], scores["micro_precision"], scores["macro_f1"]) == (0.5, 1.0, 0.5)


def test_unequal_lengths_are_refused():
    with pytest.raises(InputError, match="shape"):
        score_labels([1, 2], [1])
