"""Results kept on disk under a digest of their inputs. A damaged or unwritable cache costs only time.

A large result is a file in a `FileCache`. Embeddings are too many for a file each, so they share an SQLite
file. Only its owner can open the user's cache folder.
"""

import hashlib
import logging
import math
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

import selftaught
from selftaught.errors import InputError
from selftaught.store.file import read_model, write_model

CACHE_VARIABLE, LIMIT_VARIABLE = "SELFTAUGHT_CACHE", "SELFTAUGHT_CACHE_MB"
_USUAL_MEGABYTES = 1000  # about 250,000 photos
_MOST_SECONDS = 30 * 24 * 3600  # features of the user's data should not lie about for ever
_FAILURES = InputError, OSError, RuntimeError  # the last for a user without a home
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
    """The user's cache folder, made if need be. OSError or RuntimeError says that there can be none."""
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


def digest(inputs: Iterable[Any]) -> str:
    """A name for the result of these inputs. It differs between releases, since the result may."""
    hashed = hashlib.sha256(selftaught.__version__.encode())
    for part in inputs:
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
    return hashed.hexdigest()


@dataclass(frozen=True)
class FileCache:
    """A folder of stored objects by name. Another process may remove it at any moment."""

    folder: Path
    megabytes: float | None = None  # without a limit, nothing is ever dropped

    @classmethod
    def of_user(cls, name: str) -> "FileCache | None":
        """A subfolder of the user's cache; None if that is switched off, or cannot be made."""
        if megabytes := cache_megabytes():
            with suppress(*_FAILURES):
                return cls(cache_folder() / name, megabytes)
        return None

    def load(self, name: str, modules: Sequence[str] = ()) -> Any:
        """The object of that name, or None. `modules` define its classes."""
        with suppress(OSError):
            os.utime(self.folder / name)
        with suppress(*_FAILURES):
            return read_model(self.folder / name, modules)
        return None

    def store(self, name: str, value: Any) -> None:
        with suppress(*_FAILURES):
            self.folder.mkdir(0o700, exist_ok=True)
            write_model(self.folder / name, value)
            if self.megabytes:
                self._trim(1e6 * self.megabytes)

    def _trim(self, most_bytes: float) -> None:
        """Remove what has long been unused, and then what was used longest ago until the rest fits."""
        states, total = {path: path.stat() for path in self.folder.iterdir()}, 0
        for path in sorted(states, key=lambda path: -states[path].st_mtime):
            total += states[path].st_size
            if total > most_bytes or time.time() - states[path].st_mtime > _MOST_SECONDS:
                path.unlink(missing_ok=True)


def cached_embeddings(how: Any, inputs: Sequence[Any], embed: Callable[[list[Any]], Any]) -> np.ndarray:
    """A float32 row per text or array. `embed` gets those that are new under the settings `how`."""
    keys = [_key(how, one) for one in inputs]
    with _lock:
        found = _database().read(keys)
    if new := {key: one for key, one in zip(keys, inputs, strict=True) if key not in found}:
        rows = dict(zip(new, np.asarray(embed(list(new.values())), "<f4"), strict=True))
        with _lock:
            _database().write(rows)
        found |= rows
    return np.array([found[key] for key in keys], np.float32)


def _key(how: Any, one: str | np.ndarray) -> bytes:
    form, content = ("", one.encode(errors="replace")) if isinstance(one, str) else (one.shape, one.tobytes())
    return hashlib.sha256(repr((how, form)).encode() + content).digest()


class _Database:
    """Rows by key. It drops those used longest ago, and goes on in memory once its file fails."""

    def __init__(self, megabytes: float) -> None:
        self._use_memory()
        if megabytes:
            try:
                path = cache_folder() / "embeddings.sqlite"
                path.touch(0o600)
                self._use(path, megabytes)
            except (*_FAILURES, sqlite3.Error) as error:
                self._give_up(error)

    def read(self, keys: list[bytes]) -> dict[bytes, np.ndarray]:
        select, now = "SELECT key, used, vector FROM embeddings WHERE key = ?", time.time()
        try:
            rows = [row for key in keys for row in self.connection.execute(select, [key])]
            if stale := [(now, key) for key, used, _ in rows if used < now - _REFRESH_SECONDS]:
                with self.connection:
                    self.connection.executemany("UPDATE embeddings SET used = ? WHERE key = ?", stale)
        except sqlite3.Error as error:
            self._give_up(error)
            return {}
        return {key: np.frombuffer(vector, "<f4") for key, _, vector in rows}

    def write(self, rows: dict[bytes, np.ndarray]) -> None:
        entries = [(key, time.time(), row.tobytes()) for key, row in rows.items()]
        try:
            with self.connection:
                self.connection.executemany("REPLACE INTO embeddings VALUES (?, ?, ?)", entries)
                while self._n_bytes() > self.most_bytes and self._drop_oldest():
                    pass
        except sqlite3.Error as error:
            self._give_up(error)

    def _use(self, path: Path | str, megabytes: float) -> None:
        self.path, self.most_bytes = path, megabytes * 1e6
        self.connection = sqlite3.connect(path, _SECONDS_TO_WAIT, check_same_thread=False)
        self.connection.executescript(_SETUP)

    def _use_memory(self) -> None:
        self._use(":memory:", _MEGABYTES_IN_MEMORY)

    def _give_up(self, error: Exception) -> None:
        advice = f"; delete {self.path} if this lasts" if isinstance(self.path, Path) else ""
        logging.getLogger("selftaught").info(f"embeddings are not kept for later runs: {error}{advice}")
        self._use_memory()

    def _n_bytes(self) -> int:
        pages, free, size = (
            self.connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size

    def _drop_oldest(self) -> int:
        (n_rows,) = self.connection.execute("SELECT COUNT(*) FROM embeddings").fetchone()
        drop = "DELETE FROM embeddings WHERE rowid IN (SELECT rowid FROM embeddings ORDER BY used LIMIT ?)"
        return self.connection.execute(drop, [math.ceil(_DROPPED_SHARE * n_rows)]).rowcount


def _database() -> _Database:
    """The open database. A forked process, or other settings, get a new connection."""
    places = (os.environ.get(name) for name in (CACHE_VARIABLE, "XDG_CACHE_HOME"))
    return _opened(cache_megabytes(), os.getpid(), *places)


@lru_cache(maxsize=1)
def _opened(megabytes: float, *_: Any) -> _Database:
    return _Database(megabytes)
