"""Encoded samples kept between runs, in a folder that only the user can open."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import selftaught
from selftaught.data import Samples
from selftaught.errors import InputError
from selftaught.features.kinds import stored_modules
from selftaught.features.pretrained.cache import cache_folder, cache_megabytes
from selftaught.store import read_model, write_model

_MOST_SECONDS = 30 * 24 * 3600  # features of the user's data should not lie about for ever
_FAILURES = InputError, OSError, RuntimeError  # the last for a user without a home


class Cache:
    """One pool's entry. A cache that is absent, damaged or unwritable costs only time."""

    def __init__(self, pool: Samples, settings: Any) -> None:
        self.kind = pool.kind
        self.name = _digest(pool, settings) if pool.source.files() and cache_megabytes() else None

    def load(self) -> Any:
        """What was stored, or None."""
        if self.name:
            with suppress(*_FAILURES):
                os.utime(path := _folder() / self.name)
                return read_model(path, list(stored_modules(self.kind)))
        return None

    def store(self, value: Any) -> None:
        if self.name:
            with suppress(*_FAILURES):
                write_model(_folder() / self.name, value)
                _trim(_folder())


def _digest(pool: Samples, settings: Any) -> str:
    """The names tell a subset, or other pieces, of the same files."""
    about = selftaught.__version__, settings, pool.schema, pool.encoding, list(pool.names)
    digest = hashlib.sha256(ascii(about).encode())
    for file in dict.fromkeys(pool.source.files()):
        state = file.stat() if file.exists() else None
        digest.update(ascii((str(file), state and (state.st_size, state.st_mtime_ns))).encode())
    return digest.hexdigest()


def _folder() -> Path:
    (folder := cache_folder() / "label").mkdir(0o700, exist_ok=True)
    return folder


def _trim(folder: Path) -> None:
    """What was used longest ago goes first."""
    states, total = {path: path.stat() for path in folder.iterdir()}, 0
    for path in sorted(states, key=lambda path: -states[path].st_mtime):
        total += states[path].st_size
        if total > 1e6 * cache_megabytes() or time.time() - states[path].st_mtime > _MOST_SECONDS:
            path.unlink(missing_ok=True)
