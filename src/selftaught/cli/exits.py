"""How a run ends: 0, 2 for unusable input, 1 for anything else. A mistake gets no traceback."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from selftaught.cli.console import tell
from selftaught.errors import InputError

_GRACE_SECONDS = 1.0
_STOPS = (signal.SIGINT, signal.SIGTERM)


class _Stopped(BaseException):
    """Ctrl-C or a polite kill. Typer would turn a KeyboardInterrupt into a status of its own."""


@contextmanager
def guarded() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            with _stopping_promptly():
                yield
        finally:
            sys.stdout.flush()
    except InputError as error:
        _end(2, f"error: {error}")
    except BrokenPipeError:
        _end(1)
    except OSError as error:
        _end(1, f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
    except MemoryError:
        _end(1, "error: out of memory")
    except _Stopped:
        _end(1, "stopped")


def _end(status: int, message: str = "") -> None:
    """Leave without waiting for worker threads, or trying again to flush a stdout that has failed."""
    with suppress(OSError, RuntimeError):
        if message:
            tell(message)
    if status == 1:
        os._exit(status)
    sys.exit(status)


@contextmanager
def _stopping_promptly() -> Iterator[None]:
    """Python sees a signal only between calls, so a watcher ends a run that is stuck in a long one."""
    stopped = False

    def stop(*_: Any) -> None:
        nonlocal stopped
        stopped = True
        raise _Stopped

    woken, waker = socket.socketpair()
    waker.setblocking(False)
    # A signal that the caller chose to ignore, as a shell does for a background job, stays ignored.
    previous = {n: signal.signal(n, stop) for n in _STOPS if signal.getsignal(n) != signal.SIG_IGN}
    previous_waker = signal.set_wakeup_fd(waker.fileno())
    threading.Thread(target=_watch, args=(woken,), daemon=True).start()
    try:
        yield
    except Exception:
        if stopped:  # compiled code that was interrupted raises an error of its own instead
            raise _Stopped from None
        raise
    finally:
        signal.set_wakeup_fd(previous_waker)
        waker.close()
        for number, handler in previous.items():
            signal.signal(number, handler)


def _watch(woken: socket.socket) -> None:
    with woken:
        while arrived := woken.recv(1):
            if arrived[0] in _STOPS:
                time.sleep(_GRACE_SECONDS)
                with suppress(OSError):  # a progress bar may have hidden the cursor
                    os.write(2, b"\x1b[?25h\nstopped\n" if os.isatty(2) else b"stopped\n")
                os._exit(1)
