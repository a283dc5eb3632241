"""A damaged or unusable cache of kernels must not fail a run or change its result."""

import errno
import os
import re
import runpy
from pathlib import Path

import numba
import numpy as np
import pytest

import selftaught
from selftaught.solvers.jit import _explain_the_wait, compiled_for

SOURCE = """
from selftaught.solvers.jit import kernel, part

@part
def twice(x): return 2 * x

@kernel
def double(values):
    values[0] = twice(values[0])
    if values[0] < 0:
        raise ValueError("negative")
"""


@pytest.fixture
def define(tmp_path, monkeypatch):
    """Defines the kernel anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (source := tmp_path / "doubling.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(source), run_name=__name__)["double"]


@pytest.fixture(params=["on the first call", "ahead of it"])
def start(request, define):
    """Checks that a new kernel works in place exactly once a call, and says whether the cache served it."""

    def start(dtype=np.float64):
        double, values = define(), np.full(1, 3, dtype)
        _explain_the_wait.cache_clear()
        if request.param == "ahead of it":
            double = compiled_for(double, (numba.typeof(values),))
        double(values), double(values)
        assert values[0] == 12
        return not _explain_the_wait.cache_info().misses

    return start


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[:-99], lambda whole: np.random.default_rng(0).bytes(len(whole))],
    ids=["empty", "truncated", "garbage"],
)
def test_a_damaged_file_is_compiled_and_kept_again(start, tmp_path, suffix, damage):
    assert [start(), start()] == [False, True]
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    start()
    assert start()


def test_code_with_one_altered_byte_is_never_run(start, tmp_path):
    assert [start(), start()] == [False, True]
    [file] = tmp_path.rglob("*.nbc")
    content = bytearray(file.read_bytes())
    content[content.index(b"double")] ^= 0x20  # in a name, so that the file still unpickles
    file.write_bytes(content)
    assert [start(), start()] == [False, True]


def test_the_code_for_arrays_of_another_precision_is_never_run(start, tmp_path):
    start(np.float32), start(np.float64)
    single, double = sorted(tmp_path.rglob("*.nbc"))
    single.write_bytes(double.read_bytes())
    assert [start(np.float32), start(np.float32)] == [False, True]


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_a_full_disk_costs_only_the_compilation(start, monkeypatch, suffix):
    def replace(draft, path, real=os.replace):
        if str(path).endswith(suffix):
            raise OSError(errno.ENOSPC, "No space left on device")
        real(draft, path)

    with monkeypatch.context() as full:
        full.setattr(os, "replace", replace)
        assert [start(), start()] == [False, False]
    assert [start(), start()] == [False, True]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_can_be_neither_read_nor_replaced_is_passed_over(start, tmp_path, suffix):
    start()
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.unlink()
    file.mkdir()
    assert not start()


def test_a_kernel_that_raises_is_not_run_again(define):
    values = np.full(1, -3.0)
    with pytest.raises(ValueError, match="negative"):
        define()(values)
    assert values[0] == -6


@pytest.mark.parametrize("terminal", [False, True])
def test_only_a_terminal_is_told_of_the_wait_and_only_once(define, monkeypatch, caplog, terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    define()(np.ones(1))
    _explain_the_wait.cache_clear()
    caplog.clear()
    define()(np.ones(1))
    assert not caplog.text
    define()(np.ones(1, np.float32)), define()(np.ones(1, int))
    assert caplog.text.count("compiling") == terminal


def test_the_source_imports_none_of_numbas_internals():
    source = "".join(path.read_text() for path in Path(selftaught.__file__).parent.rglob("*.py"))
    assert set(re.findall(r"(?:from|import) (numba[\w.]*)", source)) == {"numba", "numba.extending"}
    assert not re.search(r"numba\.core|from numba import .*\bcore\b", source)
