"""What the tests of every front end share."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import RidgeClassifier

from selftaught.features.front_end import Options
from selftaught.features.kinds import learn_front_end
from selftaught.reading import as_samples
from selftaught.store import read_model, write_model


def learned(kind, labelled, pool=None, encoder=None, **options):
    samples = as_samples(labelled, kind=kind)
    pool = None if pool is None else as_samples(pool, kind=kind)
    return learn_front_end(samples, pool, Options(encoder=encoder, **options))


def named(front_end, values, augmentation=0):
    """Each feature block by its name, dense. Of a sparse one only the columns in use are kept."""
    found = front_end.encode(values, augmentation)
    dense = [m[:, np.unique(m.indices)].toarray() if sparse.issparse(m) else m for m in found]
    return {block.name: rows for block, rows in zip(front_end.feature_blocks, dense, strict=True)}


def joined(front_end, values, augmentation=0):
    """All feature blocks side by side, each of the spread that its weight asks for."""
    parts = zip(front_end.feature_blocks, named(front_end, values, augmentation).values(), strict=True)
    return np.hstack([rows * np.sqrt(c.weight / (rows.var(axis=0).sum() + 1e-12)) for c, rows in parts])


def accuracy(front_end, values, labels, n_labelled):
    """Of ridge fitted on the first `n_labelled` values, on the rest."""
    X, y = joined(front_end, values).astype(np.float64), np.asarray(labels)
    return RidgeClassifier(0.1).fit(X[:n_labelled], y[:n_labelled]).score(X[n_labelled:], y[n_labelled:])


def assert_same(ours, theirs, tolerance=2e-3):
    for one, other in zip(ours, theirs, strict=True):
        assert one.shape == other.shape
        assert not one.size or abs(one - other).max() <= tolerance * max(1, abs(other).max())


def check_contract(front_end, values, folder):
    """Finite float32 rows that depend on their own sample only, and survive a model file."""
    whole = front_end.encode(values)
    for augmentation in range(front_end.n_augmentations):
        for rows, plain in zip(front_end.encode(values, augmentation), whole, strict=True):
            assert rows.dtype == np.float32
            assert rows.shape == (len(values), plain.shape[1])
            assert np.isfinite(rows.data if sparse.issparse(rows) else rows).all()
    assert len(whole) == len(front_end.feature_blocks)
    for i in range(len(values)):
        assert_same(front_end.encode(values[i : i + 1]), [rows[i : i + 1] for rows in whole])
    write_model(folder / "front-end", front_end)
    assert_same(read_model(folder / "front-end").encode(values), whole, 1e-5)
