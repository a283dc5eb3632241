"""A folder tree of one-sample files. Its subfolders are classes, and theirs are groups."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from selftaught.data.items import file_samples
from selftaught.data.lists import holds_many
from selftaught.data.messages import listing, notice
from selftaught.data.samples import Labelled
from selftaught.data.schema import PLURALS, Request
from selftaught.data.spelling import tidy
from selftaught.data.suffixes import COLLECTIONS, kind_of_file, suffix
from selftaught.errors import InputError

_CLUTTER = {"__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information", "lost+found"}
_CLUTTER |= {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "_success"}
_SPLITS = {"train", "test", "val", "valid", "validation", "dev"}
_NOTES = re.compile(r"(readme|licen[cs]e|copying)(\.(txt|md))?", re.IGNORECASE)
_DIGITS = re.compile(r"([0-9]+)")


def list_files(folder: Path) -> list[str]:
    """Relative names of the visible files, in natural order (2 before 10) on any disk."""
    names = list(_walk(folder, "", frozenset()))
    if not names:
        raise InputError("the folder holds no files")
    return names


def collections_among(folder: Path, names: list[str], request: Request) -> list[str]:
    """The tables or arrays that a folder is made of, unless it is one of single samples."""
    endings = set(COLLECTIONS) - {".json"}  # beside other files, JSON is mostly metadata
    shards = [name for name in names if suffix(name) in endings]
    singles = [name for name in names if kind_of_file(name, request.kind)]
    either = [name for name in singles if suffix(name) in endings]
    if either and all(holds_many(folder / name, request) for name in {either[0], either[-1]}):
        singles = [name for name in singles if suffix(name) not in endings]
    else:
        shards = [name for name in shards if not kind_of_file(name, request.kind)]
    return shards if len(shards) > len(singles) else []


def read_folder(folder: Path, names: list[str], request: Request) -> Labelled:
    names = _of_one_kind(folder, names, request)
    base = folder.absolute()
    samples = file_samples([base / name for name in names], names, request)
    parts = [name.split("/") for name in names]
    if not request.labelled or all(len(part) == 1 for part in parts):
        return samples, None
    if loose := [part[0] for part in parts if len(part) == 1]:
        notice(f"{folder}: has no labels, since {listing(loose)} lie outside its class folders")
        return samples, None
    tops = {part[0].lower() for part in parts}
    if "train" in tops and tops <= _SPLITS and all(len(part) > 2 for part in parts):
        notice(f"{folder}: has no labels, since {listing(sorted(tops))} are splits; give one of them")
        return samples, None
    if empty := sorted({entry.name for entry in _entries(folder) if entry.is_dir()} - {p[0] for p in parts}):
        notice(f"{folder}: no {PLURALS[samples.kind]} in {listing(empty)}, so no such class")
    if any(len(part) > 2 for part in parts):
        samples = replace(samples, groups=np.array([p[1] if len(p) > 2 else "/".join(p) for p in parts]))
    return samples, np.array([tidy(part[0]) for part in parts])


def _of_one_kind(folder: Path, names: list[str], request: Request) -> list[str]:
    kinds = [kind_of_file(name, request.kind) for name in names]
    counts = Counter(kinds)
    # Pictures and sounds often have a note or a table each, so they win unless they are rare.
    kind = max(PLURALS, key=lambda kind: counts[kind] * (3 if kind in ("image", "audio") else 1))
    if not counts[kind]:
        raise InputError(f"holds no images, audio, .txt files, recordings or tables, only {listing(names)}")
    if request.kind and 10 * counts[request.kind] > counts[kind]:
        kind = request.kind
    request.check_kind(kind)
    if others := [name for name, own in zip(names, kinds, strict=True) if own != kind]:
        notice(f"{folder}: passed over what is not {PLURALS[kind]}: {listing(others, 3)}")
    return [name for name, own in zip(names, kinds, strict=True) if own == kind]


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    if (real := folder.resolve()) in above:  # a link back up the tree
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", above | {real})
        elif (entry.is_file() or entry.is_symlink()) and not _NOTES.fullmatch(entry.name):
            yield prefix + entry.name


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            visible = [
                e for e in entries if not e.name.startswith((".", "~$")) and e.name.lower() not in _CLUTTER
            ]
    except OSError as error:
        raise InputError(f"cannot list {folder}: {error.strerror}") from None
    return sorted(visible, key=lambda entry: (_natural(entry.name), entry.name))


def _natural(name: str) -> list[str | int]:
    return [int(part) if odd % 2 else part for odd, part in enumerate(_DIGITS.split(name.casefold()))]
