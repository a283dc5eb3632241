"""The rule by which a model does without its pool."""

import numpy as np
import pytest
from scipy import sparse

from selftaught.heads.set_aside import lopsidedness, pool_hurts

TRUTH = np.eye(2, dtype=bool)[np.arange(20) % 2]


def with_mistakes(count):
    return np.vstack([~TRUTH[:count], TRUTH[count:]]).astype(float)


@pytest.mark.parametrize(
    ("mistakes", "lopsided", "hurts"),
    [(0, 1, False), (2, 1, True), (2, 0.5, True), (2, 0.2, False), (2, 0, False), (8, 0, True)],
)
def test_a_more_lopsided_pool_needs_less_evidence_against_it(mistakes, lopsided, hurts):
    assert pool_hurts(with_mistakes(mistakes), with_mistakes(0), TRUTH, lopsided) == hurts


def test_a_pool_that_helps_or_only_rescales_the_scores_stays():
    assert not pool_hurts(with_mistakes(0), with_mistakes(4), TRUTH, 1)
    assert not pool_hurts(0.3 * with_mistakes(4), with_mistakes(4), TRUTH, 1)


def test_samples_may_have_several_labels_or_none():
    rng = np.random.default_rng(0)
    truth = rng.random((60, 3)) < 0.5
    good, noise = truth + 0.1 * rng.normal(size=truth.shape), rng.random(truth.shape)
    assert pool_hurts(noise, good, truth, 0)
    assert not pool_hurts(good, noise, truth, 0)


def test_a_pool_that_lacks_the_words_of_one_class_is_more_lopsided():
    words = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0], [0, 0, 0, 1]], float)
    blocks, labelled, shares = [words, sparse.csr_array(words)], np.arange(2), np.array([0.6, 0.4])
    assert lopsidedness(shares, blocks, labelled, np.array([2, 3]), TRUTH[:2]) == pytest.approx(0.6)
    assert lopsidedness(shares, blocks, labelled, np.array([2]), TRUTH[:2]) == pytest.approx(1.1)
    assert lopsidedness(None, blocks, labelled, np.array([2]), TRUTH[:2]) == 0
