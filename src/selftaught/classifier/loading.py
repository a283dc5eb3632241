"""Opening a model file."""

import os
import warnings
from contextvars import Context
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from selftaught.data import Samples
from selftaught.data.kind import KINDS
from selftaught.data.sources import Held
from selftaught.errors import InputError
from selftaught.features.kinds import stored_modules
from selftaught.store import read_model

_OTHER_MODULES = [
    "selftaught.methods.by_name",
    "selftaught.classifier.one_class",
    "selftaught.classifier.events",
]


def load(path: str | os.PathLike[str]) -> Any:
    """The estimator that `save` wrote to `path`."""
    model = read_model(path, [*(m for kind in KINDS for m in stored_modules(kind)), *_OTHER_MODULES])
    if not isinstance(model, BaseEstimator):
        raise InputError(f"{path} is damaged: it holds no estimator")
    try:
        Context().run(_try_out, model)  # here and on the CPU, wherever the real work is to go
    except Exception as error:
        raise InputError(f"{path} is damaged: its parts do not fit together ({error!r})") from None
    return model


def _try_out(model: Any) -> None:
    if not hasattr(model, "front_end_"):  # one of the papers' methods
        with warnings.catch_warnings(action="ignore"):  # that the row has no column names
            model.predict(np.zeros((1, model.n_features_in_)))
        return
    if model.front_end_.encoder_name:  # a pretrained encoder opens only when it is needed
        return
    blank = Samples(model.schema_, Held(model.schema_.traits.blank(model.schema_)), range(1))
    if hasattr(model, "finder_"):
        model.detect(blank)
    if hasattr(model, "oddness"):
        model.predict(blank)
    elif hasattr(model, "head_"):
        model.predict(blank, reject=True)
        next(model.predictions(blank))
    else:
        model.transform(blank)
