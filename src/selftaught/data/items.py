"""Samples from a sequence of single items: files, arrays, clips or texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.data.decoders import decode_item, item_schema
from selftaught.data.samples import Samples
from selftaught.data.schema import PLURALS, Mismatch, Request, Schema
from selftaught.data.sources import Held, Source
from selftaught.data.suffixes import kind_of_file
from selftaught.errors import InputError

_PROBES = 5


def item_samples(source: Source, count: int, kind: str, request: Request) -> Samples:
    """A few items spread over the source stand for all; any that differs is unreadable later."""
    request.check_kind(kind)
    rows = np.unique(np.linspace(0, count - 1, _PROBES if kind in ("image", "signal") else 0, dtype=int))
    probes = (source.fetch(np.array([row]))[0][0] for row in rows)
    if request.like:
        _check_fit(probes, request.like, request.encoding)
    schema = request.like or _usual_schema(probes, kind, request.encoding)
    return Samples(schema, source, range(count), encoding=request.encoding)


def file_samples(paths: list[Path], names: Sequence[str], request: Request) -> Samples:
    """One sample per file, all of the kind that most of their names point to."""
    kinds = Counter(kind_of_file(path.name, request.kind) for path in paths)
    kind = max(PLURALS, key=lambda kind: kinds[kind])
    if not kinds[kind]:
        if request.kind in (None, "table"):
            raise InputError(f"cannot tell what kind of file {names[0]!r} is; say it with --kind")
        kind = str(request.kind)
    return item_samples(Held(paths, names), len(paths), kind, request)


def _usual_schema(probes: Iterable[Any], kind: str, encoding: str | None) -> Schema:
    seen: Counter[Schema] = Counter()
    for item in probes:
        with suppress(InputError):
            seen[item_schema(item, kind, encoding)] += 1
    return seen.most_common(1)[0][0] if seen else Schema(kind)


def _check_fit(probes: Iterable[Any], like: Schema, encoding: str | None) -> None:
    """Refuse the whole source if no readable probe has the model's channels."""
    mismatch = None
    for item in probes:
        try:
            decode_item(item, like, encoding, min_side=1)
            return
        except Mismatch as error:
            mismatch = error
        except InputError:
            continue
    if mismatch:
        raise mismatch
