"""Arrays to and from PyTorch's devices."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from selftaught.errors import InputError
from selftaught.execution.extras import import_extra

_device: ContextVar[Any] = ContextVar("device", default=None)
_LIBRARY_FAULTS = ("CUDA error", "cusolver error")
_first_use = threading.Lock()
_precision = SimpleNamespace(lock=threading.Lock(), holders=0, as_found=())


@contextmanager
def on_device(device: Any) -> Iterator[None]:
    """Make this the device of all work that names none, such as "cuda". None changes nothing."""
    token = _device.set(_device.get() if device is None else find_device(device))
    try:
        with _plain_errors():
            yield
    finally:
        _device.reset(token)


def current_device() -> Any:
    """The `torch.device` of the enclosing `on_device`, if any."""
    return _device.get()


def is_tensor(X: Any) -> bool:
    """Whether X is a PyTorch tensor."""
    # Another thread may be halfway through importing PyTorch.
    return isinstance(X, getattr(sys.modules.get("torch"), "Tensor", ()))


def find_device(device: Any) -> Any:
    """The `torch.device` of this name, which must work; None for None and "cpu", which mean NumPy.

    `torch.device("cpu")` stays as it is, and so runs the GPU's code on the CPU.
    """
    if device is None or device == "cpu":
        return None
    torch = import_extra("torch", "gpu")
    try:
        found = torch.device(device)
    except (RuntimeError, TypeError):
        found = None
    if found is None or found.type not in ("cpu", "cuda"):
        raise InputError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    if found.type == "cuda" and (found.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device {str(device)!r} is not there: PyTorch finds {torch.cuda.device_count()} CUDA GPUs"
        )
    with _first_use:
        _try_out(found)
    return found


@cache
def _try_out(device: Any) -> None:
    """Run a small solve on the device, since a GPU that is counted may still not work.

    PyTorch also loads CUDA's linear algebra on first use, which fails if two threads get there at once.
    """
    torch = sys.modules["torch"]
    try:
        unit = torch.eye(2, dtype=torch.float32, device=device)[None]
        torch.cholesky_solve(unit, torch.linalg.cholesky_ex(unit)[0]).cpu()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        raise InputError(f"device {str(device)!r} does not work: {_first_line(error)}") from error


@contextmanager
def device_work(device: Any) -> Iterator[None]:
    """Keep products on the device in full precision, and raise its faults as Python's errors.

    The caller's `torch.autocast` or TF32 would keep three digits, too few for a certificate.
    """
    with _plain_errors(), _exact_products(), sys.modules["torch"].autocast(device.type, enabled=False):
        yield


@contextmanager
def _exact_products() -> Iterator[None]:
    """Turn TF32 off. The setting is process-wide, so the last of overlapping calls restores it."""
    torch = sys.modules["torch"]
    backends = torch.backends.cuda.matmul, torch.backends.mkldnn.matmul
    with _precision.lock:
        if not _precision.holders:
            overall = "highest"
            with suppress(RuntimeError):  # PyTorch will not say, once a backend has been set by itself
                overall = torch.get_float32_matmul_precision()
            _precision.as_found = overall, [backend.fp32_precision for backend in backends]
            torch.set_float32_matmul_precision("highest")
        _precision.holders += 1
    try:
        yield
    finally:
        with _precision.lock:
            _precision.holders -= 1
            if not _precision.holders:
                torch.set_float32_matmul_precision(_precision.as_found[0])
                for backend, precision in zip(backends, _precision.as_found[1], strict=True):
                    backend.fp32_precision = precision


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        torch, message = sys.modules.get("torch"), _first_line(error)
        if isinstance(error, getattr(torch, "OutOfMemoryError", ())):
            raise MemoryError(message) from error
        # cuBLAS and cuSOLVER raise a bare RuntimeError.
        if isinstance(error, getattr(torch, "AcceleratorError", ())) or message.startswith(_LIBRARY_FAULTS):
            raise OSError(f"the GPU failed: {message}") from error
        raise


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def to_device(array: Any, device: Any) -> Any:
    """A tensor on a device that `find_device` gave; for None, the array as it is."""
    if device is None:
        return array
    if is_tensor(array):
        return array.detach().to(device)
    return sys.modules["torch"].from_numpy(np.require(array, requirements=["C", "W"])).to(device)


def to_numpy(array: Any) -> Any:
    """A tensor as a NumPy array, and anything else as it is."""
    if not is_tensor(array):
        return array
    numpy_lacks_dtype = array.dtype == sys.modules["torch"].bfloat16
    return (array.float() if numpy_lacks_dtype else array).numpy(force=True)
