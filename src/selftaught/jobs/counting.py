"""How much of a heap each class is, and how far the model's labels for it can be trusted."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import sparse
from scipy.stats import binom, ks_2samp

from selftaught.data import Samples
from selftaught.data.labels import label_sets
from selftaught.data.messages import listing, notice
from selftaught.data.spelling import label_text
from selftaught.errors import InputError
from selftaught.features.encoded import refuse_if_none_readable
from selftaught.features.encoding import refuse_unreadable, stacked_blocks
from selftaught.features.examples import random_rows
from selftaught.heads.shares import likeliest_shares
from selftaught.learning.proportions import Interval, Z, binomial_interval, least_confidence, stratified_total
from selftaught.models.loading import as_model
from selftaught.models.model import AnyModel, Model
from selftaught.reading import read

_DECIMALS = 4  # of the confidence, as `predict` writes it
_MOST_PROBABILITIES = 1 << 22  # kept at a time, for a count with no checked sample
_SUSPICIOUS = 1e-4  # the chance that a truly random sample gets taken for another kind


@dataclass(frozen=True)
class ClassShares:
    """Intervals are of 90%. Without a checked sample, the shares rest on the model, and the rest is None."""

    shares: dict[Any, Interval]
    n_samples: int  # the readable ones, which the shares are of
    unreadable: dict[str, str]  # why, by name
    n_checked: int = 0
    accuracy: Interval | None = None  # the share of the heap that gets exactly its own labels
    accept_above: float | None = None  # the confidence above which the asked precision holds
    accepted: float | None = None  # the share of the heap that is above it


class _Tally(NamedTuple):
    """The model's answers for the readable samples."""

    given: sparse.csr_array  # samples x classes
    confidence: np.ndarray
    fingerprints: np.ndarray
    unreadable: dict[str, str]
    probabilities: np.ndarray  # of some of the samples, under even shares


def count(model: AnyModel, X: Any, checked: Any = None, precision: float = 0.95) -> ClassShares:
    """Each class's share of the heap `X`, for a fitted classifier or its file.

    `checked` is a uniform random sample of the heap with its true labels: a table or folder as `fit` takes
    it, or a pair of samples and labels. The intervals then hold even if the model is poor.
    """
    model = as_model(model)
    model.classifier("count")
    if not (isinstance(precision, Real) and 0 < float(precision) < 1):
        raise InputError(f"precision must be a number between 0 and 1, such as 0.95, not {precision!r}")
    samples = model.samples(X)
    if checked is None:
        heap = _tally(model, samples, with_probabilities=True)
        shares = dict(zip(model.classes.tolist(), _intervals(_unchecked_shares(model, heap)), strict=True))
        return ClassShares(shares, len(heap.confidence), heap.unreadable)
    some, labels = _read_checked(model, checked)
    sample = _tally(model, some)
    refuse_unreadable(sample.unreadable)
    heap = _tally(model, samples)
    _refuse_if_trained_on(model, sample, heap)
    return _checked_counts(model, heap, sample, labels, precision)


def _read_checked(model: Model, checked: Any) -> tuple[Samples, list[set[str]]]:
    given, y = checked if isinstance(checked, tuple) else read(checked, like=model.schema)
    samples, y = model.samples(given), np.asarray(() if y is None else y)
    names = samples.label_names or tuple(map(label_text, model.classes.tolist()))
    if not len(y):
        raise InputError("the checked samples have no labels; fill in the column 'label'")
    if len(y) != len(samples) or (y.ndim > 1 and y.shape[1] != len(names)):
        raise InputError(f"checked has {len(samples):,} samples, but labels of the shape {y.shape}")
    if samples.unlabelled:
        notice(
            f"{len(samples.unlabelled):,} of the checked rows have no label, and are left out. If they were "
            "skipped for being hard or of no class, the intervals do not hold; label them, if only as 'other'"
        )
    return samples, [set(labels) for labels in label_sets(y, names if y.ndim > 1 else None)]


def _tally(model: Model, samples: Samples, with_probabilities: bool = False) -> _Tally:
    most, kept = _MOST_PROBABILITIES // len(model.classes), np.zeros(len(samples), bool)
    kept[random_rows(len(samples), most, np.random.default_rng(0))] = with_probabilities
    parts, unreadable = [], dict[str, str]()
    for answers in model.answer(samples, fingerprints=True):
        chosen, kept = np.split(kept, [len(answers.samples)])
        unreadable |= answers.unreadable
        if len(answers.given):
            chances = answers.even_probabilities[chosen[answers.readable]].astype(np.float32)
            given = sparse.csr_array(answers.accepted, dtype=int)
            parts.append([given, answers.confidence.round(_DECIMALS), answers.fingerprints, chances])
    refuse_if_none_readable(len(parts), unreadable)
    given, confidence, fingerprints, chances = cast(list[Any], stacked_blocks(parts))
    return _Tally(given, confidence, fingerprints, unreadable, chances)


def _refuse_if_trained_on(model: Model, sample: _Tally, heap: _Tally) -> None:
    """A random sample holds labelled samples too, but about as often as the heap does."""
    n = len(sample.confidence)
    seen, usual = (np.mean(model.known.match(tally.fingerprints)) for tally in (sample, heap))
    if seen > 0.5 and binom.sf(round(seen * n) - 1, n, usual) < _SUSPICIOUS:
        raise InputError(
            "the model was trained on the checked samples, so they cannot test it. "
            "Draw new ones with suggest --random and another --seed"
        )


def _checked_counts(
    model: Model, heap: _Tally, sample: _Tally, labels: list[set[str]], precision: float
) -> ClassShares:
    """For each class, the samples that were given it are one stratum, and all the others a second."""
    classes = model.classes.tolist()
    known = list(map(label_text, classes))
    new = sorted(set().union(*labels) - set(known))
    if len(new) and not set().union(*labels) & set(known):
        raise InputError(
            f"the checked samples have the labels {listing(new)}, but the model {listing(known)}"
        )
    if new:
        notice(
            f"the model has no class {listing(new)}; each is counted as a class of its own, and as a mistake"
        )
    truth = np.array([[name in given for name in known + new] for given in labels])
    given = np.pad(sample.given.toarray() > 0, [(0, 0), (0, len(new))])
    n_given = np.pad(heap.given.sum(axis=0), (0, len(new)))
    n, size = len(truth), len(heap.confidence)
    strata, sizes = np.array([given, ~given]), np.array([n_given, size - n_given])
    hits, checked = (strata & truth).sum(axis=1), strata.sum(axis=1)
    # Those samples of the heap that were checked need no estimate.
    inside = np.isin(sample.fingerprints, heap.fingerprints).all() and (checked <= sizes).all()
    if ks_2samp(sample.confidence, heap.confidence, method="asymp").pvalue < _SUSPICIOUS:
        notice(
            "the model is surer or less sure of the checked samples than of the heap, so they do not seem to "
            "be a random draw from it, and the intervals may not hold; suggest --random makes such a draw"
        )
    totals = stratified_total(hits, checked, sizes - inside * checked, [[heap.confidence.mean()], [0]])
    shares = (totals + inside * hits.sum(axis=0)) / size
    if (truth.sum(axis=1) == 1).all() and not model.multilabel:
        shares[0] /= shares[0].sum()

    right = (given == truth).all(axis=1)
    accuracy = np.array([right.mean(), *binomial_interval(right.sum(), n - right.sum())])
    if inside:
        accuracy = accuracy.clip(right.sum() / size, 1 - (n - right.sum()) / size)
    least = least_confidence(sample.confidence, right, precision)
    return ClassShares(
        dict(zip(classes + new, _intervals(shares), strict=True)),
        size,
        heap.unreadable,
        n,
        _intervals(accuracy[:, None])[0],
        # Between two written values, so that "above" and "from" mean the same.
        None if least is None else round(least - 0.5 * 10**-_DECIMALS, _DECIMALS + 1),
        None if least is None else float(np.mean(heap.confidence >= least)),
    )


def _unchecked_shares(model: Model, heap: _Tally) -> np.ndarray:
    """The middle one of three estimates. The interval spans all three, and the noise of a few labels."""
    chances, usual, counted = heap.probabilities, model.classifier().shares, heap.given.mean(axis=0)
    n_labels = np.array(
        model.classifier().evidence.labels_per_class or [model.n_labelled / len(usual)] * len(usual)
    )
    if model.multilabel:
        estimates = [counted, chances.mean(axis=0)]
        variance = (np.mean(chances * (1 - chances), axis=0) + 0.25 / model.n_labelled) / model.n_labelled
    else:
        before, adapted = (_under(chances, shares) for shares in (usual, likeliest_shares(chances, usual, 0)))
        estimates = [counted, before.mean(axis=0), adapted.mean(axis=0)]
        # How often each class is taken for each other one is known only from its own labels.
        confusion = (adapted / adapted.sum(axis=0)).T @ (
            chances.argmax(axis=1)[:, None] == np.arange(len(usual))
        )
        confusion = (confusion * n_labels[:, None] + 0.5 / len(usual)) / (n_labels[:, None] + 0.5)
        variance = (estimates[-1] ** 2 / n_labels) @ (confusion * (1 - confusion))
    value, reach = np.median(estimates, axis=0), Z * np.sqrt(variance)
    value = value if model.multilabel else value / value.sum()
    return np.array([value, np.min(estimates, axis=0) - reach, np.max(estimates, axis=0) + reach])


def _under(chances: np.ndarray, shares: np.ndarray) -> np.ndarray:
    weighted = chances * shares + 1e-12
    return weighted / weighted.sum(axis=1, keepdims=True)


def _intervals(ends: np.ndarray) -> list[Interval]:
    """From rows of values, lower ends and upper ends."""
    return [
        Interval(value, min(low, value), max(high, value)) for value, low, high in ends.clip(0, 1).T.tolist()
    ]
