import numpy as np
import pytest
from scipy import sparse
from scipy.io import arff

from selftaught.errors import InputError
from selftaught.reading import as_samples, read

HEADER = """% a comment
@RELATION 'toy: -C 2'
@attribute a {0,1}
@attribute\t'it\\'s b'\t{ 0, 1 }
@attribute 'the place' {'New York', "a,b" , Rome }
@attribute size NUMERIC % metres
@DATA
"""


def written(tmp_path, text):
    (tmp_path / "t.arff").write_text(text)
    return tmp_path / "t.arff"


@pytest.mark.parametrize(
    ("rows", "is_sparse"),
    [
        ("1,0,'New York',0\n0, 1, 'a,b' ,?\n% note\n0,0,'Rome',2.5,{3}\n", False),
        ("1\t0\t'New York'\t'0'\n0 1 'a,b' ? % note\n0,0 Rome \"2.5\" {3}\n", False),
        ("{0\t1}\n{1 1 2 'a,b' 3 ?}\n{2 Rome\t3 '2.5'} {3}\n", True),
        ("{0 1}\n{1 1, 2 'a,b', 3 ?}\n{ 2 Rome,3 2.5 }, {3}\n", True),
    ],
)
def test_dense_and_sparse_rows_with_quoted_categories(tmp_path, rows, is_sparse):
    samples, y = read(written(tmp_path, HEADER + rows))
    table, _ = samples.decode()
    assert (samples.label_names, y.tolist()) == (("a", "it's b"), [[1, 0], [0, 1], [0, 0]])
    assert sparse.issparse(table.numbers) == is_sparse
    np.testing.assert_array_equal(sparse.csr_array(table.numbers).toarray(), [[0], [np.nan], [2.5]])
    assert table.categories.ravel().tolist() == ["New York", "a,b", "Rome"]


def test_the_last_nominal_attribute_is_the_class_and_an_id_is_left_out(tmp_path):
    text = "@relation r\n@attribute id integer\n@attribute x real\n@attribute kind {007,NA}\n@data\n"
    samples, y = read(written(tmp_path, text + "1,0.5,007\n2,0.7,?\n3,0.9,NA\n"))
    assert (samples.schema.columns, y.tolist()) == (("x",), ["007", "NA"])
    assert len(as_samples(tmp_path / "t.arff", like=samples.schema)) == 3


@pytest.mark.parametrize(
    "name", ["SMO -C 1.0", "'run: SMO -C 1.0'", "'run: J48 -C 1 -M 2'", "iris-weka.filters.X-C 1"]
)
def test_another_programs_option_is_not_mekas(tmp_path, name):
    text = f"@relation {name}\n@attribute x real\n@attribute kind {{a b}}\n@data\n0.5,a\n1,b\n"
    assert read(written(tmp_path, text))[1].tolist() == ["a", "b"]


SIGNALS = np.random.default_rng(0).integers(0, 99, (3, 2, 9)).astype(float)


def relational(tmp_path, inner, bags):
    header = "".join(f" @attribute {name} numeric\n" for name in inner)
    header = f"@relation r\n@attribute id string\n@attribute bag relational\n{header}@end bag\n"
    cells = ["\\n".join(",".join(map(str, line)) for line in bag) for bag in bags]
    rows = "".join(f"s{i},'{cell}',{'ab'[i % 2]}\n" for i, cell in enumerate(cells))
    return written(tmp_path, f"{header}@attribute target {{a,b}}\n@data\n{rows}")


def test_relational_attributes_are_signals_either_way_round(tmp_path):
    for inner, bags in (([f"att{t}" for t in range(9)], SIGNALS), (["x", "y"], SIGNALS.swapaxes(1, 2))):
        samples, y = read(relational(tmp_path, inner, bags))
        np.testing.assert_array_equal(samples.decode()[0], SIGNALS)
        assert (y.tolist(), samples.guesses[1]) == (["a", "b", "a"], "not used: 'id'")
    swapped = relational(tmp_path, ["y", "x"], [SIGNALS[0, ::-1, :2].T])
    np.testing.assert_array_equal(as_samples(swapped, like=samples.schema).decode()[0], SIGNALS[:1, :, :2])
    with pytest.raises(InputError, match=r"line 9: .* is not a value of 'bag'"):
        read(relational(tmp_path, ["x", "y"], SIGNALS))


def test_rows_of_numbers_are_series_if_signals_are_asked_for(tmp_path):
    header = "".join(f"@attribute att{t} numeric\n" for t in range(9))
    rows = "".join(",".join(map(str, row)) + ",1\n" for row in SIGNALS[:, 0])
    samples, y = read(written(tmp_path, f"{header}@attribute target {{1,2}}\n@data\n{rows}"), kind="signal")
    np.testing.assert_array_equal(samples.decode()[0], SIGNALS[:, :1])
    assert y.tolist() == ["1"] * 3


def test_attributes_get_their_roles_as_a_tables_columns_do(tmp_path):
    header = "@attribute zip numeric\n@attribute day date yyyy-MM-dd\n@attribute who {p,q}\n"
    header += "@attribute text {none,NA,2}\n"
    rows = "10,2024-03-01,p,none,a\n20,2024-04-02,q,NA,b\n10,2024-05-03,q,2,b\n"
    path = written(tmp_path, f"{header}@attribute class {{a,b}}\n@data\n{rows}")
    samples, y = read(path, columns={"zip": "category", "who": "group"})
    assert [column.role for column in samples.schema.layout] == [
        "category",
        "time",
        "group",
        "category",
        "label",
    ]
    assert (samples.groups.tolist(), y.tolist()) == (["p", "q", "q"], ["a", "b", "b"])
    assert samples.decode()[0].categories.tolist() == [["10", "none"], ["20", "NA"], ["10", "2"]]
    assert read(written(tmp_path, HEADER + "{3 1}\n"), columns={"the place": "ignore"})[0].shape == (1, 1)


def test_a_lone_string_attribute_is_text(tmp_path):
    text = "@relation r\n@attribute body string\n@attribute class {a,b}\n@data\n'5% off,\\nnow',a\n"
    assert read(written(tmp_path, text))[0].decode()[0] == ["5% off,\nnow"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,0,Paris,1", "'Paris' is not a value of 'the place'"),
        ("1,0", "2 values for 4"),
        ("{9 1}", "below 4"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=f"t.arff: line 8.*{message}"):
        read(written(tmp_path, HEADER + row))


@pytest.mark.parametrize(
    ("file", "rows", "features", "labels", "one_label"),
    [
        ("mulan/scene/scene-train.arff.gz", 1211, 294, 6, "Beach"),
        ("mulan/emotions/emotions-test.arff.gz", 202, 72, 6, "happy-pleased"),
        ("mulan/yeast/yeast-test.arff.gz", 917, 103, 14, "Class14"),
        ("mulan/corel5k/Corel5k-test-sparse.arff.gz", 500, 499, 374, "mountain"),
        ("mulan/flags/flags-train.arff", 129, 19, 7, "orange"),
        ("mulan/birds/birds-train.arff.gz", 322, 260, 19, "Swainson's Thrush"),
        ("mulan/enron/enron-test.arff.gz", 579, 1001, 53, "A.A8"),
        ("mulan/medical/medical-train.arff.gz", 333, 1449, 45, "Class-0-593_70"),
        ("meka/Music.arff.gz", 592, 71, 6, "happy-pleased"),
        ("meka/Enron.arff.gz", 1702, 1001, 53, "A.A8"),
        ("mediamill-subset/mediamill-test.arff.gz", 500, 120, 101, "Class101"),
    ],
)
def test_public_sets_load_with_their_labels(shared_data, file, rows, features, labels, one_label):
    samples, y = read(shared_data / file)
    assert (samples.shape, y.shape) == ((rows, features), (rows, labels))
    assert one_label in samples.label_names


def test_values_agree_with_scipys_reader(shared_data):
    samples, y = read(path := shared_data / "mulan/flags/flags-train.arff")
    expected, table = arff.loadarff(path)[0], samples.decode()[0]
    for names, columns in ((samples.schema.columns, table.numbers), (samples.label_names, y)):
        np.testing.assert_array_equal(columns.T, [expected[name].astype(float) for name in names])
    assert table.categories.T.tolist() == [
        expected[name].astype(str).tolist() for name in samples.schema.categories
    ]
