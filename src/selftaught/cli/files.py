"""The files that a command reads and writes."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from selftaught.cli.console import problem_list
from selftaught.errors import InputError
from selftaught.writing.checks import check_outputs


def as_paths(sources: list[str] | None) -> list[Path]:
    """In a list, the library would take a string that names no file for a text."""
    if "" in (sources or ()):
        raise InputError("a path is an empty string")
    return [Path(source) for source in sources or ()]


def read_for(model: Any, sources: list[str], output: Path | None, **options: Any) -> Any:
    """The samples as `model` takes them, if there is one; checked against the command's `output`."""
    from selftaught.reading import as_samples

    like = None if model is None else model.schema_
    samples = as_samples(as_paths(sources) if sources[1:] else sources[0], like=like, **options)
    check_outputs([output], sources, samples=samples)
    return samples


def refuse_unreadable(unreadable: dict[str, str], consequence: str) -> None:
    if unreadable:
        raise InputError(
            f"{len(unreadable):,} of the samples could not be read ({consequence}):{problem_list(unreadable)}"
        )


def checkpoint_beside(output: Path) -> Path | None:
    is_stream = output.exists() and not output.is_file()
    return None if is_stream else output.with_name(f".{output.name}.checkpoint")


def load_model(path: Path, jobs: int | None, needs: str) -> Any:
    """`needs` is the method that the command will call."""
    from selftaught.classifier import load
    from selftaught.data.suffixes import COLLECTIONS, suffix
    from selftaught.execution import thread_count
    from selftaught.store import is_model_file

    thread_count(jobs)
    if suffix(path.name) in COLLECTIONS and path.is_file() and not is_model_file(path):
        raise InputError(f"{path} is not a selftaught model; MODEL comes first, and is a file that fit wrote")
    model = load(path)
    if not hasattr(model, needs):
        is_features = hasattr(model, "encode_blocks")
        what = "features that learn wrote" if is_features else f"a bare {type(model).__name__}"
        raise InputError(f"{path} holds {what}, not a model that fit wrote")
    model.n_jobs = jobs
    return model


def write_table(output: Path | None, rows: Iterable[Sequence[str]], encoding: str | None = None) -> None:
    from selftaught.writing.files import save_table, write_csv

    if output is None:
        write_csv(sys.stdout.buffer, rows, encoding=encoding)
    else:
        save_table(output, rows, encoding)
