import pickle

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.model_selection import train_test_split

from selftaught.data import Pool, Schema, sources
from selftaught.errors import InputError
from selftaught.reading import as_samples, read, read_labelled

X = np.arange(30, dtype=np.float32).reshape(10, 3)


@pytest.mark.parametrize(
    ("data", "kind", "length"),
    [
        (X, "table", 10),
        (X.tolist(), "table", 10),
        (X.astype(object), "table", 10),
        (sparse.coo_matrix(X), "table", 10),
        (pd.DataFrame(X), "table", 10),
        ([[0.5, "red"], [1.5, "blue"]], "table", 2),
        (X.reshape(2, 3, 5), "signal", 2),
        ([np.ones(5), np.ones(9)], "signal", 2),
        (X.reshape(2, 3, 5).astype(np.uint8), "image", 2),
        (np.zeros((2, 3, 8, 8)), "image", 2),
        ([Image.new("P", (3, 3)), Image.new("RGBA", (4, 4))], "image", 2),
        (["see notes.txt", "a text"], "text", 2),
        (pd.Series(["a", None], index=[5, 2]), "text", 2),
        (np.array(["a", "b"]), "text", 2),
        (Pool(("a", "b")), "text", 2),
    ],
)
def test_the_kind_of_data_in_memory(data, kind, length):
    samples = as_samples(data)
    values, problems = samples.decode()
    assert (samples.kind, len(samples), len(values), problems) == (kind, length, length, {})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (X[:, 0], "Reshape your data"),
        (X[:0], "0 sample"),
        (X[:, :0], "0 feature"),
        (X * 1j, "Complex data not supported"),
        (X + np.inf, "infinity"),
        (X[:, :2], "X has 2 features, but selftaught is expecting 3"),
        (["a", "b"], "holds text, but the model takes table rows"),
        (X[None], "holds signals, but the model takes table rows"),
    ],
)
def test_unusable_arrays(data, message):
    with pytest.raises(InputError, match=message):
        as_samples(data, like=Schema("table", 3))


def test_texts_that_look_like_file_names_stay_texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("inside")
    (tmp_path / "help").mkdir()
    for texts in (["help"], ["absent.txt"], ["a.txt", "hello"], ["."], ["x" * 500 + ".txt"]):
        assert as_samples(texts, kind="text").decode()[0] == texts
    assert as_samples(["a.txt"], kind="text").decode()[0] == ["inside"]
    with pytest.raises(InputError, match="no such file"):
        as_samples(["mistyped.jsonl"], kind="text")


@pytest.mark.parametrize("key", [slice(2, 9, 3), slice(None, None, -1), [7, -1, 7], X[:, 0] > 12, []])
def test_subsets_behave_like_an_arrays(key):
    for samples, rows in (
        (as_samples(X), X),
        (as_samples(X[::-1])[::-1], X),
        (as_samples(X)[np.arange(10)], X),
    ):
        numbers = samples[key].decode()[0].numbers
        assert numbers.dtype == np.float32
        np.testing.assert_array_equal(numbers, rows[key])
    assert list(as_samples(X)[key].names) == [str(row) for row in np.arange(10)[key]]


def test_a_mask_of_another_length_is_refused():
    with pytest.raises(IndexError, match="9 values does not fit 10"):
        as_samples(X)[np.ones(9, bool)]


def test_masked_values_are_missing():
    assert np.isnan(as_samples(np.ma.masked_less(X, 4)).decode()[0].numbers).sum() == 4


def test_scikit_learn_can_split_them():
    train, _, rows, _ = train_test_split(as_samples(X), X, random_state=0)
    np.testing.assert_array_equal(train.decode()[0].numbers, rows)


def test_a_pickled_subset_carries_only_its_own_rows(tmp_path):
    many = np.random.default_rng(0).normal(size=(5000, 3))
    np.save(tmp_path / "a.npy", many)
    pd.DataFrame(many).to_parquet(tmp_path / "a.parquet")
    for source in (many, tmp_path / "a.npy", tmp_path / "a.parquet"):
        packed = pickle.dumps(as_samples(source)[[4000, 17]])
        assert len(packed) < 2000
        assert list(pickle.loads(packed).names) == ["4000", "17"]
        np.testing.assert_array_equal(pickle.loads(packed).decode()[0].numbers, many[[4000, 17]])


def test_several_pools_are_one(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_MAPPED_BYTES", 30)
    np.save(tmp_path / "a.npy", X)
    sparse.save_npz(tmp_path / "b.npz", sparse.csr_array(-X))
    samples = as_samples([tmp_path / "a.npy", str(tmp_path / "b.npz"), X * 2], kind="table")
    rows = np.random.default_rng(0).permutation(30)
    np.testing.assert_array_equal(
        samples[rows].decode()[0].numbers.toarray(), np.vstack([X, -X, 2 * X])[rows]
    )
    assert samples.names[12] == f"{tmp_path}/b.npz:2"
    assert samples.locate(12) == (tmp_path / "b.npz", 2)


def test_npz_labels_groups_and_channels(tmp_path):
    signals = X.reshape(2, 3, 5)
    np.savez(tmp_path / "a.npz", X=signals, y=[7, 3], groups=["p", "q"], channels=list("xyz"))
    np.savez(tmp_path / "b.npz", X=signals[:, ::-1], y=np.array([b"3", b"a"]), channels=list("zyx"))
    assert read(tmp_path / "a.npz")[1].tolist() == [7, 3]
    samples, y = read_labelled([tmp_path / "a.npz", tmp_path / "b.npz"])
    assert (y.tolist(), len(set(samples.groups))) == (["7", "3", "3", "a"], 4)
    np.testing.assert_array_equal(samples.decode()[0], [*signals, *signals])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": X, "b": X}, "no array named X, only 'a', 'b'"),
        ({"X": X, "y": [1, 2]}, "where 10 values are needed"),
        ({"X": X, "y": X}, "must hold 0 or 1"),
        ({"X": X, "y": np.full(10, None)}, "could run code"),
    ],
)
def test_unusable_npz_files(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=f"a.npz: .*{message}"):
        read(tmp_path / "a.npz")
