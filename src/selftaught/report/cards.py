"""A sample on a page: its picture or its words, with what the model made of it."""

import io
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from selftaught.classifier.explaining import Explanation
from selftaught.data import Samples
from selftaught.report.heat import marked_columns, marked_picture, marked_words
from selftaught.report.previews import picture_of, preview
from selftaught.report.rendering import data_uri

_ABSOLUTE_FOLDERS = re.compile(r"""(?:^|(?<=[\s:'"(]))(?:[A-Za-z]:)?[/\\]\S.*[/\\]""")
_SIDE, _CHARACTERS, _COLUMNS = 256, 600, 6


class Card(NamedTuple):
    name: str
    pictures: Sequence[str] = ()  # as it is, and then with its marks
    words: Sequence[tuple[str, float]] = ()  # each with the strength of its mark
    columns: Sequence[tuple[str, float]] = ()
    true: str = ""
    predicted: str = ""
    note: str = ""  # on the prediction: its confidence or oddness


def plain_card(sample: Samples) -> Card:
    if isinstance(shown := preview(sample), str):
        return Card(
            _name(sample), words=[(without_folders(shown) if shown.startswith("unreadable: ") else shown, 0)]
        )
    return Card(_name(sample), [_jpeg(shown)])


def marked_card(sample: Samples, explanation: Explanation) -> Card:
    if sample.kind in ("text", "table"):
        words = marked_words(explanation, _CHARACTERS) if sample.kind == "text" else []
        return Card(_name(sample), (), words, marked_columns(explanation, _COLUMNS))
    marked = marked_picture(explanation, _SIDE)
    # Marks can hide a fine crack, and the marked picture has lost its colours.
    pictures = [picture_of(explanation.value, _SIDE), marked] if sample.kind == "image" else [marked]
    return Card(_name(sample), list(map(_jpeg, pictures)))


def problem_lines(problems: dict[str, str]) -> list[tuple[str, str]]:
    return [(without_folders(name), without_folders(why)) for name, why in problems.items()]


def without_folders(text: str) -> str:
    """An absolute path would tell whoever gets the report about the user's disk, and often their name."""
    return _ABSOLUTE_FOLDERS.sub("", text)


def _name(sample: Samples) -> str:
    return "row " * (sample.locate(0)[1] is not None) + without_folders(sample.names[0])


def _jpeg(image: Any) -> str:
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return data_uri("image/jpeg", file)
