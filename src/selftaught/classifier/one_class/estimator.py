"""The one-class estimator that users hold."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from selftaught.classifier.base import FrontEndEstimator
from selftaught.classifier.one_class.describing import Describer
from selftaught.classifier.one_class.reading import read_usual
from selftaught.classifier.one_class.training import Judge, train
from selftaught.classifier.transformer import part_pool
from selftaught.data import Samples
from selftaught.data.unlabelled import whole_pool
from selftaught.errors import InputError
from selftaught.execution import single_threaded_blas
from selftaught.features.encoded import encode_together
from selftaught.features.places import Places
from selftaught.heads.one_class import OneClassHead
from selftaught.heads.threshold import Threshold
from selftaught.reading import as_samples
from selftaught.store import stored

LABELS = ("usual", "unusual")
_FOR_GAINS = 8  # samples; they only scale what `encode` writes


class Verdict(NamedTuple):
    sample: str
    labels: tuple[str, ...]  # one of LABELS; none for an unreadable sample
    confidence: float  # NaN for an unreadable sample, like its oddness
    status: str  # "ok" or "unreadable: why"
    oddness: float


@stored("SelfTaughtOneClass")
class SelfTaughtOneClass(OutlierMixin, FrontEndEstimator):
    """Learns what usual samples are like, and finds those that differ.

    Parameters
    ----------
    false_alarms : the share of new usual samples that may be called unusual.
    kind, encoder, random_state, n_jobs : as in `SelfTaughtClassifier`.

    Attributes
    ----------
    offset_ : -1, the value of `score_samples` at the threshold.
    n_usual_, n_pool_ : how many of the given samples, and of the pool, were learned from.
    """

    vary = None
    multilabel_ = False
    places_: list[Places]
    gains_: np.ndarray
    head_: OneClassHead
    threshold_: Threshold
    offset_: float

    def __init__(
        self,
        *,
        false_alarms: float = 0.05,
        kind: str | None = None,
        encoder: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.false_alarms = false_alarms
        self.kind = kind
        self.encoder = encoder
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, pool: Any = None, groups: Any = None) -> "SelfTaughtOneClass":
        """Learn from the usual samples `X`, among which a few unusual ones may hide. `y` is not used.

        Samples of `pool` that look clearly usual are learned from too.
        Samples that share a value of `groups` are held out together when the threshold is set.
        """
        if not (isinstance(self.false_alarms, Real) and 0 < float(self.false_alarms) < 0.5):
            raise InputError(
                f"the share of false alarms must lie between 0 and 0.5, not {self.false_alarms!r}"
            )
        taught, pool = part_pool(pool)
        if taught:
            raise InputError("one class takes a pool of samples, not the features that `learn` writes")
        options, samples = self._options(), read_usual(X, kind=self.kind)
        pool = whole_pool(samples, None if pool is None else as_samples(pool, like=samples.schema))
        with single_threaded_blas():
            trained = train(samples, pool, groups, self.false_alarms, options, self.encoder)
            describer = trained.judge.describer
            some = np.flatnonzero(~np.isnan(trained.held_out))[:_FOR_GAINS]
            self._adopt(encode_together(describer.front_end, [(samples, some, 1)], self.n_jobs)[0])
        self.places_, self.gains_, self.head_ = describer.places, trained.judge.gains, trained.judge.head
        self.threshold_, self.offset_ = trained.threshold, -1.0
        self.n_usual_, self.n_pool_, self._skipped = trained.n_usual, trained.n_pool, trained.skipped
        self._held_out, self._outliers = trained.held_out, trained.outliers
        return self

    @property
    def classes_(self) -> np.ndarray:
        """The labels that `predictions` gives."""
        check_is_fitted(self)
        return np.array(LABELS)

    @property
    def held_out_oddness_(self) -> np.ndarray | None:
        """Of each sample of `X` under a model that did not see it, or NaN. None after loading."""
        check_is_fitted(self)
        return getattr(self, "_held_out", None)

    @property
    def outliers_(self) -> np.ndarray | None:
        """Positions in `X` of the samples so odd that they were not learned from. None after loading."""
        check_is_fitted(self)
        return getattr(self, "_outliers", None)

    def oddness(self, X: Any) -> np.ndarray:
        """0 for a typical sample, and above 1 for an unusual one."""
        samples = self._samples(X)
        return self.threshold_.oddness(self._judge().measure(samples, self.n_jobs))

    def score_samples(self, X: Any) -> np.ndarray:
        """Minus the oddness: the lower, the more unusual."""
        return -self.oddness(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """Below 0 for unusual samples."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """1 for a usual sample, and -1 for an unusual one."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def predictions(self, X: Any) -> Iterator[Verdict]:
        """One verdict per sample, in order and in bounded memory. An unreadable sample keeps its place."""
        samples = self._samples(X)
        return self._verdicts(replace(samples, needs_values=samples.traits.is_tabular))

    def _verdicts(self, samples: Samples) -> Iterator[Verdict]:
        for rows, result, problems in self._judge().batches(samples, self.n_jobs):
            found = self.threshold_.oddness(result[0]) if result else np.zeros(0)
            answers = zip(found.tolist(), self.threshold_.confidence(found).tolist(), strict=True)
            for i, name in enumerate(samples.names[rows]):
                if i in problems:
                    yield Verdict(name, (), np.nan, f"unreadable: {problems[i]}", np.nan)
                else:
                    oddness, confidence = next(answers)
                    yield Verdict(name, (LABELS[oddness > 1],), confidence, "ok", oddness)

    def _oddness_and_heat(self, value: Any) -> tuple[float, np.ndarray]:
        """Of one decoded picture or recording. At a heat of 1, places alone make it unusual."""
        judge = self._judge()
        measures, (heat,) = judge.judge(judge.describer.describe([value]))
        return float(self.threshold_.oddness(measures)[0]), heat / max(1, np.sinh(self.threshold_.limits[-1]))

    def _judge(self) -> Judge:
        return Judge(Describer(self.schema_.traits, self.front_end_, self.places_), self.gains_, self.head_)
