"""What the estimators share: the model that they hold, and its attributes under scikit-learn's names."""

import os
from collections.abc import Iterator
from operator import attrgetter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from selftaught.features.front_end import Matrix
from selftaught.models.model import Model, ModelHolder
from selftaught.models.training import model_of
from selftaught.targets.protocol import Learned


def fitted(path: str) -> Any:
    """A learned attribute, which stands at `path` in the model."""
    return property(lambda self: attrgetter(path)(self.model_))


def _if_known(name: str) -> Any:
    def value(self: "ModelEstimator") -> Any:
        if (found := getattr(self.model_, name)) is None:
            raise AttributeError(f"{name}_ is known only for tables")
        return found

    return property(value)


class ModelEstimator(BaseEstimator, ModelHolder):
    _model: Model

    schema_, front_end_, n_pool_, skipped_ = map(fitted, ["schema", "front_end", "n_pool", "skipped"])
    n_features_in_, feature_names_in_ = _if_known("n_features_in"), _if_known("feature_names_in")

    @classmethod
    def around(cls, model: Model) -> Self:
        estimator = cls(**model.arguments)
        estimator._model = model
        return estimator

    @property
    def model_(self) -> Model:
        """With the estimator's arguments as they are now, since `n_jobs` may change after `fit`."""
        check_is_fitted(self)
        return self._model.with_arguments(**{name: getattr(self, name) for name in self._model.arguments})

    @property
    def is_fitted(self) -> bool:
        return "_model" in vars(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one model file, which `selftaught.load` opens."""
        self.model_.save(path)

    def encode_blocks(self, X: Any) -> Iterator[tuple[list[str], Matrix | None, dict[int, str]]]:
        """Per batch: every sample's name, the features of the readable ones, and why others are not."""
        return self.model_.encode(X)

    def _keep(self, learned: Learned, name: str) -> Self:
        self._model = model_of(learned, name, **self.get_params(deep=False))
        return self

    def _gathered(self, X: Any, name: str, **asked: Any) -> np.ndarray:
        """One array of the answers, for all of `X`. An unreadable sample is an error."""
        return np.concatenate([getattr(some, name) for some in self.model_.answer(X, strict=True, **asked)])

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
