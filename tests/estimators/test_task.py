"""A run decodes and encodes each sample once."""

from collections import Counter

import numpy as np
import pytest
from sklearn.datasets import load_digits
from toy_tasks import write_task

from selftaught import InputError, SelfTaughtClassifier, read
from selftaught.data.kind import kind_named
from selftaught.features.decoded import fingerprints_of
from selftaught.report import write_fit_report


@pytest.mark.parametrize("form", ["image", "audio", "recordings"])
@pytest.mark.parametrize("method", ["auto", "stl"])
def test_each_file_is_decoded_once(tmp_path, monkeypatch, form, method):
    labelled, pool, _ = write_task(tmp_path, form)
    kind = kind_named({"recordings": "signal"}.get(form, form))
    decodes, decode = Counter(), kind.decode

    def counted(item, *rest, **hints):
        decodes.update([item] * (hints.get("min_side") != 1))  # that asks only for the channels
        return decode(item, *rest, **hints)

    monkeypatch.setattr(kind, "decode", counted)
    model = SelfTaughtClassifier(method)
    task = model.prepare(labelled, pool=pool)
    assert model.fit(task).evidence_.pool_effect is not None
    assert model.learning_curve(task) and model.suggest(task.pool, 2) and len(model.pool_outliers(task.pool))
    assert list(decodes.values()) == [1] * 20


@pytest.mark.parametrize("form", ["image", "audio", "npz", "text", "csv"])
def test_each_sample_is_encoded_once(tmp_path, monkeypatch, form):
    labelled, pool, _ = write_task(tmp_path, form)
    kind, encodes = type(SelfTaughtClassifier().prepare(labelled).front_end), Counter()
    encode = kind.encode

    def counting(self, values, augmentation=0):
        encodes.update((fingerprint, augmentation) for fingerprint in fingerprints_of(values))
        return encode(self, values, augmentation)

    monkeypatch.setattr(kind, "encode", counting)
    model = SelfTaughtClassifier()
    task = model.prepare(labelled, pool=pool)
    write_fit_report(tmp_path / "report.html", model.fit(task), task)
    assert len(encodes) >= 20
    assert set(encodes.values()) == {1}


def test_a_prepared_task_gives_the_same_model(tmp_path):
    labelled, pool, test = write_task(tmp_path, "text")
    direct, task = (
        SelfTaughtClassifier().fit(labelled, pool=pool),
        SelfTaughtClassifier().prepare(labelled, pool=pool),
    )
    np.testing.assert_array_equal(
        SelfTaughtClassifier().fit(task).predict_proba(test), direct.predict_proba(test)
    )
    with pytest.raises(InputError, match="its own y"):
        direct.fit(task, read(labelled)[1])


def test_added_labels_refit_the_head_alone_and_the_evidence_can_wait(monkeypatch):
    X, y = load_digits(return_X_y=True)
    model, own = SelfTaughtClassifier(), np.flatnonzero(y[:60] < 9)
    task = model.prepare(X[own], y[own], pool=X[100:500])
    with monkeypatch.context() as patch:
        patch.delattr(type(task.front_end), "encode")
        positions = [suggestion.index for suggestion in model.fit(task).suggest(task.pool, 10)]
        positions = [*{*positions, *np.flatnonzero(y[100:500] == 9)[:6].tolist()}]
        task = task.with_labels(positions, y[100:500][positions])
        assert model.fit(task, estimate=False).evidence_.estimated_score is None
    assert (model.n_labelled_, len(task.pool)) == (len(own) + len(positions), 400 - len(positions))
    quick = model.predict(X[500:])
    assert np.mean(quick[y[500:] == 9] == 9) > 0.6
    assert model.fit(task).evidence_.estimated_score.value > 0.7
    np.testing.assert_array_equal(model.predict(X[500:]), quick)
    with pytest.raises(InputError, match="positions"):
        task.with_labels(positions[:1], [0])
