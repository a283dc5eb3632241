"""The files that a command reads and writes."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from selftaught.cli.console import problem_list
from selftaught.errors import InputError
from selftaught.writing.checks import check_outputs

if TYPE_CHECKING:
    from selftaught.models.model import Model


def as_paths(sources: list[str] | None) -> list[Path]:
    """In a list, the library would take a string that names no file for a text."""
    if "" in (sources or ()):
        raise InputError("a path is an empty string")
    return [Path(source) for source in sources or ()]


def read_for(model: "Model | None", sources: list[str], output: Path | None, **options: Any) -> Any:
    """The samples as `model` takes them, if there is one; checked against the command's `output`."""
    from selftaught.reading import as_samples

    like = None if model is None else model.schema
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


def load_model(path: Path, jobs: int | None, features_too: bool = False) -> "Model":
    from selftaught.data.suffixes import COLLECTIONS, suffix
    from selftaught.execution import thread_count
    from selftaught.models.loading import open_file
    from selftaught.models.model import Model
    from selftaught.store import is_model_file

    thread_count(jobs)
    if suffix(path.name) in COLLECTIONS and path.is_file() and not is_model_file(path):
        raise InputError(f"{path} is not a selftaught model; MODEL comes first, and is a file that fit wrote")
    model = open_file(path)
    if not isinstance(model, Model):
        raise InputError(f"{path} holds a bare {type(model).__name__}, not a model that fit wrote")
    if not (model.predictor or features_too):
        raise InputError(f"{path} holds features that learn wrote, not a model that fit wrote")
    return model.with_arguments(n_jobs=jobs)


def write_table(output: Path | None, rows: Iterable[Sequence[str]], encoding: str | None = None) -> None:
    from selftaught.writing.files import save_table, write_csv

    if output is None:
        write_csv(sys.stdout.buffer, rows, encoding=encoding)
    else:
        save_table(output, rows, encoding)
