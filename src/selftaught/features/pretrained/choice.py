"""Which public model suits which data: for `--encoder auto`, and for the hint where none was asked for."""

import logging
import re
from typing import Any

import numpy as np

from selftaught.data import Samples
from selftaught.features.examples import random_rows
from selftaught.features.front_end import FrontEnd

FOR_PHOTOS = "facebook/dinov2-small"
FOR_ENGLISH = "intfloat/e5-small-v2"
FOR_OTHER_LANGUAGES = "ibm-granite/granite-embedding-97m-multilingual-r2"
FOR_SOUND = "openai/whisper-base"
SMALLEST_PHOTO = 32  # pixels a side; encoders have seen few pictures as small as a glyph
_TEXTS, _LETTERS_PER_TEXT = 300, 400  # enough to tell a language
# Nine in ten stretches of English this long hold a function word of three letters or more.
_STRETCH, _LEAST_ENGLISH = 60, 0.7
_IN_OTHER_LANGUAGES = {"also", "but", "con", "even", "for", "had", "her", "name", "over", "per", "via", "was"}
_GOOD_SCORE = 0.95  # above this there is little left to gain


def chosen_encoder(front_end: FrontEnd, labelled: Samples, pool: Samples | None) -> str | None:
    """The name of the model for `auto`. The choice is logged, as is the lack of one."""
    name, kind = None, labelled.kind
    if kind == "text":
        english = is_english([text for part in (labelled, pool) if part for text in _some_texts(part)])
        name, data = (FOR_ENGLISH, "English") if english else (FOR_OTHER_LANGUAGES, "text in any language")
    elif kind == "audio":
        name, data = FOR_SOUND, "sound"
    elif kind == "image":
        name, data = (FOR_PHOTOS, "photos") if are_photos(front_end) else (None, "images this small")
    else:
        data = f"{kind}s"
    note = (
        f"using the encoder {name}, for {data}"
        if name
        else f"using no encoder: none is known to help on {data}"
    )
    logging.getLogger("selftaught").info(note)
    return name


def encoder_hint(front_end: FrontEnd, kind: str, score: float | None) -> str | None:
    """One line for a model with no encoder, where one is likely to do far better than this `score`."""
    if front_end.encoder_name or (score or 0) >= _GOOD_SCORE:
        return None
    data = {"text": "text", "audio": "speech", "image": "photos"}.get(kind)
    if data is None or (kind == "image" and not are_photos(front_end)):
        return None
    return f"On {data}, a pretrained model often makes far fewer errors; --encoder auto downloads one."


def are_photos(front_end: Any) -> bool:
    return front_end.usual_side > SMALLEST_PHOTO


def is_english(texts: list[str]) -> bool:
    """In doubt no, since the model for other languages reads English too."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    common = {word for word in ENGLISH_STOP_WORDS if len(word) > 2} - _IN_OTHER_LANGUAGES
    words = np.array(re.findall(r"[^\W\d_]+", " ".join(texts).lower()), object)
    if not len(words):
        return False
    # Bytes, so that scripts which say more in a letter weigh more.
    stretches = np.cumsum([len(word.encode()) + 1 for word in words]) // _STRETCH
    english = np.unique(stretches[[word in common for word in words]])
    return len(english) >= _LEAST_ENGLISH * int(stretches[-1] + 1)


def _some_texts(samples: Samples) -> list[str]:
    texts, _ = samples[random_rows(len(samples), _TEXTS, np.random.default_rng(0))].decode()
    return [text[:_LETTERS_PER_TEXT] for text in texts]
