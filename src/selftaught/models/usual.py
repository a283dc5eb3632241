"""Reading the samples of one class."""

import os
from contextlib import suppress
from typing import Any

import numpy as np

from selftaught.data import Samples
from selftaught.data.beside import texts_alone
from selftaught.data.messages import listing, notice
from selftaught.errors import InputError
from selftaught.reading import as_samples, read


def read_usual(X: Any, **options: Any) -> Samples:
    """All of `X`, with a warning if its files hold several classes: faults would be learned as usual."""
    samples = as_samples(X, grouped=True, **options)
    if isinstance(X, str | os.PathLike):
        with suppress(InputError):  # labels that cannot be read do no harm here
            y = read(X, **options)[1]
            if y is not None and y.ndim == 1 and len(classes := np.unique(y)) > 1:
                notice(
                    f"{X} has the labels {listing(classes)}, and all of them count as usual. "
                    "If some are faults, give only the usual samples"
                )
    return texts_alone(samples)
