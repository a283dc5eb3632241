import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from selftaught import InputError
from selftaught.learning.labels import encode_labels
from selftaught.store import read_model, write_model


@pytest.mark.parametrize(
    "y",
    [
        ["007", "NA", "007"],
        [3, -1, 3],
        [True, False, True],
        [2.0, 1.0, 2.0],
        np.array(["2020-01-01", "2021-01-01", "2020-01-01"], dtype="datetime64[D]"),
        pd.Series(["b", "a", "b"], dtype="category"),
        np.array([[1, 0], [1, 1], [0, 0]], dtype=np.uint8),
        np.array([[1], [0], [1]]),
    ],
)
def test_labels_come_back_as_given_even_from_a_file(y, tmp_path):
    coding, indicator = encode_labels(y, 3)
    write_model(tmp_path / "coding", coding)
    back = read_model(tmp_path / "coding").decode(indicator - 0.5)
    np.testing.assert_array_equal(back, np.asarray(y), strict=True)


def test_labels_that_never_vary_are_constant_and_named(caplog):
    y = sparse.csr_array([[1, 0, 1], [0, 0, 1]])
    coding, _ = encode_labels(y, 2, names=["cat", "dog", "sky"])
    assert coding.decode(np.array([[9.0, 9.0, -9.0]])).tolist() == [[1, 0, 1]]
    assert "never predicted: dog" in caplog.text and "always predicted: sky" in caplog.text


def test_a_column_of_classes_is_a_vector():
    with pytest.warns(DataConversionWarning):
        assert not encode_labels([[0], [1], [2]], 3)[0].multilabel


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (None, "target y is None"),
        (["a", None, "b"], "row 1"),
        (["a", "b", float("nan")], "row 2"),
        (pd.Series(["a", pd.NA, "b"], dtype="string"), "row 1"),
        ([0.5, 1, 2], "continuous"),
        (["a", "a", "a"], "one class"),
        ([0, 1], "X has 3 and y has 2"),
        ([[0, 2], [1, 0], [1, 1]], "only 0 and 1"),
        ([["a"], ["a", "b"], []], "0/1 matrix"),
        (np.array(["a", 1, 2], dtype=object), "mixes types"),
    ],
)
def test_bad_labels_name_their_cause(y, cause):
    with pytest.raises(InputError, match=cause):
        encode_labels(y, 3)
