"""What to tell an encoder about each class: the user's sentence, or else the class's name."""

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from selftaught.data.messages import listing
from selftaught.data.spelling import label_text, tidy
from selftaught.errors import InputError
from selftaught.reading import read

_WORD = re.compile(r"[^\W\d_]{2,}|[^\W\d_\x00-\u2e7f]")  # one Chinese character can be a word


def read_descriptions(given: Any, classes: np.ndarray) -> dict[str, str]:
    """By class name, from a dict, or from a table with the columns `label` and `text`."""
    title = str(given) if isinstance(given, str | os.PathLike) else "describe"
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        samples, labels = read(given, kind="text")
        if labels is None or labels.ndim != 1:
            raise InputError(f"{title}: needs the columns 'label' and 'text', with one class in each row")
        pairs = list(zip(labels.tolist(), samples.decode()[0], strict=True))
    names = [label_text(name) for name in classes.tolist()]
    spellings = {name.casefold(): name for name in names} | {name: name for name in names}
    found: dict[str, str] = {}
    for label, text in pairs:
        written = tidy(label_text(label))
        if not (name := spellings.get(written) or spellings.get(written.casefold())):
            raise InputError(f"{title}: describes {written!r}, but the classes are {listing(names)}")
        if not isinstance(text, str):
            raise InputError(f"{title}: the description of {written!r} must be text, not {text!r}")
        found[name] = f"{found.get(name, '')} {text}".strip()
    return found


def class_texts(classes: np.ndarray, descriptions: Mapping[str, str]) -> list[str]:
    """Empty for a class whose name, such as `a`, `007` or `class_3`, says nothing of its own."""
    names = [label_text(name) for name in classes.tolist()]
    spaced = [" ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", name).lower().split()) for name in names]
    words = [set(_WORD.findall(text)) for text in spaced]
    return [
        descriptions.get(name) or (text if telling - set.intersection(*words) else "")
        for name, text, telling in zip(names, spaced, words, strict=True)
    ]
