"""A kind is one folder and one line in `KINDS`: nothing else knows it by name."""

import ast
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import selftaught
from selftaught.data.kind import KINDS, Kind
from selftaught.reading import as_samples, read


def compared_names(source):
    """The lines that compare something called a kind with the name of one."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
        elif isinstance(node, ast.Match):
            sides = [node.subject, *(case.pattern for case in node.cases)]
        else:
            continue
        if any(map(is_a_kind, sides)) and any(map(holds_a_name, filter(is_literal, sides))):
            yield node.lineno


def is_literal(node):
    return isinstance(node, ast.Constant | ast.Tuple | ast.List | ast.Set | ast.pattern)


def is_a_kind(node):
    return "kind" in ast.unparse(node).lower()


def holds_a_name(node):
    return any(isinstance(part, ast.Constant) and part.value in KINDS for part in ast.walk(node))


def test_the_scan_finds_comparisons_of_kinds_but_not_of_roles():
    lines = [
        'request.kind == "signal"',
        'role == "text"',
        'kind_of_file(name) not in (None, "image")',
        'X.dtype.kind in "biuf"',
        'match kind:\n    case "audio": pass',
    ]
    assert sorted(compared_names("\n".join(lines))) == [1, 3, 5]


def test_nothing_outside_its_folder_compares_the_name_of_a_kind():
    package = Path(selftaught.__file__).parent
    files = [file for file in package.rglob("*.py") if not file.is_relative_to(package / "kinds")]
    assert len(files) > 100
    assert [f"{file}:{line}" for file in files for line in compared_names(file.read_text("utf-8"))] == []


class Meshes(Kind):
    noun, plural, suffixes = "mesh", "meshes", (".mesh",)
    blank = learn = parts = preview = None

    def decode(self, item, schema, encoding, **hints):
        return item.read_text()


@pytest.fixture
def meshes(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "meshes", SimpleNamespace(KIND=Meshes(), __spec__=None))
    monkeypatch.setitem(KINDS, "mesh", "meshes")
    files = [tmp_path / "parts" / name for name in ("bolt/1.mesh", "bolt/2.mesh", "nut/3.mesh")]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(file.stem)
        file.with_suffix(".txt").write_text("a note")
    return files


def test_a_new_kind_is_read_from_folders_and_lists_of_paths(meshes, tmp_path):
    samples, y = read(tmp_path / "parts")
    assert (samples.kind, y.tolist()) == ("mesh", ["bolt", "bolt", "nut"])
    for paths in meshes, list(map(str, meshes)):
        for like in None, samples.schema:
            assert as_samples(paths, like=like).decode() == samples.decode() == (["1", "2", "3"], {})


@pytest.mark.parametrize(
    "table",
    [
        "file,label\nparts/bolt/1.mesh,a\nparts/nut/3.mesh,b\n",
        "file,text,label\nparts/bolt/1.mesh,a note,a\nparts/nut/3.mesh,another,b\n",
        "scan,label\nparts/bolt/1.mesh,a\nparts/nut/3.mesh,b\n",
        "id,label\n1,a\n3,b\n",
    ],
)
def test_a_new_kind_is_read_from_a_table_of_its_files(table, meshes, tmp_path):
    (tmp_path / "labels.csv").write_text(table)
    samples, y = read(tmp_path / "labels.csv")
    assert (samples.kind, samples.decode(), y.tolist()) == ("mesh", (["1", "3"], {}), ["a", "b"])
