"""The classifier that users hold."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from selftaught.classifier import selection, training
from selftaught.classifier.base import FrontEndEstimator
from selftaught.classifier.results import HeldOut, Prediction, Suggestion
from selftaught.classifier.task import DrawnPool, Labelled, Task, drawn_positions
from selftaught.classifier.transformer import part_pool
from selftaught.data import as_samples, read
from selftaught.data.unlabelled import set_aside, whole_pool
from selftaught.errors import InputError
from selftaught.execution import single_threaded_blas
from selftaught.features.decoded import KeptSamples, survey
from selftaught.features.encoded import EncodedSamples, encode_together, first_copies
from selftaught.features.encoding import map_batches, map_features
from selftaught.features.front_end import Blocks, FrontEnd
from selftaught.features.kinds import MOST_TEACHERS, TAUGHT_BY_POOL, learn_front_end
from selftaught.learning.block_kernels import BlockWeights, LinearMap
from selftaught.store import stored

_MOST_FINGERPRINTS = 10_000  # kept in a model, at 8 bytes each


@stored("SelfTaughtClassifier")
class SelfTaughtClassifier(ClassifierMixin, FrontEndEstimator):
    """A classifier from a few labelled samples and a pool of unlabelled ones.

    Parameters
    ----------
    method : "auto", or one of the papers' methods, such as "stl" or "rd-stl".
    kind : "image", "audio", "signal", "text" or "table"; inferred if None.
    vary : names of changes that leave a class alone; for images "mirror", "flip" and "rotate".
    encoder : name or folder of a pretrained image or text model, to add as a feature block.
    random_state : seed.
    n_jobs : threads; None uses every core.

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns.
    evidence_ : `estimated_score` and `pool_effect`, each with a 90% interval, or None; and
        `pool_set_aside`, true if the pool clearly hurt, so that the model does without it.
    n_labelled_, n_pool_ : how many samples were used.
    """

    # Older models took the fingerprints of their pictures after shrinking them to this side.
    fingerprint_side_: int | None = 64
    needs_values_ = False  # older models also label a row that has no value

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

    def fit(
        self, X: Any, y: Any = None, pool: Any = None, groups: Any = None, *, estimate: bool = True
    ) -> "SelfTaughtClassifier":
        """Learn from `X` and its labels, which a folder or file may carry itself.

        `pool` takes whatever `X` takes, a fitted `SelfTaughtFeatures` or its file, or a list of these.
        Samples that share a value of `groups` are held out together when the score is estimated.
        `X` may also be what `prepare` gave, and then only the head is fitted.
        Without `estimate` there are no folds, so no evidence, and only a rough calibration.
        """
        task = self.prepare(X, y, pool, groups)
        with single_threaded_blas():
            trained = training.train(self.method, task, estimate)
        self._adopt(trained.task.labelled)
        self.head_, self.calibration_ = trained.head, trained.calibration
        self.evidence_, self._held_out = trained.evidence, trained.held_out
        self.labels_, self.n_labelled_ = task.coding, len(task.labelled)
        self.n_pool_, self._skipped = task.n_pool, task.pool.skipped
        self.labelled_fingerprints_ = task.labelled.fingerprints[-_MOST_FINGERPRINTS:]
        self.fingerprint_side_, self.needs_values_ = None, True
        return self

    def prepare(self, X: Any, y: Any = None, pool: Any = None, groups: Any = None) -> Task:
        """The costly half of `fit`: learn the front end, and encode each sample once."""
        if self.method != "auto":
            from selftaught.methods.by_name import make_method

            make_method(self.method)  # a wrong name is refused before the long work
        if isinstance(X, Task):
            if any(given is not None for given in (y, pool, groups)):
                raise InputError("a prepared task has its own y, pool and groups; see its with_labels")
            return X
        (taught, pool), options = part_pool(pool), self._options()
        if taught and (self.encoder or options.vary not in ((), taught._options().vary)):
            raise InputError(
                "learned features have their own vary and encoder: give those to `learn` instead"
            )
        like = taught and taught.schema_
        if y is None and isinstance(X, str | os.PathLike):
            samples, y = read(X, kind=self.kind, like=like)
        else:
            samples = as_samples(X, kind=self.kind, like=like, grouped=True)
        samples, y, groups = set_aside(samples, y, groups)
        pool = whole_pool(samples, None if pool is None else as_samples(pool, like=samples.schema))
        with single_threaded_blas():
            labelled = Labelled.of(KeptSamples.of(samples), y, groups, self.n_jobs)
            share = 0.0
            if samples.schema.beside:
                from selftaught.features import mixed

                schema, share = mixed.weigh_columns(samples, labelled.targets, labelled.groups, pool, options)
                samples, pool = samples.with_schema(schema), pool and pool.with_schema(schema)
                labelled = Labelled.of(KeptSamples.of(samples), y, groups, self.n_jobs)
            drawn, teachers = None if pool is None else DrawnPool.whole(pool), None
            if pool is not None and samples.kind in TAUGHT_BY_POOL:
                drawn = DrawnPool.checked(
                    KeptSamples.of(pool),
                    MOST_TEACHERS[pool.kind],
                    labelled.fingerprints,
                    options.seed,
                    self.n_jobs,
                )
                teachers = drawn.samples
            front_end = (
                taught.front_end_
                if taught
                else learn_front_end(labelled.samples, teachers, options, self.encoder)
            )
            if share:
                front_end = mixed.with_columns(front_end, labelled.samples, teachers, options, share)
            task = Task.encode(front_end, labelled, drawn, self.method == "auto", options.seed, self.n_jobs)
        if not taught:
            return task
        relearn = partial(taught._learn_alike, labelled.samples, options.seed, self.n_jobs)
        return replace(task, n_pool=task.n_pool or taught.n_pool_, relearn=relearn)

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
            labels[self.calibration_.open_set_scores(scores) < 0] = 0 if self.multilabel_ else None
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
        return self.calibration_.open_set_scores(scores)

    def predictions(self, X: Any, reject: bool = False) -> Iterator[Prediction]:
        """One prediction per sample, in order and in bounded memory. An unreadable sample keeps its place."""
        samples = replace(self._samples(X), needs_values=self.needs_values_)
        front_end, score = self._scorer()
        batches = map_batches(
            front_end, samples, front_end.encode, score, n_jobs=self.n_jobs, description="Predicting"
        )
        for rows, scores, problems in batches:
            answers = iter(()) if scores is None else self._answers(scores, reject)
            for i, name in enumerate(samples.names[rows]):
                answer = ((), np.nan, f"unreadable: {problems[i]}") if i in problems else next(answers)
                yield Prediction(name, *answer)

    def suggest(self, pool: Any, n: int = 20) -> list[Suggestion]:
        """The `n` pool samples most worth labelling next, the best first."""
        pool = self._encoded(pool)
        fingerprints = pool.fingerprints
        if self.fingerprint_side_ and self.schema_.kind == "image":
            fingerprints = survey(pool.samples, self.n_jobs, min_side=self.fingerprint_side_)[0]
        pool = pool[~np.isin(fingerprints, self.labelled_fingerprints_)]
        if not len(pool):
            raise InputError("every sample of the pool is among the labelled ones already")
        scores = self.head_.scores(pool.blocks)
        answers = list(self._answers(scores, reject=False))
        uncertainty = 1 - np.array([confidence for _, confidence, _ in answers])
        chosen = selection.worth_labelling(
            pool.cosines(), uncertainty, self.calibration_.membership(scores), n
        )
        return [Suggestion(int(pool.positions[i]), *answers[i][:2]) for i in chosen]

    def pool_outliers(self, pool: Any, n: int = 12) -> np.ndarray:
        """Positions of the `n` pool samples least like any others, the strangest first."""
        pool = pool if isinstance(pool, EncodedSamples) else self._encoded(pool)
        return pool.positions[selection.outliers(pool.cosines(), n)] if len(pool) else pool.positions

    def learning_curve(
        self, X: Any, y: Any = None, pool: Any = None, groups: Any = None
    ) -> list[tuple[int, float]]:
        """(number of labelled samples, held-out score), for the arguments that `fit` was given."""
        check_is_fitted(self)
        task = self.prepare(X, y, pool, groups)
        with single_threaded_blas():
            task = task.untaught(keep_pool=False) if self.evidence_.pool_set_aside else task
            return training.learning_curve(self.method, task)

    def _encoded(self, pool: Any) -> EncodedSamples:
        """A bounded random sample of `pool`, without repeats, as this model's front end sees it."""
        check_is_fitted(self)
        if not isinstance(pool, EncodedSamples):
            samples = self._samples(pool)
            part = (
                samples,
                drawn_positions(len(samples), self.front_end_.pool_budget, self._options().seed),
                1,
            )
        elif pool.front_end is not self.front_end_:
            part = pool.source, pool.positions, 1
        else:
            return pool
        (encoded,) = encode_together(self.front_end_, [part], self.n_jobs)
        return encoded[first_copies(encoded.fingerprints, np.zeros(0))]

    def _scorer(self) -> tuple[FrontEnd, Callable[[Blocks], np.ndarray]]:
        """The front end, and the map from its features to scores. A linear head may save it some work."""
        head = self.head_
        if not isinstance(head, LinearMap):
            return self.front_end_, head.scores
        front_end, weights = self.front_end_.folded([own.weights for own in head.channels])
        blocks = [BlockWeights(new, own.columns) for new, own in zip(weights, head.channels, strict=True)]
        return front_end, LinearMap(blocks, head.bias).scores

    def _scores(self, X: Any) -> np.ndarray:
        samples = self._samples(X)
        front_end, score = self._scorer()
        return map_features(front_end, samples, score, n_jobs=self.n_jobs, description="Predicting")

    def _answers(self, scores: np.ndarray, reject: bool) -> Iterator[tuple[tuple[Any, ...], float, str]]:
        """Labels, confidence and status. For several labels, confidence is their mean probability."""
        given = self.labels_.settle(self.calibration_.decisions(scores), 0, 1).astype(bool)
        probabilities = self.labels_.settle(self.calibration_.probabilities(scores), 0.0, 1.0)
        counts = given.sum(axis=1)
        confidence = np.where(
            counts, (probabilities * given).sum(axis=1) / counts.clip(1), 1 - probabilities.max(axis=1)
        )
        labels, ends = self.classes_[np.nonzero(given)[1]].tolist(), np.cumsum(counts).tolist()
        rejected = ((self.calibration_.open_set_scores(scores) < 0) & reject).tolist()
        for start, end, sure, refused in zip([0, *ends], ends, confidence.tolist(), rejected, strict=False):
            yield ((), sure, "rejected") if refused else (tuple(labels[start:end]), sure, "ok")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
