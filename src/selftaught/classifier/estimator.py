"""The classifier that users hold."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from selftaught.classifier import selection, suggesting, training
from selftaught.classifier.base import FrontEndEstimator
from selftaught.classifier.preparation import encode_task, read_task
from selftaught.classifier.results import HeldOut, Prediction, RankedPrediction, Suggestion
from selftaught.classifier.scoring import Scorer
from selftaught.classifier.task import Task, drawn_positions
from selftaught.classifier.transformer import part_pool
from selftaught.data import Samples
from selftaught.data.messages import listing
from selftaught.data.spelling import label_text
from selftaught.errors import InputError
from selftaught.execution import single_threaded_blas
from selftaught.features.decoded import survey
from selftaught.features.encoded import EncodedSamples
from selftaught.features.encoding import refuse_problems
from selftaught.features.vitals import BLANK
from selftaught.heads.calibration import Scored
from selftaught.heads.novelty import Novelty
from selftaught.store import stored

# A model keeps so few bits of each labelled sample's hash that one in a thousand other samples matches too.
# Hashing every possible row or card number then cannot single out the real one.
_SPARE_BITS, _MOST_FINGERPRINTS = 10, 100_000
_ROUNDED_SHARES = 0.02  # by how much shares that were written as 0.33 may miss 1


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

    # What a model of format 1 means by lacking these attributes.
    fingerprint_side_: int | None = 64  # pictures were shrunk to this side before they were hashed
    fingerprint_bits_ = 64
    needs_values_ = False  # a row that has no value gets a label too
    novelty_: Novelty | None = None
    longest_recording_ = 0.0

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
        self,
        X: Any,
        y: Any = None,
        pool: Any = None,
        groups: Any = None,
        *,
        estimate: bool = True,
        describe: Any = None,
    ) -> "SelfTaughtClassifier":
        """Learn from `X` and its labels, which a folder or file may carry itself.

        `pool` takes whatever `X` takes, a fitted `SelfTaughtFeatures` or its file, or a list of these.
        Samples that share a value of `groups` are held out together when the score is estimated.
        `X` may also be what `prepare` gave, and then only the head is fitted.
        Without `estimate` there are no folds, so no evidence, and only a rough calibration.
        `describe` gives an encoder that reads text a sentence per class, in place of the class's name:
        a dict, or a table with the columns `label` and `text`.
        """
        task = self.prepare(X, y, pool, groups).described(describe)
        with single_threaded_blas():
            trained = training.train(self.method, task, estimate)
        self._adopt(trained.task.labelled)
        self.head_, self.calibration_, self.novelty_ = trained.head, trained.calibration, trained.novelty
        self.evidence_, self._held_out = trained.evidence, trained.held_out
        labelled = task.labelled
        self.labels_, self.n_labelled_, self.needs_values_ = task.coding, len(labelled), True
        self.n_pool_, self._skipped = task.n_pool, task.pool.skipped
        self.longest_recording_ = float(labelled.vitals[labelled.rows[labelled.rows >= 0], 0].max(initial=0))
        self._task_rows = len(labelled.vitals), labelled.rows[labelled.rows[:, 0] >= 0, 0]
        kept = labelled.fingerprints[-_MOST_FINGERPRINTS:]
        self.fingerprint_side_, self.fingerprint_bits_ = None, len(kept).bit_length() + _SPARE_BITS
        self.labelled_fingerprints_ = np.unique(kept >> (64 - self.fingerprint_bits_)).astype(np.int32)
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
        with single_threaded_blas():
            labelled, pool = read_task(X, y, pool, groups, self.kind, taught, self.n_jobs)
            return encode_task(labelled, pool, taught, options, self.encoder, augment=self.method == "auto")

    @property
    def classes_(self) -> np.ndarray:
        return self.labels_.classes

    @property
    def multilabel_(self) -> bool:
        return self.labels_.multilabel

    @property
    def class_shares_(self) -> np.ndarray:
        """The shares expected of new samples: the pool's if it holds the classes, else the labels'."""
        shares = self.calibration_.shares
        return np.full(len(self.classes_), 1 / len(self.classes_)) if shares is None else shares

    @property
    def held_out_(self) -> HeldOut | None:
        """Held-out predictions for the labelled samples; None after loading, or with too few labels."""
        check_is_fitted(self)
        return getattr(self, "_held_out", None)

    def predict(self, X: Any, reject: bool = False) -> np.ndarray:
        """Labels in the form given to `fit`. With `reject`, junk and other classes get None, or no label."""
        scored = self._scored(X)
        labels = self.labels_.decode(self.calibration_.margins(scored.scores))
        if reject:
            labels = labels if self.multilabel_ else labels.astype(object)
            labels[self.calibration_.open_set_scores(scored) < 0] = 0 if self.multilabel_ else None
        return labels

    def predict_proba(self, X: Any) -> np.ndarray:
        """A calibrated probability per class, taking all classes as equally likely beforehand."""
        scored = self._scored(X)
        return self.labels_.settle(self.calibration_.probabilities(scored), 0.0, 1.0)

    def decision_function(self, X: Any) -> np.ndarray:
        scored = self._scored(X)
        return self.labels_.decision(self.calibration_.margins(scored.scores))

    def score_samples(self, X: Any) -> np.ndarray:
        """How much each sample looks like one of the classes; `reject` turns away those below 0."""
        scored = self._scored(X)
        return self.calibration_.open_set_scores(scored)

    def predictions(
        self, X: Any, reject: bool = False, shares: Mapping[Any, float] | None = None, top: int | None = None
    ) -> Iterator[Any]:
        """One `Prediction` per sample, in order and in bounded memory. An unreadable sample keeps its place.

        The confidence allows for how common each class is: `shares`, by default `class_shares_`.
        With `top`, each is a `RankedPrediction` with so many classes.
        """
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise InputError(f"top must be a whole number from 1 up, not {top!r}")
        samples = self._samples(X)
        given = None if shares is None else self._given_shares(shares)
        return self._predictions(samples, reject, given, top=top or 0)

    def suggest(self, pool: Any, n: int = 20) -> list[Suggestion]:
        """The `n` pool samples most worth labelling next, the best first."""
        check_is_fitted(self)
        return suggesting.suggest(pool, n, model=self, random_state=self.random_state)

    def pool_outliers(self, pool: Any, n: int = 12) -> np.ndarray:
        """Positions of the `n` pool samples least like any others, the strangest first."""
        if not isinstance(pool, EncodedSamples):
            samples = self._samples(pool)
            drawn = drawn_positions(len(samples), self.front_end_.pool_budget, self._options().seed)
            pool = suggesting.distinct_encoded(self.front_end_, samples, drawn, self.n_jobs)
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

    def _given_shares(self, shares: Mapping[Any, float]) -> np.ndarray:
        """Classes that are not named divide what is left evenly."""
        if self.multilabel_:
            raise InputError("shares apply only where each sample has one label")
        names, given = [label_text(name) for name in self.classes_.tolist()], dict[str, float]()
        for name, share in shares.items():
            if label_text(name) not in names:
                raise InputError(f"shares names {name!r}, but the model's classes are {listing(names)}")
            if not (isinstance(share, Real) and 0 <= float(share) <= 1):
                raise InputError(f"the share of {name!r} must be a number from 0 to 1, not {share!r}")
            given[label_text(name)] = float(share)
        left, n_unnamed = 1 - sum(given.values()), len(names) - len(given)
        if left < -_ROUNDED_SHARES or (left > _ROUNDED_SHARES and not n_unnamed):
            raise InputError(f"shares must add up to 1, not {1 - left:g}")
        return np.array([given.get(name, max(left, 0) / max(n_unnamed, 1)) for name in names])

    def _was_labelled(self, samples: Samples, fingerprints: np.ndarray) -> np.ndarray:
        """Whether each of these readable samples seems to be one that the model was trained on."""
        if self.fingerprint_side_ and samples.traits.is_picture:
            fingerprints = survey(samples, self.n_jobs, min_side=self.fingerprint_side_)[0]
        return self._has_fingerprint(fingerprints)

    def _has_fingerprint(self, fingerprints: np.ndarray) -> np.ndarray:
        return np.isin(fingerprints >> (64 - self.fingerprint_bits_), self.labelled_fingerprints_)

    def _labelled_rows_in(self, pool: EncodedSamples) -> np.ndarray:
        """The labelled samples' rows in the features of `pool`, if that came from this model's own task."""
        n_rows, rows = getattr(self, "_task_rows", (0, np.zeros(0, int)))
        is_own = n_rows == len(pool.vitals) and not np.isin(rows, pool.rows).any()
        return rows if is_own else np.zeros(0, int)

    def _scorer(self, fingerprinted: bool = False) -> Scorer:
        return Scorer(
            self.schema_.traits,
            self.front_end_,
            self.head_,
            self.novelty_,
            self.longest_recording_,
            fingerprinted,
        )

    def _scored(self, X: Any) -> Scored:
        samples, parts = self._samples(X), []
        for batch in self._scorer().batches(samples, self.n_jobs):
            refuse_problems(samples, batch)
            parts.append(batch.result[0])
        return Scored(*map(np.concatenate, zip(*parts, strict=True)))

    def _predictions(
        self,
        samples: Samples,
        reject: bool | None,
        shares: Any,
        fingerprints: list[np.ndarray] | None = None,
        top: int = 0,
    ) -> Iterator[Any]:
        """Unless `reject` is None, a blank text gets no label. `fingerprints` collects the samples'."""
        samples = replace(samples, needs_values=self.needs_values_ and samples.traits.is_tabular)
        for rows, result, problems in self._scorer(fingerprints is not None).batches(samples, self.n_jobs):
            answers: Iterator[Any] = iter(())
            if result:
                scored, lengths, hashes = result
                rejected = (lengths == BLANK) & (scored.familiarity == 0) & (reject is not None)
                rejected |= (self.calibration_.open_set_scores(scored) < 0) & bool(reject)
                answers = self._answers(scored, rejected, shares)
                if top:
                    ranked = zip(answers, self._ranked(scored, shares, top), strict=True)
                    answers = ((*answer, classes) for answer, classes in ranked)
                if fingerprints is not None:
                    fingerprints.append(hashes)
            for i, name in enumerate(samples.names[rows]):
                if i not in problems:
                    yield (RankedPrediction if top else Prediction)(name, *next(answers))
                else:
                    failed = Prediction(name, (), np.nan, f"unreadable: {problems[i]}")
                    yield RankedPrediction(*failed, ()) if top else failed

    def _chances(self, scored: Scored, shares: Any) -> np.ndarray:
        """The probabilities that allow for how common each class is."""
        shares = self.class_shares_ if shares is None else np.array(shares)
        return self.labels_.settle(self.calibration_.probabilities(scored, shares), 0.0, 1.0)

    def _ranked(self, scored: Scored, shares: Any, top: int) -> Iterator[tuple[tuple[Any, float], ...]]:
        chances = self._chances(scored, shares)
        order = np.argsort(-chances, axis=1, kind="stable")[:, :top]
        rows = zip(self.classes_[order].tolist(), np.take_along_axis(chances, order, 1).tolist(), strict=True)
        return (tuple(zip(*row, strict=True)) for row in rows)

    def _answers(
        self, scored: Scored, rejected: Any = False, shares: Any = None
    ) -> Iterator[tuple[tuple[Any, ...], float, str]]:
        """Labels, confidence and status. For several labels, confidence is their mean probability."""
        given = self.labels_.settle(self.calibration_.decisions(scored.scores), 0, 1).astype(bool)
        probabilities, counts = self._chances(scored, shares), given.sum(axis=1)
        confidence = (probabilities * given).sum(axis=1) / counts.clip(1)
        confidence = np.where(counts, confidence, 1 - probabilities.max(axis=1))
        labels, ends = self.classes_[np.nonzero(given)[1]].tolist(), np.cumsum(counts).tolist()
        rejected = np.broadcast_to(rejected, len(counts)).tolist()
        for start, end, sure, refused in zip([0, *ends], ends, confidence.tolist(), rejected, strict=False):
            yield ((), sure, "rejected") if refused else (tuple(labels[start:end]), sure, "ok")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
