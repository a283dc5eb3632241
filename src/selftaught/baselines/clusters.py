"""What the two clustering baselines share."""

from typing import Any

import numpy as np

from selftaught.learning.thresholds import adaptive_boundary
from selftaught.methods.base import PoolClassifier


class ClusterClassifier(PoolClassifier):
    """A classifier of non-negative rows that groups them first. Subclasses give `_affinities`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = True
        return tags

    def _affinities(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _set_boundary(self, X: np.ndarray, indicator: np.ndarray) -> None:
        multilabel = self.labels_.multilabel
        self.boundary_ = adaptive_boundary(self._affinities(X), indicator) if multilabel else 0.0

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self._affinities(X) - self.boundary_


def class_shares(clusters: np.ndarray, n_clusters: int, indicator: np.ndarray) -> np.ndarray:
    """Each class's frequency in each cluster, smoothed by one sample's worth of the prior."""
    members = (clusters == np.arange(n_clusters)[:, None]).astype(float)
    return (members @ indicator + indicator.mean(axis=0)) / (members.sum(axis=1)[:, None] + 1)
