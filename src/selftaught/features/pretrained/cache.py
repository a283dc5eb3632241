"""Embeddings kept by a digest of what was embedded, in one SQLite file that only its owner can read."""

import hashlib
import logging
import math
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.errors import InputError

CACHE_VARIABLE, LIMIT_VARIABLE = "SELFTAUGHT_CACHE", "SELFTAUGHT_CACHE_MB"
_USUAL_MEGABYTES = 1000  # about 250,000 photos
_MEGABYTES_IN_MEMORY = 100  # without a file; enough for all that one fit embeds
_DROPPED_SHARE = 0.1  # of a full cache at a time, so that dropping is rare
_SECONDS_TO_WAIT = 30  # for another process's write
_REFRESH_SECONDS = 3600  # a time of use this recent is left alone, so that most reads write nothing
_SETUP = """
PRAGMA auto_vacuum = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, used REAL, vector BLOB);
CREATE INDEX IF NOT EXISTS by_use ON embeddings (used);
"""
_lock = threading.Lock()


def cache_folder() -> Path:
    """Made if need be. Raises OSError or RuntimeError for a user who has nowhere to write."""
    chosen, common = os.environ.get(CACHE_VARIABLE), os.environ.get("XDG_CACHE_HOME")
    folder = Path(chosen or Path(common or "~/.cache", "selftaught")).expanduser()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def cache_megabytes() -> float:
    """The most that may be kept on disk."""
    given = os.environ.get(LIMIT_VARIABLE) or str(_USUAL_MEGABYTES)
    if not given.replace(".", "", 1).isdecimal():
        raise InputError(f"{LIMIT_VARIABLE} must be a number of megabytes, or 0 for none, not {given!r}")
    return float(given)


def cached(how: Any, inputs: Sequence[Any], embed: Callable[[list[Any]], Any]) -> np.ndarray:
    """A float32 row per text or array. `embed` gets those that are new under the settings `how`."""
    keys = [_key(how, one) for one in inputs]
    with _lock:
        found = _store().read(keys)
    if new := {key: one for key, one in zip(keys, inputs, strict=True) if key not in found}:
        rows = dict(zip(new, np.asarray(embed(list(new.values())), "<f4"), strict=True))
        with _lock:
            _store().write(rows)
        found |= rows
    return np.array([found[key] for key in keys], np.float32)


def _key(how: Any, one: str | np.ndarray) -> bytes:
    form, content = ("", one.encode(errors="replace")) if isinstance(one, str) else (one.shape, one.tobytes())
    return hashlib.sha256(repr((how, form)).encode() + content).digest()


class _Store:
    """Drops the rows that were used longest ago. Once its file fails, it goes on in memory."""

    def __init__(self, megabytes: float) -> None:
        self._use_memory()
        if megabytes:
            try:
                path = cache_folder() / "embeddings.sqlite"
                path.touch(0o600)
                self._use(path, megabytes)
            except (OSError, RuntimeError, sqlite3.Error) as error:
                self._give_up(error)

    def read(self, keys: list[bytes]) -> dict[bytes, np.ndarray]:
        select, now = "SELECT key, used, vector FROM embeddings WHERE key = ?", time.time()
        try:
            rows = [row for key in keys for row in self.database.execute(select, [key])]
            if stale := [(now, key) for key, used, _ in rows if used < now - _REFRESH_SECONDS]:
                with self.database:
                    self.database.executemany("UPDATE embeddings SET used = ? WHERE key = ?", stale)
        except sqlite3.Error as error:
            self._give_up(error)
            return {}
        return {key: np.frombuffer(vector, "<f4") for key, _, vector in rows}

    def write(self, rows: dict[bytes, np.ndarray]) -> None:
        entries = [(key, time.time(), row.tobytes()) for key, row in rows.items()]
        try:
            with self.database:
                self.database.executemany("REPLACE INTO embeddings VALUES (?, ?, ?)", entries)
                while self._n_bytes() > self.most_bytes and self._drop_oldest():
                    pass
        except sqlite3.Error as error:
            self._give_up(error)

    def _use(self, path: Path | str, megabytes: float) -> None:
        self.path, self.most_bytes = path, megabytes * 1e6
        self.database = sqlite3.connect(path, _SECONDS_TO_WAIT, check_same_thread=False)
        self.database.executescript(_SETUP)

    def _use_memory(self) -> None:
        self._use(":memory:", _MEGABYTES_IN_MEMORY)

    def _give_up(self, error: Exception) -> None:
        advice = f"; delete {self.path} if this lasts" if isinstance(self.path, Path) else ""
        logging.getLogger("selftaught").info(f"embeddings are not kept for later runs: {error}{advice}")
        self._use_memory()

    def _n_bytes(self) -> int:
        pages, free, size = (
            self.database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size

    def _drop_oldest(self) -> int:
        (n_rows,) = self.database.execute("SELECT COUNT(*) FROM embeddings").fetchone()
        drop = "DELETE FROM embeddings WHERE rowid IN (SELECT rowid FROM embeddings ORDER BY used LIMIT ?)"
        return self.database.execute(drop, [math.ceil(_DROPPED_SHARE * n_rows)]).rowcount


def _store() -> _Store:
    """A forked process, or other settings, get a connection of their own."""
    places = (os.environ.get(name) for name in (CACHE_VARIABLE, "XDG_CACHE_HOME"))
    return _opened(cache_megabytes(), os.getpid(), *places)


@lru_cache(maxsize=1)
def _opened(megabytes: float, *_: Any) -> _Store:
    return _Store(megabytes)
