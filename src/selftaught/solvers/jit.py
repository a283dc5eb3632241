"""The one way in which this project compiles a function."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

from selftaught.solvers.jit_cache import ForgivingCache, NoCache

# Sums may be reordered and fused, but NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": FAST_MATH, "no_cfunc_wrapper": True}
_checksums: dict[str, int] = {}


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first call, without the GIL, cached on disk wherever a folder is writable."""
    # Numba notices edits to the kernel's own file only. It names the cache after the function.
    function.__qualname__ += f"_{watch(function.__globals__):08x}"
    compiled = njit(**_OPTIONS, **options)(function)
    try:
        compiled._cache = ForgivingCache(function)
    except RuntimeError:  # Numba found no writable cache folder
        compiled._cache = NoCache()
    return compiled


def bare_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that makes no arrays. Without reference counts it is quicker to compile and to call."""
    return kernel(function, _nrt=False)


def watch(module: dict[str, Any]) -> int:
    """A checksum of the module with these globals, and of the watched modules that it imports from."""
    if module["__name__"] not in _checksums:
        homes = {getattr(value, "__module__", None) for value in module.values()}
        imported = sorted(_checksums[home] for home in homes if home in _checksums)
        source = Path(module.get("__file__", ""))
        text = source.read_bytes() if source.is_file() else b""
        _checksums[module["__name__"]] = zlib.crc32(text + str(imported).encode())
    return _checksums[module["__name__"]]


watch(globals())  # Numba's cache does not notice a change of options either
