import json
from dataclasses import dataclass, make_dataclass

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy import sparse

from selftaught.errors import InputError
from selftaught.store import FORMAT_VERSION, is_model_file, read_model, replacing, stored, write_model


@stored("test-box")
@dataclass
class Box:
    content: object


@pytest.fixture
def path(tmp_path):
    write_model(tmp_path / "m.taught", Box({"weights": np.arange(50.0), "name": "a"}))
    return tmp_path / "m.taught"


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6, dtype=np.float32).reshape(2, 3).T,
        np.zeros((0, 3)),
        np.array([True, False]),
        np.array(["007", "NA", "é\n"]),
        np.array(["a", 1, None], dtype=object),
        np.array(["2020-01-01"], dtype="datetime64[D]"),
    ],
)
def test_arrays_come_back_the_same(tmp_path, array):
    write_model(tmp_path / "m", Box(array))
    np.testing.assert_array_equal(read_model(tmp_path / "m").content, array, strict=True)


def test_big_endian_labels_can_be_read_back(tmp_path):
    write_model(tmp_path / "m", Box(np.arange(3, dtype=">i4")))
    assert read_model(tmp_path / "m").content.tolist() == [0, 1, 2]


def test_what_the_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot hold this model"):
        write_model(tmp_path / "m", Box("x" * 100_000_001))


def test_a_bounded_field_that_is_newer_than_the_file_takes_its_default(tmp_path):
    write_model(tmp_path / "m", stored("test-grown")(make_dataclass("Before", ["size"]))(3))
    stored("test-grown", rounds=9)(make_dataclass("After", ["size", ("rounds", int, 2)]))
    assert vars(read_model(tmp_path / "m")) == {"size": 3, "rounds": 2}


def test_containers_and_sparse_matrices_come_back_the_same(tmp_path):
    plain = {"class": (1, [2.5, None, float("inf")]), "array": Box("x")}
    write_model(tmp_path / "m", [plain, sparse.csr_array(np.eye(3))])
    found, matrix = read_model(tmp_path / "m")
    assert found == plain
    np.testing.assert_array_equal(matrix.toarray(), np.eye(3))


def test_an_unknown_object_is_refused_and_the_old_file_stays(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"model\.content.*pickle"):
        write_model(path, Box(print))
    assert path.read_bytes() == before


def test_an_interrupted_write_leaves_only_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_damage_anywhere_is_noticed_or_harmless(path):
    whole, refused = path.read_bytes(), 0
    for place in range(len(whole)):
        for damaged in whole[:place], whole[:place] + bytes([whole[place] ^ 5]) + whole[place + 1 :]:
            path.write_bytes(damaged)
            try:
                np.testing.assert_array_equal(read_model(path).content["weights"], np.arange(50.0))
            except InputError as error:
                refused += path.name in str(error)
    assert refused > 1.9 * len(whole)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    save_file({}, tmp_path / "m", {"selftaught": str(FORMAT_VERSION + 1)})
    with pytest.raises(InputError, match="upgrade selftaught"):
        read_model(tmp_path / "m")


def test_the_header_is_plain_json(path):
    with safe_open(path, "numpy") as file:
        assert json.loads(file.metadata()["header"])["class"] == "test-box"
    assert is_model_file(path)
    assert not is_model_file(path.parent)
    assert not is_model_file(__file__)


@pytest.mark.parametrize(("name", "cause"), [("nowhere/m", "does not exist"), (".", "is a folder")])
def test_an_unwritable_place_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_model(tmp_path / name, Box(1))
