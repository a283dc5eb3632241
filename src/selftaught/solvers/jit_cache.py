"""Compiled kernels on disk. Whatever goes wrong here costs a compilation, and nothing else."""

import logging
import pickle
import secrets
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps


class ForgivingCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _CheckedFiles(
            stem, repr((numba.__version__, self._impl.locator.get_source_stamp()))
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # absent, unreadable, or whatever a foreign file makes Numba raise
            if (compiled := super().load_overload(signature, context)) is not None:
                return compiled
        _explain_the_wait()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class NoCache(NullCache):
    """For where no folder is writable."""

    def load_overload(self, signature: Any, context: Any) -> None:
        _explain_the_wait()


@cache
def _explain_the_wait() -> None:
    """Once, and only to someone who is watching."""
    if sys.stderr is not None and sys.stderr.isatty():
        logging.getLogger("selftaught").warning(
            "compiling the numerical loops for this machine, which takes a few seconds on first use"
        )


class _CheckedFiles:
    """A file per signature, under a checksum.

    Numba's own files have none, so damage can crash the process. They are also numbered through an
    index, which a full disk or a second process can leave pointing at another signature's code.
    """

    def __init__(self, stem: Path, origin: str) -> None:
        self.stem, self.origin = stem, origin

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        if content[:4] != self._checksum(content[4:]):
            return None
        stored_key, compiled = pickle.loads(content[4:])
        return compiled if stored_key == key else None

    def save(self, key: Any, compiled: Any) -> None:
        content, draft = dumps((key, compiled)), Path(f"{self.stem}.{secrets.token_hex(6)}.part")
        try:
            draft.write_bytes(self._checksum(content) + content)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)

    def flush(self) -> None:
        for path in self.stem.parent.glob("*.nbc"):
            if path.name.startswith(f"{self.stem.name}."):
                path.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        return Path(f"{self.stem}.{zlib.crc32(repr(key).encode()):08x}.nbc")

    def _checksum(self, content: bytes) -> bytes:
        """It covers the versions too, so a stale file fails it as a damaged one does."""
        return zlib.crc32(content, zlib.crc32(self.origin.encode())).to_bytes(4)
