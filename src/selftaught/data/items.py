"""Samples from a sequence of single items: files, arrays, clips or texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from selftaught.data.decoders import decode_item
from selftaught.data.samples import Samples
from selftaught.data.schema import PLURALS, Mismatch, Request, Schema
from selftaught.data.sources import Held, Source
from selftaught.data.suffixes import kind_of_file
from selftaught.data.survey import probes, usual_images, usual_signals
from selftaught.errors import InputError


def item_samples(source: Source, count: int, kind: str, request: Request) -> Samples:
    """The schema is the one that most items have; any that differs is unreadable later."""
    request.check_kind(kind)
    if kind not in ("image", "signal"):
        return Samples(request.like or Schema(kind), source, range(count), encoding=request.encoding)
    if request.like:
        _check_fit(probes(source, count), request.like, request.encoding)
        return Samples(request.like, source, range(count), encoding=request.encoding)
    schema, guesses = (usual_images if kind == "image" else usual_signals)(probes(source, count), request)
    return Samples(schema, source, range(count), encoding=request.encoding, guesses=guesses)


def file_samples(paths: list[Path], names: Sequence[str], request: Request) -> Samples:
    """One sample per file, all of the kind that most of their names point to."""
    kinds = Counter(kind_of_file(path.name, request.kind) for path in paths)
    kind = max(PLURALS, key=lambda kind: kinds[kind])
    if not kinds[kind]:
        if request.kind in (None, "table"):
            raise InputError(f"cannot tell what kind of file {names[0]!r} is; say it with --kind")
        kind = str(request.kind)
    return item_samples(Held(paths, names), len(paths), kind, request)


def _check_fit(items: Iterable[Any], like: Schema, encoding: str | None) -> None:
    """Refuse the whole source if no readable probe has the model's channels."""
    mismatch = None
    for item in items:
        try:
            decode_item(item, like, encoding, min_side=1)
            return
        except Mismatch as error:
            mismatch = error
        except InputError:
            continue
    if mismatch:
        raise mismatch
