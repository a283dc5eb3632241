"""A command that reads one sample should not wait for libraries that its input does not need."""

import subprocess
import sys

import pytest

from selftaught.reading import read
from selftaught.store import write_model

HEAVY = {"sklearn", "pandas", "numba", "PIL", "soundfile", "dateutil", "openpyxl", "pyarrow.parquet"}
SCRIPT = """
import sys
from selftaught.reading import as_samples
from selftaught.store import read_model
from selftaught.writing import checks, files, sorting

samples = as_samples(sys.argv[1], like=read_model("schema"))
values, problems = samples.decode()
assert len(values) == 1 and not problems
if not sys.argv[1].endswith(".txt"):
    from selftaught.reading.own_columns import OwnColumns

    columns = OwnColumns(samples)
    assert len(list(columns.rows(columns.names))) == 1
print(*sys.modules)
"""
ROWS = "size,colour,day,label\n" + "".join(f"{i / 3},c{i % 2},2024-03-{i + 10},{i % 2}\n" for i in range(9))
TEXTS = "text,label\ngood,a\nbad,b\n"


@pytest.mark.parametrize(
    ("labelled", "name", "content"),
    [
        (ROWS, "row.csv", "size,colour,day\n1.5,c1,2024-04-01\n"),
        (ROWS, "row.csv", 'size;colour;day;label\n"1,5";;;a\n'),
        (ROWS, "row.csv", "size,colour,day\nNA,c1\n"),
        (ROWS, "row.jsonl", '{"size": 1.5, "colour": null, "day": "2024-04-01"}\n'),
        (TEXTS, "text.csv", 'id,text\n7,"good, mostly"\n'),
        (TEXTS, "text.txt", "good"),
    ],
    ids=["plain", "decimal comma", "gaps", "json", "text in a table", "text"],
)
def test_one_sample_is_read_without_heavy_imports(labelled, name, content, tmp_path):
    (tmp_path / "labelled.csv").write_text(labelled)
    (tmp_path / name).write_text(content)
    write_model(tmp_path / "schema", read(tmp_path / "labelled.csv")[0].schema)
    done = subprocess.run([sys.executable, "-c", SCRIPT, name], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not set(done.stdout.split()) & (HEAVY | ({"pyarrow"} if name.endswith(".txt") else set()))
