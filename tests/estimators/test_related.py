"""Samples that are not independent. In most tests the labels are noise, so the true score is 0.5."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from scipy.signal import lfilter

from selftaught import SelfTaughtClassifier
from selftaught.jobs.verdict import evidence_lines
from selftaught.targets.related import find_related


def drift(rng, *shape, memory=0.9):
    return lfilter([1], [1, -memory], rng.normal(size=shape), axis=0)


def related(X, y, pool=None, kind=None):
    return find_related(SelfTaughtClassifier(kind=kind).prepare(X, y, pool))


def overlapping(kind, rng):
    """Six half-overlapping pieces of one new source, each at its own gain unless it is a picture."""
    if kind == "image":
        source = ndimage.gaussian_filter(rng.normal(size=(48, 170)), 0.8)
        return [(128 + 100 * source).clip(0, 255).astype(np.uint8)[:, i * 24 : i * 24 + 48] for i in range(6)]
    if kind == "text":
        words = ["".join(letters) for letters in rng.choice(list("abcdefghij"), (140, 6))]
        return [
            " ".join(words[i * 20 : i * 20 + 40]) + ". Sent from my phone, so please excuse any typos"
            for i in range(6)
        ]
    length = 4000 if kind == "audio" else 256
    source = drift(rng, 4 * length)
    pieces = [source[i * length // 2 :][:length] * rng.uniform(0.01, 0.05) for i in range(6)]
    return [
        (piece, 8000) if kind == "audio" else piece if kind == "table" else piece[None] for piece in pieces
    ]


@pytest.mark.parametrize("kind", ["signal", "audio", "image", "text", "table"])
def test_overlapping_pieces_are_grouped_by_their_source_in_any_order(kind):
    rng = np.random.default_rng(0)
    pieces, order = [piece for _ in range(4) for piece in overlapping(kind, rng)], rng.permutation(24)
    groups = related([pieces[i] for i in order], order // 6 % 2, kind=kind).groups
    np.testing.assert_array_equal(groups[:, None] == groups, (order // 6)[:, None] == order // 6)


def test_one_recording_per_class_gives_no_estimate_and_says_why():
    rng = np.random.default_rng(0)
    X = [piece for _ in range(2) for piece in overlapping("signal", rng)]
    model = SelfTaughtClassifier().fit(X, np.arange(12) // 6)
    assert model.evidence_.estimated_score is None
    assert "no independent test" in evidence_lines(model.model_)[0]
    new = [piece for _ in range(10) for piece in overlapping("signal", rng)]
    assert np.mean([answer.confidence for answer in model.predictions(new)]) < 0.7


def test_a_pool_joins_the_labelled_pieces_of_its_recordings_and_sits_out_the_folds():
    rng = np.random.default_rng(0)
    sources = [overlapping("signal", rng) for _ in range(8)]
    labelled = [piece for source in sources[:6] for piece in source[::2]]
    found = related(labelled, np.arange(18) // 3 % 2, [piece for source in sources for piece in source[1::2]])
    np.testing.assert_array_equal(found.groups, np.arange(18) // 3)
    np.testing.assert_array_equal(found.in_pool, np.arange(24) < 18)


@pytest.mark.parametrize(
    ("width", "repeats", "noise"), [(20, 5, 1e-3), (3, 4, 1e-3), (30, 12, 0.2), (8, 3, 0)]
)
def test_repeated_measurements_are_grouped_in_any_order(width, repeats, noise):
    rng = np.random.default_rng(0)
    objects = rng.permutation(np.arange(20).repeat(repeats))
    X = rng.normal(size=(20, width))[objects] + noise * rng.normal(size=(len(objects), width))
    groups = related(X, objects % 2).groups
    assert (groups[:, None] == groups)[objects[:, None] == objects].all()
    assert len(set(groups)) >= 19


def test_answers_that_were_given_again_with_a_few_changes_are_grouped():
    rng = np.random.default_rng(0)
    people = rng.permutation(np.arange(20).repeat(4))
    answers = pd.DataFrame(rng.choice(list("abcd"), (20, 25))[people]).add_prefix("q")
    groups = related(answers.mask(rng.random(answers.shape) < 0.05, "a"), people % 2).groups
    assert not (groups[:, None] == groups)[people[:, None] != people].any()
    assert (groups[:, None] == groups)[people[:, None] == people].mean() > 0.85


@pytest.mark.parametrize("kind", ["table", "image"])
def test_frames_in_order_do_not_inflate_the_estimate(kind):
    rng = np.random.default_rng(0)
    X = np.vstack([drift(rng, 40, 144, memory=0.85)[-10:] for _ in range(12)])
    X, y = X.reshape(-1, 12, 12) if kind == "image" else X, np.arange(120) // 60
    order = rng.permutation(120)
    model, shuffled = (SelfTaughtClassifier(kind=kind).fit(X[rows], y[rows]) for rows in (np.s_[:], order))
    assert model.evidence_.estimated_score.low < 0.5 < shuffled.evidence_.estimated_score.low
    assert any("held out together" in line for line in evidence_lines(model.model_))


def test_a_pool_of_frames_links_the_labelled_frames_of_each_video():
    rng = np.random.default_rng(0)
    videos = np.array([drift(rng, 100, 12, 12, memory=0.95)[-30:] for _ in range(4)])
    own = np.arange(30) % 10 == 5
    found = related(
        videos[:, own].reshape(-1, 12, 12), np.arange(12) // 6, videos[:, ~own].reshape(-1, 12, 12), "image"
    )
    assert (found.groups.reshape(4, 3) == found.groups[::3, None]).all()
    assert found.in_pool.mean() > 0.9


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["one column", "plane", "sorted", "two modes", "mixed", "yes or no", "ages"])
def test_independent_rows_are_not_called_related(form, seed):
    rng = np.random.default_rng(seed)
    y, X = np.arange(120) % 2, pd.DataFrame(rng.normal(size=(120, 6))).add_prefix("x")
    X = {
        "one column": X[["x0"]],
        "plane": X[["x0", "x1"]],
        "sorted": X.assign(x0=np.sort(X.x0), x1=np.sort(X.x0) + 0.3 * X.x1),
        "two modes": 0.1 * X.iloc[:, 2:] + np.sign(X[["x0"]].to_numpy()),
        "mixed": X[["x0"]].assign(**{name: rng.choice(list("abc"), 120) for name in "pq"}),
        "yes or no": (X > 0).iloc[:, :3].map({True: "y", False: "n"}.get),
        "ages": X[["x0"]].mul(25).round().assign(kind=rng.choice(list("abc"), 120)),
    }[form]
    assert related(X, y).n_found <= 3


def test_equal_rows_of_a_coarse_table_vouch_for_one_another():
    X = pd.DataFrame(np.random.default_rng(0).choice(["y", "n"], (150, 4)), columns=list("abcd"))
    assert SelfTaughtClassifier().fit(X, (X.a == X.b).to_numpy()).evidence_.estimated_score.low > 0.9


def test_streamed_samples_may_be_related_too(monkeypatch):
    monkeypatch.setattr("selftaught.targets.task.MOST_IN_MEMORY", 300)
    rng = np.random.default_rng(0)
    objects = rng.permutation(np.arange(150).repeat(6))
    X = rng.normal(size=(150, 30))[objects] + 0.01 * rng.normal(size=(900, 30))
    assert SelfTaughtClassifier().fit(X, objects % 2).evidence_.estimated_score.low < 0.55


def test_rows_that_match_in_their_only_measured_column_are_not_copies():
    rng = np.random.default_rng(0)
    weights = rng.choice(rng.lognormal(12, 0.6, 60), 300) + rng.normal(size=300)
    X = np.column_stack([weights, rng.integers(5, size=(300, 8))])
    found = related(X[:200], rng.random(200) < 0.2, pool=X[200:])
    assert found.n_found + found.in_pool.sum() == 0
