"""The head for many labels, in each of its forms, against scikit-learn's ridge on explicit features."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, sparse
from sklearn.linear_model import Ridge

from selftaught.heads.protocol import TrainingSet
from selftaught.heads.streamed_ridge import StreamedRidgeLearner
from selftaught.heads.tuning import centred_log_sizes
from selftaught.learning.block_kernels import BlockKernels
from selftaught.learning.folds import Split

IN_MEMORY, POOL = 100, 30
REFERENCE = 90  # the rows that scale the kernels; samples that are labelled later are not among them
# Labelled samples, the blocks' widths, and whether the ridge is confined to the span of those in memory.
FORMS = {"narrow": (300, (12, 5), False), "exact": (140, (150, 5), False), "nystroem": (300, (150, 5), True)}


def problem(n, widths):
    """The training set, the blocks of all labelled samples and then the pool, and two splits."""
    rng = np.random.default_rng(0)
    y = rng.choice(3, n + POOL, p=[0.6, 0.3, 0.1])
    blocks = [(3 + rng.normal(size=(3, w))[y] / w**0.3 + rng.normal(size=(len(y), w))) for w in widths]
    blocks = [block.astype(np.float32) for block in blocks]
    if widths[0] > IN_MEMORY:
        blocks[0] = sparse.csr_array(blocks[0] * (blocks[0] > 3.5))
    held = np.sort(rng.choice(n, IN_MEMORY, replace=False))
    rows, rest = np.full((n, 1), -1), np.setdiff1d(np.arange(n), held)
    rows[held, 0] = np.arange(IN_MEMORY)

    def stream(project):
        return ((some, project([block[some] for block in blocks])) for some in np.array_split(rest, 3))

    features = BlockKernels([block[np.r_[held, n : len(y)]] for block in blocks], REFERENCE, 1)
    pool, targets = IN_MEMORY + np.arange(POOL), y[:n, None] == np.arange(3)
    data = TrainingSet(
        features, np.array([0.7, 0.3]), rows, pool, targets, False, np.arange(n), stream, 0, 0, 1
    )
    tests = [np.arange(fold, n, 3) for fold in (1, 2)]
    return data, blocks, [Split(np.setdiff1d(np.arange(n), test), test) for test in tests]


def explicit_features(data, blocks, block_weights, confined):
    held, parts = np.flatnonzero(data.in_memory), []
    for block, weight in zip(blocks, block_weights, strict=True):
        centred = sparse.csr_array(block).toarray().astype(float)
        centred -= centred[held[:REFERENCE]].mean(axis=0)
        parts.append(centred * np.sqrt(weight / centred[held[:REFERENCE]].var(axis=0).sum()))
    X = np.hstack(parts)
    X = X @ linalg.orth(X[held].T, 1e-4) if confined else X
    return np.column_stack([X, np.ones(len(X))])


@pytest.mark.parametrize("trained_on", ["all", "a fold", "those in memory"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_weighted_ridge(form, trained_on):
    n, widths, confined = FORMS[form]
    data, blocks, splits = problem(n, widths)
    held = np.flatnonzero(data.in_memory)
    if trained_on == "those in memory":
        splits, confined = [Split(*(np.intersect1d(half, held) for half in split)) for split in splits], False
    train = np.arange(n) if trained_on == "all" else splits[0].train
    learner = StreamedRidgeLearner(data, splits)
    fit, settings = learner.fit(train), learner.settings

    X = explicit_features(data, blocks, settings.weights, confined)
    Y = np.vstack([data.targets, np.zeros((POOL, 3))])
    weights = np.r_[n / 3 / (data.targets @ data.targets.sum(axis=0)), np.ones(POOL)]
    shifts = -settings.adjustment * centred_log_sizes(Y[train].sum(axis=0).clip(max=IN_MEMORY / 3))

    def scores_from(samples):
        return (
            Ridge(settings.penalty, fit_intercept=False)
            .fit(X[samples], Y[samples], weights[samples])
            .predict(X)
        )

    plain = scores_from(train)
    doubtful = n + np.flatnonzero(plain[n:].max(axis=1) < 0.6)
    assert 0 < len(doubtful) < POOL
    expected = np.hstack([plain + shifts, scores_from(np.r_[train, doubtful])])
    np.testing.assert_allclose(fit.head().scores(blocks), expected, atol=3e-3)
    np.testing.assert_allclose(
        fit.scores(np.arange(IN_MEMORY + POOL)), expected[np.r_[held, n : n + POOL]], atol=3e-3
    )
    some = np.intersect1d(train, held)[[30, 2, 11]]
    refitted = [scores_from(train[train != sample])[sample] + shifts for sample in some]
    np.testing.assert_allclose(fit.left_out(some), refitted, atol=3e-3)


@pytest.mark.parametrize("form", FORMS)
def test_a_pool_without_doubtful_samples_changes_no_score(form, monkeypatch):
    monkeypatch.setattr("selftaught.heads.streamed_ridge._CLEAR_SCORE", -np.inf)
    data, _, splits = problem(*FORMS[form][:2])
    with_pool, without = (
        StreamedRidgeLearner(each, splits).fit(splits[0].train).scores(data.pool)
        for each in (data, replace(data, pool=data.pool[:0]))
    )
    np.testing.assert_allclose(with_pool[:, :3], without, atol=1e-5)
    np.testing.assert_allclose(
        with_pool[:, 3:] - without, np.tile(with_pool[0, 3:] - without[0], (POOL, 1)), atol=1e-5
    )


def test_folds_of_wide_samples_in_memory_stream_nothing():
    data, _, _ = problem(*FORMS["nystroem"][:2])
    held = np.flatnonzero(data.in_memory)
    learner = StreamedRidgeLearner(replace(data, stream=None), [Split(held[:80], held[80:])])
    assert learner.fit(held[:80]).scores(data.pool).shape == (POOL, 6)
