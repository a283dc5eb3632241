"""Compiles functions with Numba: kernels, which Python calls, and the parts that they are made of."""

import atexit
import logging
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import numba
from numba.extending import overload

# Sums may be reordered and fused, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"error_model": "numpy", "fastmath": _FAST_MATH, "no_cfunc_wrapper": True}
_jit = partial(numba.njit, nogil=True, **_OPTIONS)
_checksums: dict[str, int] = {}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call, without the GIL, and cache on disk. Arguments go by position."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except Exception as error:
            signature = tuple(map(numba.typeof, arguments))
            if signature in compiled.signatures and not isinstance(error, OSError):
                raise  # from the kernel itself, and not from the cache
        return compiled_for(run, signature)(*arguments)

    # Numba notices edits to the kernel's file only, but it names the cache after the function.
    function.__qualname__ += f"_{watch(function.__globals__):08x}"
    try:
        compiled = _jit(function, cache=True)
        check = partial(_drop_altered_code, Path(compiled.stats.cache_path), function.__qualname__)
        check()
        atexit.register(check)
    except RuntimeError:  # no cache folder is writable
        compiled = _jit(function)
    return _declare(run, lambda _: function, inline=False)


@cache
def compiled_for(run: Any, signature: tuple[Any, ...]) -> Any:
    """Compile a kernel for these types now. A damaged cache is rebuilt, and an unusable one left out."""
    function = run.__wrapped__
    for _ in range(2):
        with suppress(Exception):  # unpickling a damaged file can raise anything
            compiled = _jit([signature], cache=True)(function)
            if compiled.signatures == [signature]:
                return compiled
        with suppress(OSError, RuntimeError):
            _jit(function, cache=True).recompile()  # with nothing compiled yet, this only empties the cache
    return _jit([signature])(function)


def _drop_altered_code(folder: Path, name: str) -> None:
    """Keep a checksum beside each file of a kernel's code. Numba has none, and would run altered bytes."""
    for path in folder.glob(f"*.{name}-*.nbc"):
        with suppress(OSError):
            # Numba replaces a file by a new one, so other bytes under the same inode are damage.
            note, inode = path.with_suffix(".crc"), f"{path.stat().st_ino} ".encode()
            now, then = inode + zlib.crc32(path.read_bytes()).to_bytes(4), note.exists() and note.read_bytes()
            if not then or not then.startswith(inode):
                note.write_bytes(now)
            elif then != now:
                path.unlink()
                note.unlink()


def part(function: Callable[..., Any]) -> Any:
    """Compile a function into each kernel or part that calls it."""
    return _declare(function, lambda _: function, inline=True)


def side_part(function: Callable[..., Any]) -> Any:
    """As `part`, but off the hottest path, so one copy may serve all its callers."""
    return _declare(function, lambda _: function, inline=False)


def method(function: Callable[..., Any]) -> Any:
    """As `part`, but if the first argument's class has a method of this name, that is compiled instead."""
    return _declare(function, lambda first: getattr(first.instance_class, function.__name__, function), True)


def _declare(function: Callable[..., Any], choose: Callable[[Any], Any], inline: bool) -> Any:
    """Let compiled code call `function`. `choose` gives the body for the type of the first argument."""
    watch(function.__globals__)

    @overload(function, jit_options=_OPTIONS | {"forceinline": inline}, strict=False)
    def implementation(*types: Any) -> Any:
        _explain_the_wait()  # a kernel that comes from the cache never gets here
        return choose(types[0] if types else None)

    return function


@cache
def _explain_the_wait() -> None:
    """Say once, and only on a terminal, why nothing seems to happen."""
    if sys.stderr is not None and sys.stderr.isatty():
        logging.getLogger("selftaught").warning(
            "compiling the numerical loops for this machine, which takes a few seconds on first use"
        )


def watch(module: dict[str, Any]) -> int:
    """Checksum the module with these globals: its text, and the numbers and watched modules it imports."""
    if module["__name__"] not in _checksums:
        homes = {getattr(value, "__module__", None) for value in module.values()}
        imported = sorted(_checksums[home] for home in homes if home in _checksums)
        numbers = [value for value in module.values() if isinstance(value, int | float)]
        source = Path(module.get("__file__", ""))
        text = source.read_bytes() if source.is_file() else b""
        _checksums[module["__name__"]] = zlib.crc32(text + f"{imported}{numbers}{numba.__version__}".encode())
    return _checksums[module["__name__"]]


watch(globals())  # Numba's cache does not notice a change of options either
