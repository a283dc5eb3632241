"""A new kind of data takes one module and one line in the registry."""

import io

import numpy as np
import pytest
from PIL import Image
from toy_kind import write_paths

from selftaught import SelfTaughtClassifier, SelfTaughtOneClass, explain, load, read, report
from selftaught.data.kind import KINDS
from selftaught.page.app import make_app
from selftaught.page.running import outputs_for, prepared


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(KINDS, "path", "toy_kind")


@pytest.fixture
def model(tmp_path):
    labelled, pool = write_paths(tmp_path / "labelled", 5, 0), write_paths(tmp_path / "pool", 20, 1)
    SelfTaughtClassifier().fit(labelled, pool=pool).save(tmp_path / "model")
    return load(tmp_path / "model")


def test_it_fits_is_saved_and_predicts(model, tmp_path):
    X, y = read(write_paths(tmp_path / "test", 10, 2))
    assert (X.kind, model.n_pool_) == ("path", 40)
    assert model.predict(X).tolist() == y.tolist()


def test_it_is_explained_by_the_part_that_tells_the_classes_apart(model, tmp_path):
    X, _ = read(write_paths(tmp_path / "test", 2, 2))
    for why in explain(model, X):
        assert why.heat[35:].mean() > 5 * abs(why.heat[:25].mean())
    report.write_explanations(tmp_path / "why.html", model, X)
    assert (tmp_path / "why.html").read_text().count("data:image/jpeg") == 4


def test_one_class_of_it_finds_the_other(tmp_path):
    model = SelfTaughtOneClass().fit(write_paths(tmp_path / "usual", 40, 0) / "left")
    test = write_paths(tmp_path / "test", 10, 1)
    assert model.oddness(test / "right").min() > max(1, model.oddness(test / "left").max())


def test_it_shows_on_the_page(tmp_path):
    pool, _ = read(write_paths(tmp_path / "pool", 10, 0))
    page = make_app(prepared(pool, outputs_for(tmp_path / "labels.csv")), "paths", "token").test_client()
    state = page.post("/token/state", json={}).json["state"]
    assert (state["noun"], state["form"], state["size"]) == ("path", "drawing", 20)
    picture = page.get("/token/samples/3/picture")
    assert np.ptp(Image.open(io.BytesIO(picture.data))) > 100
