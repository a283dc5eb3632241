import numpy as np
import pytest
from sklearn.metrics import f1_score

from selftaught.learning.thresholds import adaptive_boundary, f1_thresholds, shrunk_f1_thresholds


def risk(scores, members, cut):
    return np.mean(scores[members] <= cut) + np.mean(scores[~members] > cut)


@pytest.mark.parametrize("seed", range(5))
def test_cuts_equal_a_search_over_every_cut(seed):
    rng = np.random.default_rng(seed)
    members = rng.random(40) < 0.3
    scores = np.round(members + rng.standard_normal(40), 1)  # with ties
    cuts = np.r_[-np.inf, scores]
    (boundary,) = adaptive_boundary(scores[:, None], members[:, None])
    assert risk(scores, members, boundary) == pytest.approx(min(risk(scores, members, cut) for cut in cuts))
    (best,) = f1_thresholds(scores[:, None], members[:, None])
    assert f1_score(members, scores > best) == max(f1_score(members, scores > cut) for cut in cuts)
    more = np.r_[scores, scores[~members]][:, None], np.r_[members, members[~members]][:, None]
    assert adaptive_boundary(*more) == boundary


def test_the_widest_gap_wins_a_tie():
    assert adaptive_boundary(np.array([[0.0], [1], [2], [8]]), np.array([[0], [1], [0], [1]], bool)) == 5


def test_a_class_with_no_members_or_no_others_is_cut_past_the_end():
    high, low = adaptive_boundary(np.array([[0.0, 0], [1, 1]]), np.array([[0, 1], [0, 1]], bool))
    assert high > 1 and low < 0


def test_a_label_seen_once_takes_the_common_cut():
    indicator = np.column_stack([np.arange(20) < 10, np.arange(20) == 0])
    scores = np.column_stack([indicator[:, 0], np.linspace(0, 0.01, 20)])
    assert (shrunk_f1_thresholds(scores, indicator) > 0.4).all()
