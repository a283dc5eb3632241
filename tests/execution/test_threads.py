"""Blocks on our own threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from joblib import cpu_count, parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

from selftaught.execution import accelerate, for_each, map_blocks, single_threaded_blas, thread_count


def blas_threads(_=None):
    """Of NumPy's and SciPy's libraries. The solvers that other tests load bring one that has no threads."""
    libraries = [own for own in threadpool_info() if own.get("threading_layer") != "disabled"]
    return {library["num_threads"] for library in libraries if library["user_api"] == "blas"}


@pytest.mark.parametrize("run", [for_each, map_blocks])
def test_results_keep_their_order_even_when_nested(run):
    nested = run(lambda i: list(run(lambda j: i * j, range(5), 2)), range(50), 2)
    assert list(nested) == [[i * j for j in range(5)] for i in range(50)]


@pytest.mark.parametrize("run", [for_each, map_blocks])
def test_an_error_stops_the_work(run):
    done = []
    with pytest.raises(ZeroDivisionError):
        list(run(lambda i: done.append(1 / (i - 3)), range(10**7), 2))
    assert len(done) < 10**6


@pytest.mark.skipif(cpu_count() < 2, reason="one core")
@pytest.mark.parametrize("run", [for_each, map_blocks])
def test_two_blocks_run_at_once(run):
    meeting = threading.Barrier(2, timeout=60)
    assert sorted(run(lambda _: meeting.wait(), range(2), 2)) == [0, 1]


def test_joblibs_setting_stands_in_for_n_jobs():
    with parallel_config(n_jobs=1):
        assert set(map_blocks(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}
        assert thread_count(-1) == cpu_count()
    with parallel_config(backend="threading"):
        assert thread_count(None) == cpu_count()


def test_accelerate_is_held_in_each_thread_and_let_go(monkeypatch):
    """A stand-in for the framework, whose setting belongs to the calling thread."""
    own = threading.local()
    library = SimpleNamespace(
        BLASGetThreading=lambda: getattr(own, "mode", 0),
        BLASSetThreading=lambda mode: setattr(own, "mode", mode),
    )
    monkeypatch.setattr(accelerate, "_library", lambda: library)
    for n_jobs in (1, 2):
        assert set(map_blocks(lambda _: library.BLASGetThreading(), range(9), n_jobs)) == {1}
        assert library.BLASGetThreading() == 0


def test_overlapping_calls_leave_blas_as_found():
    list(map_blocks(int, [0]))
    with threadpool_limits(2):
        before, one, two = (
            blas_threads(),
            map_blocks(blas_threads, range(3)),
            map_blocks(blas_threads, range(3)),
        )
        assert 1 in next(one) and 1 in next(two)
        list(one), list(two)
        assert blas_threads() == before


def test_a_call_that_ends_in_another_thread_leaves_blas_as_found_and_adjustable():
    def overlap():
        with single_threaded_blas():
            meeting.wait(), meeting.wait()
        found = blas_threads()
        with threadpool_limits(3):
            return found, blas_threads()

    list(map_blocks(int, [0]))
    meeting = threading.Barrier(2, timeout=60)
    with ThreadPoolExecutor(1) as setter:  # a thread that has ended keeps no control
        limit = setter.submit(threadpool_limits, 2, "blas").result()
    try:
        with ThreadPoolExecutor(1) as pool:
            with single_threaded_blas():
                later = pool.submit(overlap)
                meeting.wait()
            meeting.wait()
            assert later.result() == ({2}, {3})
    finally:
        with limit:  # leaving restores
            pass


@pytest.mark.skipif(cpu_count() < 2, reason="one core")
def test_a_limit_that_is_kept_per_thread_reaches_the_workers(monkeypatch):
    class PerThread(threading.local):
        num_threads = 8

        def set_num_threads(self, count):
            self.num_threads = count

    library = PerThread()
    libraries = SimpleNamespace(lib_controllers=[library], limit=nullcontext)
    monkeypatch.setattr("selftaught.execution.threads._blas_libraries", lambda: libraries)
    assert set(map_blocks(lambda _: library.num_threads, range(9), 2)) == {1}
    assert library.num_threads == 8


def test_threads_are_capped_at_the_usable_cores():
    assert thread_count(10_000) == thread_count(None) == thread_count(-1) == cpu_count()
