"""Finished steps of a long run, kept on disk under a digest of their inputs."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import selftaught
from selftaught.errors import InputError
from selftaught.store.file import read_model, write_model

Result = TypeVar("Result")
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
            for step in [*home.glob("*.selftaught-step"), *home.glob(".selftaught-*.part")]:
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
    digest = hashlib.sha256(selftaught.__version__.encode())  # another release may compute steps differently
    for part in inputs:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    path = folder / f"{digest.hexdigest()}.selftaught-step"
    with suppress(InputError, OSError):
        return read_model(path)
    result = step()
    with suppress(InputError, OSError):
        folder.mkdir(exist_ok=True)
        write_model(path, result)
    return result
