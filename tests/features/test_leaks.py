"""Attacks on a saved file, each of which gave training data back from the models of release 0.2.0."""

import json
import string
import zlib
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from front_end_checks import learned
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy import sparse

from selftaught import SelfTaughtClassifier, SelfTaughtFeatures, load
from selftaught.reading import as_samples

CARD, PASSWORD, NAME = "4929718350264417", "zqvuyxtwrs", "\u6b27\u9633\u5a1c"


@pytest.fixture(params=["classifier", "with a pool", "features"])
def saved(request, tmp_path):
    """Fits on the first `n` samples, with the others as a pool if asked for, and gives the file."""

    def save(X, n, kind):
        if request.param == "features":
            model = SelfTaughtFeatures(kind=kind).fit(X)
        else:
            pool = X[n:] if request.param == "with a pool" else None
            model = SelfTaughtClassifier(kind=kind).fit(X[:n], np.arange(n) % 2, pool)
        model.save(tmp_path / "model")
        return tmp_path / "model"

    return save


def header_of(path):
    with safe_open(path, "numpy") as file:
        return json.dumps(json.loads(file.metadata()["header"]), ensure_ascii=False)


def listed_columns(path):
    """Every column number in the file, of the front end and of the head."""
    arrays = [array for name, array in load_file(path).items() if name.endswith("columns")]
    return set(np.concatenate(arrays).tolist())


def chained(start, alphabet, length, seen):
    """The strings that continue `start` such that `seen` accepts every run of four characters."""
    found = [start]
    for _ in range(length):
        found = [text + letter for text in found for letter in alphabet if seen(text[-3:] + letter)][:1000]
    return [text[len(start) :] for text in found]


def test_a_string_of_one_text_cannot_be_rebuilt(saved):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 6)) for _ in range(300)]
    texts = [" ".join(rng.choice(words, 40)) for _ in range(60)]
    secrets = f" card {CARD} password {PASSWORD} {NAME} "
    texts[0] = texts[30] = (secrets + " ".join(rng.choice(words, 600))) * 3  # a copy is not a second text
    path = saved(texts, 20, "text")
    listed = listed_columns(path)

    def seen(run):
        column = reduce(lambda code, c: (code + ord(c)) * 0x9E3779B97F4A7C15 % 2**64, run, 0) >> 44
        return column in listed or column | 1 << 19 in listed

    assert chained(f" {words[0][:3]}", string.ascii_lowercase, 3, seen).count(words[0][3:]) == 1
    assert CARD not in chained("card ", string.digits, len(CARD), seen)
    assert PASSWORD not in chained("password ", string.ascii_lowercase, len(PASSWORD), seen)
    for term, shift in (PASSWORD[:5], 0), (NAME[:2], 1 << 19), (NAME[1:], 1 << 19):
        code = zlib.crc32(term.encode())
        assert not {code % 2**20, 2**14 + code % (2**19 - 2**14) + shift} & listed
    assert not any(secret in header_of(path) for secret in (CARD, PASSWORD, NAME[:2]))


def test_a_word_of_one_labelled_text_cannot_be_chained_from_runs_that_the_pool_knows():
    pool = [f"{word} {i}" for word in ("hendrix", "frederick", "jackson", "ricks") for i in "ab"]
    texts = as_samples(["mr hendrickson called", "the bank called"], kind="text")
    runs = learned("text", pool).terms.count(["hendrickson"])[1].indices
    assert np.isin(runs, learned("text", pool).spelling.columns).mean() > 0.8
    for front_end in learned("text", texts, pool), learned("text", pool).for_labelled(texts):
        assert not np.isin(runs, front_end.spelling.columns).any()


def test_a_text_model_is_the_same_whatever_the_digits_and_the_order_of_rare_words(tmp_path):
    def weights(first):
        texts = [first, "the bank was shut", "the match was won", "my bank card is lost"]
        model = SelfTaughtClassifier(kind="text").fit(texts, [0, 1, 0, 1])
        return model.decision_function(["ann", "paid", "bob", "card 4929", "1234", "ann paid bob"])

    np.testing.assert_allclose(
        weights("card 49297183: ann paid bob"), weights("card 12345678: bob paid ann"), atol=0.01
    )


def test_no_row_and_no_cell_of_a_table_comes_back(saved):
    rng = np.random.default_rng(0)
    rows = np.c_[rng.lognormal(10.8, 0.5, 200), rng.normal(5000, 900, 200), rng.uniform(0, 1e4, 200)].round(2)
    frame = pd.DataFrame(rows, columns=list("abc")).assign(
        ward=["leprosy", *rng.choice(["north", "south"], 199)]
    )
    path = saved(frame, 41, "table")
    front_end = load(path).front_end_
    (within, beyond), numbers = front_end.columns.ranges, front_end.columns.numbers
    for j, cells in enumerate(rows.T):
        own = np.flatnonzero(within.columns == j)
        landmarks = within.starts[own[0]] + (front_end.landmarks.points[:, own] / within.slopes[own]).sum(1)
        scaled = np.r_[landmarks, within.starts[own], beyond.starts[beyond.columns == j], 0].astype(float)
        found = 2 * np.sinh(scaled / 2) * numbers.spread[j] + numbers.centre[j]
        assert cells.min() - 2 * cells.std() < found.min() < found.max() < cells.max() + 2 * cells.std()
        assert np.abs(found[:, None] - cells).min() > 0.02
    assert "north" in header_of(path)
    assert "leprosy" not in header_of(path)


def test_no_row_of_categories_comes_back(saved):
    rows = np.random.default_rng(0).choice(list("acgt"), (60, 40))
    front_end = load(saved(pd.DataFrame(rows).add_prefix("base"), 30, "table")).front_end_
    points = front_end.landmarks.points
    real = front_end.columns.categories(rows.astype(object))
    assert np.abs(real[:, None] - points).max(axis=2).min() > 0.5


def test_no_cell_of_a_sparse_table_comes_back(saved):
    def kept(scale):
        rows = sparse.random_array((40, 5000), density=0.004, rng=0).tocsr()
        alone = np.bincount(rows.indices)[rows.indices] == 1
        rows.data[alone] *= scale
        path = saved(rows, 20, "table")
        arrays = {name: array for name, array in load_file(path).items() if "known" not in name}
        return arrays, set(rows.indices[alone].tolist())

    (arrays, alone), (others, _) = kept(1), kept(7)
    for name, array in arrays.items():
        np.testing.assert_allclose(array, others[name], atol=1e-4, err_msg=name)
    listed = {
        column for name, array in arrays.items() if name.endswith("columns") for column in array.tolist()
    }
    assert len(listed & alone) < len(alone) / 2


def test_no_level_of_a_recording_comes_back(saved):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24, 2, 40)) + rng.normal(100, 20, (24, 2, 1))
    front_end = load(saved(X, 12, "signal")).front_end_
    found = front_end.scalers["level"].points * front_end.units.spread + front_end.units.centre
    assert np.abs(found[:, None] - X.mean(axis=2)).max(axis=2).min() > 0.01
