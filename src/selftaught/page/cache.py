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
from selftaught.features.kinds import FRONT_END_MODULES
from selftaught.store import read_model, write_model

_MOST_BYTES = 2_000_000_000  # for all pools together; one takes up to some hundred million
_MOST_SECONDS = 30 * 24 * 3600  # features of the user's data should not lie about for ever


class Cache:
    """One pool's entry. A cache that is absent, damaged or unwritable costs only time."""

    def __init__(self, pool: Samples, settings: Any) -> None:
        self.path: Path | None = None
        if files := list(dict.fromkeys(pool.source.files())):
            about = selftaught.__version__, settings, pool.schema, pool.encoding, len(pool)
            digest = hashlib.sha256(repr(about).encode())
            for file in files:
                state = file.stat() if file.exists() else None
                digest.update(ascii((str(file), state and (state.st_size, state.st_mtime_ns))).encode())
            digest.update(ascii(list(pool.names)).encode())  # a subset, or other pieces, of the same files
            home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
            self.path = home / "selftaught" / "label" / digest.hexdigest()

    def load(self) -> Any:
        """What was stored, or None."""
        if self.path:
            with suppress(InputError, OSError):
                os.utime(self.path)
                return read_model(self.path, FRONT_END_MODULES)
        return None

    def store(self, value: Any) -> None:
        if self.path:
            with suppress(InputError, OSError):
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_model(self.path, value)
                _trim(self.path.parent)


def _trim(folder: Path) -> None:
    """What was used longest ago goes first."""
    states, total = {path: path.stat() for path in folder.iterdir()}, 0
    for path in sorted(states, key=lambda path: -states[path].st_mtime):
        total += states[path].st_size
        if total > _MOST_BYTES or time.time() - states[path].st_mtime > _MOST_SECONDS:
            path.unlink(missing_ok=True)
