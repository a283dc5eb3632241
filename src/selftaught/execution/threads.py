"""Runs blocks of work on threads. Each block runs on one core, so no result depends on their number."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context, ContextVar, copy_context
from functools import cache
from itertools import chain, islice, repeat
from numbers import Integral
from types import SimpleNamespace
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from selftaught.errors import InputError
from selftaught.execution.accelerate import hold_accelerate
from selftaught.execution.progress import reporter_in_use

Block = TypeVar("Block")
Result = TypeVar("Result")
_worker = threading.local()
client_in_use: ContextVar[Any] = ContextVar("client", default=None)


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: -1 means every usable core, and -2 all but one.

    None means what joblib's `parallel_config` says, or else every core.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if getattr(_worker, "busy", False):
        return 1
    cores = _usable_cores()
    n_jobs = n_jobs or _configured_jobs() or cores
    return min(n_jobs, cores) if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def row_blocks(n_rows: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` rows."""
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def map_blocks(
    work: Callable[[Block], Result], blocks: Iterable[Block], n_jobs: int | None = None
) -> Iterator[Result]:
    """`work(block)` for each block, in order, with only a few results waiting at any time.

    A call from inside another call's worker runs in that worker.
    """
    threads, blocks = thread_count(n_jobs), iter(blocks)
    first = list(islice(blocks, 2))
    with single_threaded_blas():
        if threads == 1 or len(first) < 2:
            yield from map(work, chain(first, blocks))
            return
        pool = ThreadPoolExecutor(threads, initializer=_become_worker)
        waiting: deque[Future[Result]] = deque()
        try:
            for block in chain(first, blocks):
                waiting.append(pool.submit(_worker_context().run, work, block))
                if len(waiting) > 2 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _worker_context() -> Context:
    """Copy the caller's settings, such as its device, but not its progress reporter or its cluster."""
    context = copy_context()
    context.run(reporter_in_use.set, None)
    context.run(client_in_use.set, None)
    return context


@contextmanager
def on_one_core() -> Iterator[None]:
    """Make the calling thread count as a worker, which starts no threads of its own."""
    was_busy, _worker.busy = getattr(_worker, "busy", False), True
    try:
        with single_threaded_blas():
            yield
    finally:
        _worker.busy = was_busy


def _become_worker() -> None:
    _worker.busy = True
    _set_blas_threads(repeat(1))  # MKL and OpenMP builds keep a limit per thread
    hold_accelerate(True)


_blas = SimpleNamespace(lock=threading.Lock(), holders=0, as_found=())


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit may be process-wide, so the last of overlapping calls lifts it."""
    with _blas.lock:
        before = _set_blas_threads(repeat(1))
        _blas.as_found = _blas.as_found if _blas.holders else before
        _blas.holders += 1
    was_held = hold_accelerate(True)
    try:
        yield
    finally:
        hold_accelerate(was_held)
        with _blas.lock:
            _blas.holders -= 1
            if not _blas.holders:
                _set_blas_threads(_blas.as_found)


def _set_blas_threads(counts: Iterable[int]) -> list[int]:
    """Give each library its count, and return those that they had."""
    libraries = _blas_libraries()
    before = [library.num_threads for library in libraries.lib_controllers]
    for library, old, new in zip(libraries.lib_controllers, before, counts, strict=False):
        if old != new:
            library.set_num_threads(new)
            # threadpoolctl ignores all other threads' limits until this one has left a `with` block.
            with libraries.limit():
                pass
    return before


@cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


def _configured_jobs() -> int | None:
    from joblib.parallel import get_active_backend

    return get_active_backend()[1]


@cache
def _usable_cores() -> int:
    from joblib import cpu_count  # unlike os.cpu_count, it honours affinity and container quotas

    return int(cpu_count())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(_blas, "lock", threading.Lock()))
