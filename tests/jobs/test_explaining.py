import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from toy_parts import FAULT, samples

from selftaught import InputError, SelfTaughtClassifier, SelfTaughtFeatures, explain, report
from selftaught.kinds.text.parts import pieces_of


def fitted(X, y):
    return SelfTaughtClassifier(n_jobs=1).fit(X, y, estimate=False)


@pytest.mark.parametrize("kind", ["image", "audio", "signal"])
def test_the_place_that_makes_the_class_is_marked(kind):
    model = fitted(samples(kind, 5) + samples(kind, 5, faulty=True), ["good"] * 5 + ["faulty"] * 5)
    (own,) = explain(model, samples(kind, 1, faulty=True, seed=1))
    hottest = np.divide(np.unravel_index(own.heat.argmax(), own.heat.shape), own.heat.shape)
    assert own.label == "faulty"
    assert own.heat.shape == {"image": (48, 48), "audio": (4000,), "signal": (200,)}[kind]
    assert hottest == pytest.approx(FAULT, abs=0.15)
    report.plot_explanation(own).savefig(io.BytesIO())


def test_words_speak_for_one_class_and_against_the_other():
    texts = [f"{text} {word}" for text, word in zip(samples("text", 20), ["leak", "fine"] * 10, strict=True)]
    model = fitted(texts, ["bad", "good"] * 10)
    new = ["Pump checked: LEAK, a leak!", ""]
    (chosen, blank), (other, _) = explain(model, new), explain(model, new, "good")
    assert (chosen.label, chosen.parts[chosen.heat.argmax()]) == ("bad", "leak")
    assert other.heat == pytest.approx(-chosen.heat)
    assert (blank.parts, blank.heat.size) == ([], 0)
    assert report.plot_explanation(chosen).axes[0].get_yticklabels()[0].get_text() == "leak"
    with pytest.raises(InputError, match="no class 'ugly'"):
        explain(model, new, "ugly")


def test_a_text_comes_apart_without_loss():
    text = "Naïve\n हिन्दी, 漏水 x_1!"
    assert "".join(piece for piece, _ in pieces_of(text)) == text
    assert [word for _, word in pieces_of(text) if word] == ["naïve", "हिन्दी", ",", "漏", "水", "x_1", "!"]


def test_the_deciding_column_is_named_for_each_of_several_labels():
    rows = samples("table", 80)
    model = fitted(rows, np.column_stack([rows["noise"] > 0.5, rows["line"] == "a", rows["load"] > 70]) * 1)
    new = rows[:1].assign(noise=0.95, line="a")
    for label, column in (0, "noise"), (1, "line"):
        (own,) = explain(model, new, label)
        assert own.parts[own.heat.argmax()] == column


def test_of_a_sparse_row_the_filled_cells_are_weighed():
    X = 1.0 * (np.random.default_rng(0).random((60, 300)) < 0.03)
    X[:, 7] = y = np.arange(60) % 2
    (own,) = explain(fitted(sparse.csr_array(X), y), sparse.csr_array(X[1:2]))
    assert own.parts == [str(column) for column in np.flatnonzero(X[1])]
    assert own.parts[own.heat.argmax()] == "7"


def test_the_columns_beside_a_text_are_weighed_too():
    urgent = np.arange(40) % 2
    rows = pd.DataFrame({"text": samples("text", 40), "waited": 5.0 * urgent + np.linspace(0, 1, 40)})
    (own,) = explain(fitted(rows, urgent), rows[1:2])
    assert own.parts[own.heat.argmax()] == "waited"


def test_features_alone_are_refused():
    with pytest.raises(InputError, match="not a SelfTaughtFeatures"):
        explain(SelfTaughtFeatures().fit(np.eye(3)), np.eye(3))
