"""Arrays to and from PyTorch's devices."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from selftaught.errors import InputError
from selftaught.execution.extras import import_extra

_device: ContextVar[Any] = ContextVar("device", default=None)


@contextmanager
def on_device(device: Any) -> Iterator[None]:
    """Make this the device of all work that names none, such as "cuda". None changes nothing."""
    token = _device.set(_device.get() if device is None else find_device(device))
    try:
        yield
    finally:
        _device.reset(token)


def current_device() -> Any:
    """The `torch.device` of the enclosing `on_device`, if any."""
    return _device.get()


def is_tensor(X: Any) -> bool:
    """Whether X is a PyTorch tensor."""
    return "torch" in sys.modules and isinstance(X, sys.modules["torch"].Tensor)


def find_device(device: Any) -> Any:
    """The `torch.device` of this name, which must be there; None for None and "cpu", which mean NumPy.

    `torch.device("cpu")` stays as it is, and so runs the GPU's code on the CPU.
    """
    if device is None or device == "cpu":
        return None
    torch = import_extra("torch", "gpu")
    try:
        found = torch.device(device)
    except (RuntimeError, TypeError) as error:
        raise InputError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}") from error
    if found.type not in ("cpu", "cuda"):
        raise InputError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    if found.type == "cuda" and (found.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device {str(device)!r} is not there: PyTorch finds {torch.cuda.device_count()} CUDA GPUs"
        )
    return found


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
    lacking = array.dtype == sys.modules["torch"].bfloat16
    return (array.float() if lacking else array).numpy(force=True)
