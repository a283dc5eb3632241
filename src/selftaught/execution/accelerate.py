"""Apple's BLAS, which NumPy uses on macOS and threadpoolctl cannot limit."""

import ctypes
import sys
from functools import cache
from typing import Any

_FRAMEWORK = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_MULTI_THREADED, _SINGLE_THREADED = 0, 1  # as in vecLib's thread_api.h


def hold_accelerate(single: bool) -> bool:
    """Keep the calling thread's calls to one thread or not, and say whether they were kept so before."""
    if (library := _library()) is None:
        return False
    before = library.BLASGetThreading() == _SINGLE_THREADED
    library.BLASSetThreading(_SINGLE_THREADED if single else _MULTI_THREADED)
    return bool(before)


@cache
def _library() -> Any:
    try:
        library = ctypes.CDLL(_FRAMEWORK) if sys.platform == "darwin" else None
    except OSError:
        return None
    return library if hasattr(library, "BLASSetThreading") else None  # new in macOS 15
