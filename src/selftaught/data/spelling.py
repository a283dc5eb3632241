"""One spelling for a label or a category, however it was stored."""

import unicodedata
from collections.abc import Iterable
from typing import Any

SEPARATOR = "|"


def tidy(label: str) -> str:
    """A label without invisible differences: outer and no-break spaces, and how accents are encoded."""
    return unicodedata.normalize("NFC", label.replace("\xa0", " ").strip())


def label_text(label: Any) -> str:
    """A label as text. A whole number is the same whether it was stored as 1, 1.0 or "1"."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def joined(labels: Iterable[Any]) -> str:
    return SEPARATOR.join(map(label_text, labels))
