"""No state of the kernels' cache may fail a run or change its result."""

import errno
import runpy
from pathlib import Path

import numba
import pytest

from selftaught.solvers.jit_cache import _explain_the_wait


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Defines a kernel anew, as another process would, and says whether the cache served it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (source := tmp_path / "own.py").write_text(
        "from selftaught.solvers.jit import kernel\n@kernel\ndef double(x): return 2 * x"
    )

    def start(value=21):
        double = runpy.run_path(str(source), run_name=__name__)["double"]
        assert repr(double(value)) == repr(2 * value)
        return bool(double.stats.cache_hits)

    return start


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[:-99], lambda whole: whole[:900] + b"\xff" * 64 + whole[964:]],
)
def test_a_damaged_entry_is_compiled_and_kept_again(start, tmp_path, damage):
    assert [start(), start()] == [False, True]
    [entry] = tmp_path.rglob("*.nbc")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [start(), start()] == [False, True]


@pytest.mark.parametrize("terminal", [False, True])
def test_only_a_terminal_is_told_of_the_wait_and_only_once(start, monkeypatch, caplog, terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    start(21)
    _explain_the_wait.cache_clear()
    caplog.clear()
    assert start(21) and not caplog.text
    start(0.25), start(1j)
    assert caplog.text.count("compiling") == terminal


def test_another_signatures_code_is_never_run(start, tmp_path):
    start(21), start(0.25)
    first, second = tmp_path.rglob("*.nbc")
    first.write_bytes(second.read_bytes())
    assert sorted([start(21), start(0.25)]) == [False, True]


def test_a_full_disk_leaves_no_entry(start, tmp_path, monkeypatch):
    def fill(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert [start(), start()] == [False, False]
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_an_entry_that_can_be_neither_read_nor_replaced_is_passed_over(start, tmp_path):
    start()
    [entry] = tmp_path.rglob("*.nbc")
    entry.unlink()
    entry.mkdir()
    assert not start()
