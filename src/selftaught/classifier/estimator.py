"""The classifier that users hold."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from selftaught.classifier import pool_views, training
from selftaught.classifier.base import FrontEndEstimator
from selftaught.classifier.folds import units_of
from selftaught.classifier.intake import UsablePool, fingerprints_of_labelled, usable_pool
from selftaught.classifier.kernels import LinearHead
from selftaught.classifier.results import HeldOut, Prediction, Suggestion
from selftaught.classifier.task import Task
from selftaught.classifier.transformer import SelfTaughtFeatures, part_pool
from selftaught.data import Samples, as_samples, read
from selftaught.errors import InputError
from selftaught.execution import single_threaded_blas
from selftaught.features.encoding import encode_all, encode_blocks, readable_blocks
from selftaught.features.examples import random_rows
from selftaught.features.front_end import FrontEnd, Matrix
from selftaught.features.kinds import learn_front_end
from selftaught.methods.labels import LabelCoding, encode_labels
from selftaught.store import stored

_MOST_REMEMBERED = 10_000


@stored("SelfTaughtClassifier")
class SelfTaughtClassifier(ClassifierMixin, FrontEndEstimator):
    """A classifier from a few labelled samples and a pool of unlabelled ones.

    Parameters
    ----------
    method : "auto", or one of the papers' methods, such as "stl" or "rd-stl".
    kind : "image", "audio", "signal", "text" or "table"; inferred if None.
    vary : names of changes that leave a class alone; for images "mirror", "flip" and "rotate".
    encoder : name or folder of a pretrained image or text model, to add as a channel.
    random_state : seed.
    n_jobs : threads; None uses every core.

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns.
    evidence_ : `estimated_score` and `pool_effect`, each with a 90% interval, or None; and
        `pool_set_aside`, true if the pool clearly hurt, so that the model does without it.
    n_labelled_, n_pool_ : how many samples were used.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        kind: str | None = None,
        vary: Any = None,
        encoder: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.kind = kind
        self.vary = vary
        self.encoder = encoder
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, pool: Any = None, groups: Any = None) -> "SelfTaughtClassifier":
        """Learn from `X` and its labels, which a folder or file may carry itself.

        `pool` takes whatever `X` takes, a fitted `SelfTaughtFeatures` or its file, or a list of these.
        Samples that share a value of `groups` are held out together when the score is estimated.
        """
        if self.method != "auto":
            from selftaught.methods.by_name import make_method

            make_method(self.method)  # a wrong name is refused before the long work
        taught, pool = part_pool(pool)
        task, coding, usable = self._task(X, y, pool, groups, taught)
        if taught is None:
            learn = partial(
                learn_front_end, task.labelled, options=self._options(task.seed), encoder=self.encoder
            )
        elif self.encoder or self._options().vary not in ((), taught._options().vary):
            raise InputError(
                "learned features have their own vary and encoder: give those to `learn` instead"
            )
        else:
            learn = partial(taught._learn_alike, task.labelled, task.seed, self.n_jobs)
        with single_threaded_blas():
            front_end = learn(task.pool) if taught is None else taught.front_end_
            pooled = taught is not None or pool is not None
            trained = training.train(self.method, task, front_end, partial(learn, None) if pooled else None)
            self._adopt(trained.front_end, task.labelled, task.seed)
        self.head_, self.calibration_ = trained.head, trained.calibration
        self.evidence_, self._held_out = trained.evidence, trained.held_out
        self.labels_, self.n_labelled_, self._skipped = coding, len(task.labelled), usable.skipped
        self.n_pool_ = len(usable.rows) or (taught.n_pool_ if taught else 0)
        self.labelled_fingerprints_ = task.fingerprints[-_MOST_REMEMBERED:]  # so that `suggest` skips them
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.labels_.classes

    @property
    def multilabel_(self) -> bool:
        return self.labels_.multilabel

    @property
    def held_out_(self) -> HeldOut | None:
        """Held-out predictions for the labelled samples; None after loading, or with too few labels."""
        check_is_fitted(self)
        return getattr(self, "_held_out", None)

    def predict(self, X: Any, reject: bool = False) -> np.ndarray:
        """Labels in the form given to `fit`. With `reject`, other classes get None, or no label."""
        scores = self._scores(X)
        labels = self.labels_.decode(self.calibration_.margins(scores))
        if reject:
            labels = labels if self.multilabel_ else labels.astype(object)
            labels[self.calibration_.familiarity(scores) < 0] = 0 if self.multilabel_ else None
        return labels

    def predict_proba(self, X: Any) -> np.ndarray:
        """A calibrated probability per class, taking all classes as equally likely beforehand."""
        scores = self._scores(X)
        return self.labels_.settle(self.calibration_.probabilities(scores), 0.0, 1.0)

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return self.labels_.decision(self.calibration_.margins(scores))

    def score_samples(self, X: Any) -> np.ndarray:
        """How much each sample looks like one of the classes; `reject` turns away those below 0."""
        scores = self._scores(X)
        return self.calibration_.familiarity(scores)

    def predictions(self, X: Any, reject: bool = False) -> Iterator[Prediction]:
        """One prediction per sample, in order and in bounded memory. An unreadable sample keeps its place."""
        samples = self._samples(X)
        blocks = encode_blocks(*self._scoring(samples), n_jobs=self.n_jobs, description="Predicting")
        for rows, scores, problems in blocks:
            answers = iter(()) if scores is None else self._answers(scores, reject)
            for i, name in enumerate(samples.names[rows]):
                answer = ((), np.nan, f"unreadable: {problems[i]}") if i in problems else next(answers)
                yield Prediction(name, *answer)

    def suggest(self, pool: Any, n: int = 20) -> list[Suggestion]:
        """The `n` pool samples most worth labelling next, the best first."""
        check_is_fitted(self)
        rows, channels = self._candidates(pool, self.labelled_fingerprints_)
        scores = self.head_.scores(channels)
        answers = list(self._answers(scores, reject=False))
        doubt = 1 - np.array([confidence for _, confidence, _ in answers])
        cosines = pool_views.similarities(self.front_end_, channels, self.n_jobs)
        chosen = pool_views.worth_labelling(cosines, doubt, self.calibration_.belonging(scores), n)
        return [Suggestion(int(rows[i]), *answers[i][:2]) for i in chosen]

    def pool_outliers(self, pool: Any, n: int = 12) -> np.ndarray:
        """Positions of the `n` pool samples least like any others, the strangest first."""
        rows, channels = self._candidates(pool)
        return rows[pool_views.loneliest(pool_views.similarities(self.front_end_, channels, self.n_jobs), n)]

    def learning_curve(
        self, X: Any, y: Any = None, pool: Any = None, groups: Any = None
    ) -> list[tuple[int, float]]:
        """(number of labelled samples, held-out score), for the arguments that `fit` was given."""
        check_is_fitted(self)
        taught, pool = part_pool(pool)
        task = replace(
            self._task(X, y, pool, groups, taught)[0], pool_teaches=not self.evidence_.pool_set_aside
        )
        with single_threaded_blas():
            return training.learning_curve(self.method, task, self.front_end_)

    def _task(
        self, X: Any, y: Any, pool: Any, groups: Any, taught: SelfTaughtFeatures | None
    ) -> tuple[Task, LabelCoding, UsablePool]:
        like = None if taught is None else taught.schema_
        if y is None and isinstance(X, str | os.PathLike):
            samples, y = read(X, kind=self.kind, like=like)
        else:
            samples = as_samples(X, kind=self.kind, like=like, grouped=True)
        coding, targets = encode_labels(y, len(samples), samples.label_names)
        pool = None if pool is None else as_samples(pool, like=samples.schema)
        seed, prints = self._options().seed, fingerprints_of_labelled(samples, self.n_jobs)
        units = units_of(prints, samples.groups if groups is None else groups)
        usable = usable_pool(pool, prints, seed, self.n_jobs)
        task = Task(samples, targets, coding.multilabel, prints, units, usable.samples, seed, self.n_jobs)
        return task, coding, usable

    def _scoring(self, samples: Samples) -> tuple[FrontEnd, Samples, Any]:
        front_end, head = self.front_end_, self.head_
        if isinstance(head, LinearHead):
            front_end, head = head.folded_into(front_end)
        return front_end, samples, head.scores

    def _scores(self, X: Any) -> np.ndarray:
        samples = self._samples(X)
        blocks = readable_blocks(*self._scoring(samples), n_jobs=self.n_jobs, description="Predicting")
        return np.concatenate([block.result for block in blocks])

    def _answers(self, scores: np.ndarray, reject: bool) -> Iterator[tuple[tuple[Any, ...], float, str]]:
        """Labels, confidence and status. For several labels, confidence is their mean probability."""
        given = self.labels_.settle(self.calibration_.decisions(scores), 0, 1).astype(bool)
        chances = self.labels_.settle(self.calibration_.probabilities(scores), 0.0, 1.0)
        counts = given.sum(axis=1)
        confidence = np.where(counts, (chances * given).sum(axis=1) / counts.clip(1), 1 - chances.max(axis=1))
        labels, ends = self.classes_[np.nonzero(given)[1]].tolist(), np.cumsum(counts).tolist()
        rejected = ((self.calibration_.familiarity(scores) < 0) & reject).tolist()
        for start, end, sure, refused in zip([0, *ends], ends, confidence.tolist(), rejected, strict=False):
            yield ((), sure, "rejected") if refused else (tuple(labels[start:end]), sure, "ok")

    def _candidates(self, pool: Any, known: Any = ()) -> tuple[np.ndarray, list[Matrix]]:
        samples, seed = self._samples(pool), self._options().seed
        drawn = random_rows(len(samples), self.front_end_.pool_budget, np.random.default_rng(seed))
        rows = drawn[usable_pool(samples[drawn], known, seed, self.n_jobs).rows]
        if not len(rows):
            raise InputError("every sample of the pool is among the labelled ones already")
        return rows, encode_all(self.front_end_, samples[rows], n_jobs=self.n_jobs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
