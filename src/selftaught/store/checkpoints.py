"""Finished steps of a long run, kept on disk under a digest of their inputs."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from selftaught.errors import InputError
from selftaught.store.cache import FileCache, digest

Result = TypeVar("Result")
_SUFFIX = ".selftaught-step"
_folder: ContextVar[Path | None] = ContextVar("checkpoints", default=None)


@contextmanager
def checkpoints(folder: str | os.PathLike[str] | None) -> Iterator[None]:
    """Keep each `resumable` step in `folder` until the whole block has succeeded.

    Another run may share the folder, and clear it at any moment. That costs only the chance to resume.
    """
    if folder is None:
        yield
        return
    home = Path(folder)
    if home.is_file():
        raise InputError(f"cannot keep checkpoints in {home}: it is a file")
    with suppress(FileExistsError):
        home.mkdir()
    token = _folder.set(home)
    try:
        yield
        with suppress(OSError):
            for step in [*home.glob(f"*{_SUFFIX}"), *home.glob(".selftaught-*.part")]:
                step.unlink(missing_ok=True)
    finally:
        _folder.reset(token)
        with suppress(OSError):  # it stays if anything is left in it
            home.rmdir()


def resumable(step: Callable[[], Result], inputs: Iterable[Any]) -> Result:
    """`step()`, or its result from an interrupted run that had the same `inputs`."""
    folder = _folder.get()
    if folder is None:
        return step()
    steps, name = FileCache(folder), digest(inputs) + _SUFFIX
    if (result := steps.load(name)) is None:
        steps.store(name, result := step())
    return result
