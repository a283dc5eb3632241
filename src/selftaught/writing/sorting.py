"""Copies of files in a folder per class. No file is ever moved or replaced."""

import filecmp
import os
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from selftaught.data.checksums import checksum
from selftaught.data.messages import notice, reason
from selftaught.data.samples import Samples
from selftaught.data.spelling import label_text
from selftaught.errors import InputError

NO_LABEL = "no label"
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]|^[. ]|[. ]$')  # on some system, or hidden
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # Windows keeps these names
_LONGEST_NAME = 120  # bytes; file systems allow 255, which leaves room for a number or a checksum


class Sorter:
    """Copies files into class folders. It checks all that it can at once, before it writes anything."""

    def __init__(self, folder: Path, samples: Samples, classes: Iterable[Any]) -> None:
        files = [file for file, row in map(samples.locate, range(len(samples))) if file and row is None]
        if len(files) < len(samples):
            raise InputError(
                f"cannot sort into {folder}: that takes a file for each sample, and these are rows"
            )
        if folder.exists() and not folder.is_dir():
            raise InputError(f"cannot sort into {folder}: it is a file, not a folder")
        if any(
            parent.resolve().is_relative_to(folder.resolve()) for parent in {file.parent for file in files}
        ):
            raise InputError(f"cannot sort into {folder}: it holds some of the samples themselves")
        if folder.exists() and any(folder.iterdir()):
            notice(f"{folder} is not empty. What it holds stays there, also where a label has since changed")
        self.samples, self.files, self.names = samples, files, _file_names(files)
        no_label, *names = folder_names([NO_LABEL, *map(label_text, classes)])
        self.folders = {label: folder / name for label, name in zip(classes, names, strict=True)}
        self.unlabelled = folder / no_label

    def copy(self, position: int, labels: Sequence[Any]) -> None:
        """Copy a file into the folder of each label, unless the copy is there already."""
        file, copy_name = self.files[position], Path(self.names[position])
        for folder in [self.folders[label] for label in labels] or [self.unlabelled]:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                if not _copied(file, folder / copy_name):
                    stem = f"{_shortened(copy_name.stem)}-{checksum(self.samples[position])}"
                    names = (f"{stem}{f'-{n}' if n > 1 else ''}{file.suffix}" for n in count(1))
                    next(name for name in names if _copied(file, folder / name))
            except OSError as error:
                raise InputError(f"cannot copy {file} into {folder}: {reason(error)}") from None


def folder_names(labels: Sequence[str]) -> list[str]:
    """A safe name for each. They differ also where a file system ignores case and the form of accents."""
    safe = [_UNSAFE.sub("_", _shortened(label)) or "_" for label in labels]
    safe = [f"_{name}" if _DEVICES.match(name) else name for name in safe]
    names, taken = list(safe), set[str]()
    for at in sorted(range(len(safe)), key=lambda at: safe[at] != labels[at]):  # unchanged names go first
        numbers = count(2)
        while (key := unicodedata.normalize("NFC", names[at]).casefold()) in taken:
            names[at] = f"{safe[at]} ({next(numbers)})"
        taken.add(key)
    return names


def _file_names(files: list[Path]) -> list[str]:
    """A name for each copy. Files that share a name also get those of their folders, as in day1-0.png."""
    repeats = Counter(file.name for file in set(files))
    if max(repeats.values()) == 1:
        return [file.name for file in files]
    n_shared = len(Path(os.path.commonpath({file.parent for file in files})).parts)
    return [
        file.name
        if repeats[file.name] == 1
        else _shortened("-".join([*file.parent.parts[n_shared:], file.stem])).lstrip(".") + file.suffix
        for file in files
    ]


def _shortened(name: str) -> str:
    return name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")


def _copied(source: Path, target: Path) -> bool:
    """Copy a file; False if something else has that name."""
    try:
        copy = target.open("xb")
    except FileExistsError:
        return target.is_file() and filecmp.cmp(source, target, shallow=False)
    try:
        with copy, source.open("rb") as original:
            shutil.copyfileobj(original, copy)
    except BaseException:
        target.unlink()
        raise
    return True
