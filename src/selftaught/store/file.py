"""One safetensors file per model, with our header and a checksum in its metadata."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from selftaught.errors import InputError
from selftaught.store.atomic import replacing
from selftaught.store.tree import flatten, import_classes, rebuild
from selftaught.store.upgrade import upgraded

FORMAT_VERSION = 3
MOST_BYTES = 4_000_000_000


def write_model(path: str | os.PathLike[str], model: Any) -> None:
    """Write `model` atomically: on any failure, an existing file stays as it was."""
    arrays: dict[str, np.ndarray] = {}
    header = json.dumps(flatten(model, arrays), separators=(",", ":"))
    _check_size(path, len(header) + sum(array.nbytes for array in arrays.values()))
    metadata = {"selftaught": str(FORMAT_VERSION), "header": header, "sha256": _checksum(header, arrays)}
    try:
        content = save(arrays, metadata)
    except SafetensorError as error:  # it takes at most 100 MB of names, and no long doubles
        raise InputError(f"cannot write {path}: a model file cannot hold this model ({error})") from None
    with replacing(path) as file:
        file.writelines(_in_fixed_order(content))


def read_model(path: str | os.PathLike[str], modules: Iterable[str] = ()) -> Any:
    """The object that `write_model` wrote. Reading runs no code from the file.

    `modules` define stored classes, and are imported in turn only while a class is still unknown.
    """
    if not Path(path).is_file():
        raise InputError(
            f"{path} is not a model file: " + ("it is a folder" if Path(path).is_dir() else "no such file")
        )
    _check_size(path, Path(path).stat().st_size - 10**8)  # allowing for the file's own index
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            version = int(metadata["selftaught"])
            if version <= FORMAT_VERSION:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  (not a dict)
                if metadata["sha256"] != _checksum(metadata["header"], arrays):
                    raise ValueError("its checksum does not match")
                tree = upgraded(json.loads(metadata["header"]), version)
                import_classes(json.dumps(tree, separators=(",", ":")), modules)
                return rebuild(tree, arrays)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    except MemoryError:
        raise InputError(f"cannot read {path}: it needs more memory than is free") from None
    except Exception as error:  # whatever building an object from wrong parts may raise
        raise InputError(
            f"{path} is damaged, from a newer release, or not a selftaught model ({error})"
        ) from None
    raise InputError(
        f"{path} has model format {version}, newer than this release's {FORMAT_VERSION}: upgrade selftaught"
    )


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Whether `path` claims to be one, whatever its name."""
    return "selftaught" in _metadata(path)


def stored_class(path: str | os.PathLike[str]) -> str | None:
    """The stored name of the object that `path` claims to hold; for a model, that of its estimator."""
    pattern = r'\{"class":"(?:model","fields":\{"estimator":")?([^"]+)"'
    match = re.match(pattern, _metadata(path).get("header", ""))
    return match[1] if match else None


def stored_kind(path: str | os.PathLike[str]) -> str | None:
    """The kind of data that the model in `path` claims to take."""
    match = re.search(r'\{"class":"schema","fields":\{"kind":"([^"]+)"', _metadata(path).get("header", ""))
    return match[1] if match else None


def _metadata(path: str | os.PathLike[str]) -> dict[str, str]:
    try:
        if not Path(path).is_file():
            return {}
        with safe_open(path, "numpy") as file:
            return file.metadata() or {}
    except (OSError, SafetensorError):
        return {}


def _in_fixed_order(content: bytes) -> list[bytes | memoryview]:
    """The file in pieces, with its JSON index sorted: safetensors writes metadata in a random order."""
    end = 8 + int.from_bytes(content[:8], "little")
    index = json.dumps(json.loads(content[8:end]), sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    padded = index.encode() + b" " * (-len(index.encode()) % 8)
    return [len(padded).to_bytes(8, "little"), padded, memoryview(content)[end:]]


def _check_size(path: str | os.PathLike[str], size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_BYTES:,} bytes for a model")


def _checksum(header: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(header.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
