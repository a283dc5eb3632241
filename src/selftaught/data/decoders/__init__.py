"""One raw item, a path or a value in memory, to one decoded sample."""

from pathlib import Path
from typing import Any

from selftaught.data import limits
from selftaught.data.decoders.audio import decode_audio
from selftaught.data.decoders.images import decode_image, image_width
from selftaught.data.decoders.signals import decode_signal
from selftaught.data.messages import parsing
from selftaught.data.schema import Schema, check_width
from selftaught.errors import InputError

FORMS = {"image": "an image", "audio": "audio", "signal": "a recording", "text": "text"}


def decode_item(
    item: Any,
    schema: Schema,
    encoding: str | None = None,
    min_side: int | None = None,
    rate: int | None = None,
) -> Any:
    """The sample in the form that `schema` asks for; `InputError` says why if there is none."""
    if schema.kind == "text" and isinstance(item, str):
        limits.check(len(item), limits.TEXT_CHARACTERS, "characters")
        return item
    with parsing(FORMS[schema.kind]):
        if schema.kind == "text":
            return _read_text(item, encoding)
        if isinstance(item, Path) and not item.stat().st_size:
            raise InputError("the file is empty")
        if schema.kind == "audio":
            return decode_audio(item, rate)
        if schema.kind == "signal":
            return decode_signal(item, schema, encoding)
        image = decode_image(item, schema, min_side)
        check_width(image_width(image.shape[2]), schema)
        return image


def _read_text(path: Path, encoding: str | None) -> str:
    with path.open(encoding=encoding or "utf-8") as file:
        text = file.read(limits.TEXT_CHARACTERS + 2).removeprefix("\ufeff")
    if len(text) > limits.TEXT_CHARACTERS:
        raise InputError(f"has more than the limit of {limits.TEXT_CHARACTERS:,} characters")
    if "\0" in text[:2] or text.count("\0") > 10:
        raise InputError("binary or UTF-16, not UTF-8 text; save it as UTF-8, or name its --encoding")
    return text
