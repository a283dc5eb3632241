"""Pretrained models of text."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from selftaught.data import Samples
from selftaught.features.examples import random_rows
from selftaught.features.pretrained.format_1 import Format1Texts
from selftaught.features.pretrained.network import Network
from selftaught.features.pretrained.texts import TextNetwork
from selftaught.features.pretrained.use import EncoderUse

FOR_ENGLISH = "intfloat/e5-small-v2"
FOR_OTHER_LANGUAGES = "ibm-granite/granite-embedding-97m-multilingual-r2"
_TEXTS, _LETTERS_PER_TEXT = 300, 400  # enough to tell a language
# Nine in ten stretches of English this long hold a function word of three letters or more.
_STRETCH, _LEAST_ENGLISH = 60, 0.7
_IN_OTHER_LANGUAGES = {"also", "but", "con", "even", "for", "had", "her", "name", "over", "per", "via", "was"}


class TextEncoding(EncoderUse):
    networks: Mapping[int, type[Network]] = {1: Format1Texts, 2: TextNetwork}
    with_products = True

    def choose(self, front_end: Any, samples: list[Samples]) -> tuple[str | None, str]:
        if is_english([text for part in samples for text in _some_texts(part)]):
            return FOR_ENGLISH, "English"
        return FOR_OTHER_LANGUAGES, "text in any language"

    def helps_on(self, front_end: Any) -> str:
        return "text"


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
