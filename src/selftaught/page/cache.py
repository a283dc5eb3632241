"""A pool's encoded samples, kept between runs."""

from itertools import chain
from typing import Any

from selftaught.data import Samples
from selftaught.features.decoded import file_states
from selftaught.features.kinds import stored_modules
from selftaught.store.cache import FileCache, digest


class Cache:
    """One pool's entry in the user's cache. A pool that is in no file has none."""

    def __init__(self, pool: Samples, settings: Any) -> None:
        self.kind = pool.kind
        self.files = FileCache.of_user("label") if pool.source.files() else None
        self.name = digest(chain([settings], file_states(pool))) if self.files else ""

    def load(self) -> Any:
        """What was stored, or None."""
        return self.files and self.files.load(self.name, list(stored_modules(self.kind)))

    def store(self, value: Any) -> None:
        if self.files:
            self.files.store(self.name, value)
