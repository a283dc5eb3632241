"""A list may be the samples themselves, a file for each, or several sources."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.data.messages import parsing
from selftaught.data.samples import Pool, Samples
from selftaught.data.schema import Request, plain_name
from selftaught.data.suffixes import COLLECTIONS, TABLES, kind_of_file, suffix
from selftaught.errors import InputError

_PROBES = 20


def listed(source: Any) -> Any:
    """A tuple, a series or a 1-D array of texts or objects as a list; anything else as it is."""
    if isinstance(source, tuple):
        return list(source)
    if getattr(source, "ndim", 0) == 1 and getattr(source.dtype, "kind", "") in ("O", "U", "T"):
        return source.tolist()
    return source


def are_sources(items: list[Any], request: Request) -> bool:
    """Whether a list names where the samples are, and is not itself the samples."""
    if not items or not all(isinstance(item, str) for item in items):
        frames = not request.traits.is_signal and any(hasattr(item, "columns") for item in items[:1])
        blocks = all(getattr(item, "ndim", 0) == request.traits.set_axes for item in items)
        return bool(items) and (
            frames or blocks or any(isinstance(i, os.PathLike | Samples | Pool) for i in items)
        )
    probes = items[:: max(1, len(items) // _PROBES)]
    # Whatever their endings, the names of existing files would make a model of nothing but names.
    if len(set(probes)) > 1 and 2 * sum(map(os.path.isfile, probes)) > len(probes):
        return True
    if not request.traits.is_text:
        return (any if request.kind else all)(map(_looks_like_path, items))
    if not all(map(_looks_like_path, items)) or (len(items) == 1 and items[0].isalnum()):
        return False  # a lone word is a text, even if a folder is called that
    return any(map(os.path.exists, items)) or all(suffix(i) in TABLES and " " not in i for i in items)


def _looks_like_path(text: str) -> bool:
    if len(text) > 1000 or "\n" in text or "://" in text or not text.strip("./ "):
        return False
    return bool(kind_of_file(text)) or suffix(text) in COLLECTIONS or os.path.isdir(text)  # noqa: PTH112


def is_single_file(source: Any, request: Request, alone: bool) -> bool:
    """Whether a list's item is one sample's file. A CSV or .npy file is so only among others of its kind."""
    if not isinstance(source, str | os.PathLike):
        return False
    name = os.fspath(source)
    kind = kind_of_file(name, request.kind)
    if suffix(name) in COLLECTIONS:
        return bool(kind) and kind == request.kind and not alone and not holds_many(Path(name), request)
    takes_any_file = request.traits.is_media or request.traits.is_text
    return bool(kind) or (takes_any_file and os.path.isfile(name))  # noqa: PTH113


def holds_many(path: Path, request: Request, telling: tuple[str, ...] = ("text",)) -> bool:
    """Whether a .npy or CSV file plainly holds many samples, and not one recording or image.

    A table does if it has one of the `telling` columns.
    """
    try:
        if suffix(path.name) == ".npy":
            with parsing("a .npy file"):
                return np.load(path, mmap_mode="r").ndim >= (request.traits.set_axes or 3)
        if request.kind:
            return False
        from selftaught.reading.sheets.formats import open_sheet

        with open_sheet(path, request) as sheet:
            return not set(map(plain_name, telling)).isdisjoint(map(plain_name, sheet.names))
    except InputError:  # reported when it is read as a sample
        return False
