"""Checks of an output's place, made before any long work."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from selftaught.errors import InputError
from selftaught.writing.earlier import Product


def check_outputs(outputs: Sequence[Path | None], inputs: Iterable[str | Path]) -> None:
    """Before any long work: each output can be written, and would overwrite nothing that is needed."""
    from selftaught.store import check_writable

    paths = [path for path in outputs if path]
    for path in paths:
        try:
            check_writable(path)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"cannot write two things to {paths[0]}")
    existing = [path for path in paths if path.is_file()]
    for source in inputs if existing else ():
        for path in existing:
            if _same(path, source):
                raise InputError(f"cannot write {path}: it is also an input")


def check_not_among(output: Path | None, sources: list[str], samples: Any) -> None:
    """The output is none of the samples, and the next run would not take it for one."""
    from selftaught.data.suffixes import COLLECTIONS, kind_of_file, suffix

    check_outputs([output], samples.source.files())
    if output is None or output.name.startswith("."):
        return
    in_tables = samples.locate(0)[1] is not None
    if suffix(output.name) in COLLECTIONS if in_tables else kind_of_file(output.name) == samples.kind:
        check_not_inside(output, sources)


def check_not_inside(output: Path, sources: list[str]) -> None:
    for source in sources:
        if any(_same(folder, source) for folder in output.resolve().parents):
            raise InputError(f"cannot write {output}: inside {source}, it would be read as a sample")


def check_table_output(output: Path | None, inputs: Iterable[str | Path], product: Product) -> None:
    check_outputs([output], inputs)
    if output and output.suffix.lower() in (".xlsx", ".xls", ".parquet", ".json", ".jsonl", ".npz", ".gz"):
        raise InputError(f"cannot write {output}: the table is CSV, so end its name in .csv or .tsv")
    product.check(output)


def _same(output: Path, source: str | Path) -> bool:
    try:
        return output.samefile(source)
    except (OSError, ValueError):
        return False
