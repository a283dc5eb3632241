"""Rules that the source keeps, which no linter checks."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from models.cases import inputs
from models.recording import MODELS

import selftaught

NODES = [
    node
    for path in Path(selftaught.__file__).parent.rglob("*.py")
    for node in ast.walk(ast.parse(path.read_bytes()))
]


def test_no_class_name_is_used_twice():
    names = Counter(node.name for node in NODES if isinstance(node, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1]


def test_no_variable_is_called_own():
    assert not [node for node in NODES if "own" in (getattr(node, "id", ""), getattr(node, "arg", ""))]


@pytest.mark.parametrize("case", ["csv", "text"])
def test_predicting_rows_and_texts_imports_nothing_slow(case, tmp_path):
    model, samples = MODELS / "format-2" / f"{case}.taught", inputs(case, tmp_path)[-1][0]
    line = [sys.executable, "-X", "importtime", "-m", "selftaught", "predict", model, samples]
    timings = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "numpy" in imported and not imported & {"sklearn", "numba", "matplotlib", "scipy.stats"}
