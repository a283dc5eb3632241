"""Which samples of a pool to label next, with or without a model."""

import os
from numbers import Integral
from typing import Any

import numpy as np

from selftaught.classifier.loading import load
from selftaught.classifier.results import Suggestion
from selftaught.classifier.selection import Picker
from selftaught.classifier.transformer import SelfTaughtFeatures
from selftaught.data import Samples
from selftaught.data.messages import notice
from selftaught.errors import InputError
from selftaught.execution import single_threaded_blas
from selftaught.features.decoded import KeptSamples, survey
from selftaught.features.encoded import (
    EncodedSamples,
    encode_together,
    first_copies,
    refuse_if_none_readable,
)
from selftaught.features.examples import random_rows
from selftaught.features.front_end import FrontEnd
from selftaught.heads.calibration import Scored
from selftaught.reading import as_samples
from selftaught.store import is_model_file

_CANDIDATES_PER_PICK, _MOST_CANDIDATES = 10, 3000  # the picker's memory grows with the square of these
_MOST_ANSWERED = 1000  # labelled samples that the picker is shown; with more, the model's doubt says enough


def suggest(
    pool: Any,
    n: int = 20,
    *,
    model: Any = None,
    random: bool = False,
    kind: str | None = None,
    encoder: str | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> list[Suggestion]:
    """The `n` samples of `pool` most worth labelling next, the best first.

    `model` is a fitted classifier, learned features, or the file of either. With `random` the samples are
    a uniform draw, as `count` needs for `checked`.
    """
    if hasattr(pool, "get_params") or (isinstance(pool, str | os.PathLike) and is_model_file(pool)):
        raise InputError("the pool comes first, as in suggest(pool, n, model=model)")
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"n must be a whole number from 1 up, not {n!r:.40}")
    model = load(model) if isinstance(model, str | os.PathLike) else model
    if model is not None and encoder is not None:
        raise InputError("a model has its own encoder: give that to `fit` instead")
    features = SelfTaughtFeatures(kind=kind, encoder=encoder, random_state=random_state, n_jobs=n_jobs)
    seed, classifies = features._options().seed, hasattr(model, "calibration_")
    if isinstance(pool, EncodedSamples):
        if classifies and not random and pool.front_end is model.front_end_:
            return _from_model(model, pool, n)
        pool = pool.source
    samples = as_samples(pool, kind=kind) if model is None else model._samples(pool)
    if random:
        return _at_random(samples, n, model if hasattr(model, "predictions") else None, seed, n_jobs)
    if classifies:
        return _from_model(model, _beside_labelled(model, samples, n, seed), n)
    samples = KeptSamples.of(samples)
    front_end = (features.fit(samples) if model is None else model).front_end_
    encoded = distinct_encoded(front_end, samples, _candidates(front_end, len(samples), n, seed), n_jobs)
    with single_threaded_blas():
        chosen = Picker(encoded.kernel(), front_end.whitening_strength).pick(n)
    return [Suggestion(int(encoded.positions[row]), (), np.nan) for row in chosen]


def _at_random(samples: Samples, n: int, model: Any, seed: int, n_jobs: int | None) -> list[Suggestion]:
    """Copies and labelled samples are drawn like any others, since they are part of the heap."""
    # A stream of its own, so that the draw has nothing in common with others from this seed.
    order, chosen = np.random.default_rng(seed).spawn(1)[0].permutation(len(samples)), list[int]()
    skipped: dict[str, str] = {}
    while len(order) and len(chosen) < n:
        drawn, order = np.split(order, [n - len(chosen)])
        problems = dict(survey(samples[drawn], n_jobs)[1])
        chosen += np.delete(drawn, list(problems)).tolist()
        skipped |= {samples.names[drawn[at]]: why for at, why in problems.items()}
    refuse_if_none_readable(len(chosen), skipped)
    if model is None:
        return [Suggestion(at, (), np.nan) for at in chosen]
    guesses = zip(chosen, model.predictions(samples[chosen]), strict=True)
    return [Suggestion(at, guess.labels, guess.confidence) for at, guess in guesses]


def _candidates(front_end: FrontEnd, n_samples: int, n: int, seed: Any) -> np.ndarray:
    most = max(front_end.pool_budget, min(_CANDIDATES_PER_PICK * n, _MOST_CANDIDATES))
    if n_samples > most:
        notice(f"choosing among a random {most:,} of {n_samples:,} samples; each round draws others")
    return random_rows(n_samples, most, np.random.default_rng(seed))


def _beside_labelled(model: Any, samples: Samples, n: int, seed: int) -> EncodedSamples:
    """Candidates that change with the model's labels, and the labelled samples that the pool holds."""
    seeds = [seed, *model.labelled_fingerprints_.astype(np.uint64).tolist()]
    positions = _candidates(model.front_end_, len(samples), n, seeds)
    if len(positions) < len(samples):
        searched = random_rows(len(samples), samples.traits.most_searched, np.random.default_rng(seeds))
        fingerprints, problems = survey(samples[searched], model.n_jobs)
        searched = np.delete(searched, [at for at, _ in problems])
        labelled = searched[model._was_labelled(samples[searched], fingerprints)]
        positions = np.union1d(positions, labelled[:_MOST_ANSWERED])
    return distinct_encoded(model.front_end_, samples, positions, model.n_jobs)


def distinct_encoded(
    front_end: FrontEnd, samples: Samples, positions: np.ndarray, n_jobs: int | None
) -> EncodedSamples:
    (encoded,) = encode_together(front_end, [(samples, positions, 1)], n_jobs)
    if encoded.skipped:
        name, why = next(iter(encoded.skipped.items()))
        notice(f"left out {len(encoded.skipped):,} of the samples as unreadable; the first is {name}: {why}")
    return encoded[first_copies(encoded.fingerprints, np.zeros(0))]


def _from_model(model: Any, pool: EncodedSamples, n: int) -> list[Suggestion]:
    was_labelled = model._was_labelled(pool.samples, pool.fingerprints)
    free = pool[~was_labelled]
    if not len(free):
        raise InputError("every sample of the pool is among the labelled ones already")
    from_pool, of_task = _likeliest_labelled(model, pool[was_labelled]), model._labelled_rows_in(pool)
    labelled = np.concatenate([from_pool, of_task])[:_MOST_ANSWERED]
    rows, answered = np.concatenate([free.rows[:, 0], labelled]), len(free) + np.arange(len(labelled))
    scored, calibration, front_end = _scored(model, pool, rows), model.calibration_, model.front_end_
    # Whoever labels this very pool wants its unseen classes. Otherwise those may be of no interest.
    is_sorting = (
        2 * len(from_pool) >= model.n_labelled_ or of_task.max(initial=0) >= pool.features.n_reference
    )
    with single_threaded_blas():
        picker = Picker(pool.features.weighted(front_end.prior_weights, rows), front_end.whitening_strength)
        chosen = picker.pick(
            n,
            answered,
            probabilities=calibration.probabilities(scored),
            membership=None if is_sorting else calibration.membership(scored),
        )
    guesses = zip(chosen, model._answers(scored.take(chosen)), strict=True)
    return [Suggestion(int(free.positions[row]), *guess[:2]) for row, guess in guesses]


def _likeliest_labelled(model: Any, matches: EncodedSamples) -> np.ndarray:
    """Rows of the features. In a large pool, many samples match a model's short hashes by chance.

    The true ones are those that the head fits best.
    """
    rows = matches.rows[:, 0]
    if len(rows) <= model.n_labelled_:
        return rows
    scores = _scored(model, matches, rows).scores
    misfits = np.sum((scores[:, : len(model.classes_)] - model.calibration_.decisions(scores)) ** 2, axis=1)
    return rows[np.argsort(misfits, kind="stable")[: model.n_labelled_]]


def _scored(model: Any, pool: EncodedSamples, rows: np.ndarray) -> Scored:
    return model._scorer().score([block[rows] for block in pool.features.blocks], pool.vitals[rows])
