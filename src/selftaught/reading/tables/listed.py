"""The files that a table's column names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path
from urllib.parse import unquote

from selftaught.data.messages import listing
from selftaught.data.suffixes import kind_of_file, traits_of_file
from selftaught.errors import InputError

_PROBES = 20
_DEEPEST, _MOST_SEARCHED = 4, 2_000_000  # folders and files below a table
_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")  # which labelling tools put before a name
_ELSEWHERE = re.compile(r"/|[A-Za-z]:/|\w+://")  # a path on another machine, or an address


def resolve(names: list[str], table: Path | None, kind: str | None) -> list[Path]:
    if files := find_files(names, table, kind):
        return files
    raise InputError(
        f"none of its files exists ({listing([name for name in names if name], 2)}), with any ending, in or "
        "below the table's folder. If the other columns are the features, use --kind table"
    )


def find_files(names: list[str], table: Path | None, kind: str | None) -> list[Path]:
    """Find the named files from the table's folder; failing that, the working folder, or further down."""
    names = [name.replace("\\", "/") if "\\" in name else name for name in names]
    home = table.absolute().parent if table else Path.cwd()
    probes = [name for name in names[:: max(1, len(names) // _PROBES)] if name]
    for base in (home, Path.cwd()):
        if any(os.path.isfile(base / name) for name in probes):  # noqa: PTH113  (Path raises at odd names)
            return [base / name for name in names]
    index = _files_below(home, kind) if probes else {}
    found = [_matches(name, index) for name in names]
    if not any(found):
        return []
    table_name = table.name.split(".")[0] if table else ""
    chosen = _preferred(found, table_name)
    if twice := next((paths for paths in chosen if len(paths) > 1), None):
        raise InputError(f"its files could be any of {listing(sorted(twice), 3)}; give their paths in full")
    return [home / (paths[0] if paths else name) for name, paths in zip(names, chosen, strict=True)]


def _files_below(home: Path, kind: str | None) -> dict[str, list[str]]:
    """Relative paths by their last part, with and without its ending."""
    index = defaultdict(list)
    for folder, name in islice(_walk(home), _MOST_SEARCHED):
        index[name].append(folder + name)
        if (found := kind_of_file(name, kind)) and found == (kind or found):
            stem = name.rpartition(".")[0]
            for key in {stem, stem.lstrip("0") or "0" if stem.isdecimal() else stem}:  # 007 is saved as 7
                index[key].append(folder + name)
    return index


def _walk(home: Path) -> Iterator[tuple[str, str]]:
    for folder, folders, files in os.walk(home, followlinks=True):
        parts = Path(folder).relative_to(home).parts
        folders[:] = [name for name in folders if len(parts) < _DEEPEST and not name.startswith((".", "__"))]
        prefix = "".join(f"{part}/" for part in parts)
        yield from ((prefix, name) for name in files)


def _matches(name: str, index: dict[str, list[str]]) -> list[str]:
    """The paths that end as `name` does. Of one from another machine, as much as possible must agree."""
    if not _ELSEWHERE.match(name):
        folder, _, last = name.removeprefix("./").rpartition("/")
        return [
            path
            for path in index.get(last, ())
            if f"/{path}".rpartition("/")[0].endswith(f"/{folder}" if folder else "")
        ]
    parts = re.split("[/=]", unquote(name))
    paths = index.get(parts[-1]) or index.get(_UPLOAD_PREFIX.sub("", parts[-1]), [])
    pairs = (zip(parts[-2::-1], path.split("/")[-2::-1], strict=False) for path in paths)
    shared = [sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], folders)) for folders in pairs]
    return [path for path, count in zip(paths, shared, strict=True) if count == max(shared)]


def _preferred(found: list[list[str]], table: str) -> list[list[str]]:
    """Narrow the matches to a folder named like the table, and then to pictures and sounds over notes."""
    for is_better in (
        lambda path: any(part.split("_")[0] == table or part == table for part in path.split("/")[:-1]),
        lambda path: traits_of_file(path).is_media,
    ):
        if any(len(paths) > 1 for paths in found):
            better = [list(filter(is_better, paths)) for paths in found]
            found = better if any(better) else found
    return found
