import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from toy_tasks import FORMS, write_task

from selftaught import load
from selftaught.reading import read_labelled

SCORES = {"accuracy", "balanced_accuracy", "macro_precision", "macro_f1", "micro_precision", "micro_f1"}


@pytest.mark.parametrize("form", FORMS)
def test_the_whole_round_for_every_form(run, tmp_path, monkeypatch, form):
    labelled, pool, test = (path.relative_to(tmp_path) for path in write_task(tmp_path, form, ("007", "=NA")))
    summary = json.loads(run("fit", labelled, "--pool", pool, "-o", "m.taught", "--json").out)
    assert (summary["classes"], summary["labelled"]) == (["007", "=NA"], 10)
    for name in ("estimated_score", "pool_effect"):
        assert summary[name]["low"] <= summary[name]["value"] <= summary[name]["high"]

    scores = json.loads(run("evaluate", "m.taught", test, "--json").out)
    assert all(scores[name] == 1 for name in SCORES)

    rows = run("predict", "m.taught", pool).rows
    assert list(rows[0]) == ["sample", "label", "confidence", "status"]
    assert [Path(row["sample"]).stem for row in rows] == [str(i) for i in range(10)]
    assert [(row["label"], row["status"]) for row in rows] == [("007", "ok"), ("'=NA", "ok")] * 5

    run("suggest", "m.taught", pool, "-n", 4, "-o", "next.csv")
    table = pd.read_csv("next.csv", dtype=str)
    table.loc[:2, "label"] = table["suggested_label"]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    table.to_csv("filled.csv", sep=";", index=False)
    for sources in ([tmp_path / labelled, "filled.csv"], ["filled.csv", tmp_path / labelled]):
        samples, y = read_labelled(sources)
        assert len(y) == 13
        assert load(tmp_path / "m.taught").predict(samples).tolist() == y.tolist()
    assert (
        "filled in"
        in run("suggest", tmp_path / "m.taught", tmp_path / pool, "-o", "filled.csv", status=2).err
    )


def test_fit_takes_a_filled_in_table_and_an_untouched_one(run, trained):
    model, labelled, pool, _ = trained("matrix")
    Path("blank.csv").write_text(text := run("suggest", model, pool, "-n", 3).out)
    Path("filled.csv").write_text(text.replace("\n,", "\nthird,", 2))
    summary = json.loads(run("fit", "blank.csv", labelled, "filled.csv", "-o", "m", "--json").out)
    assert (summary["labelled"], summary["classes"]) == (12, ["fast", "slow", "third"])


def test_suggestions_keep_their_encoding_groups_and_column_names(run):
    frame = pd.DataFrame(
        {"-log p": np.arange(12) % 2 + np.arange(12) / 50, "place": "Zürich", "group": "ann"}
    )
    frame.assign(label=["a", "b"] * 6, group=list("pqr") * 4).to_csv("t.csv", index=False, encoding="cp1252")
    frame.assign(place="Köln").to_csv("pool.csv", index=False, encoding="cp1252")
    run("fit", "t.csv", "-o", "m", "--encoding", "cp1252")
    for _ in range(2):  # an untouched table may be replaced
        run("suggest", "m", "pool.csv", "-n", 2, "-o", "next.csv", "--encoding", "cp1252")
    Path("next.csv").write_bytes(Path("next.csv").read_bytes().replace(b"\n,", b"\na,"))
    samples, _ = read_labelled(["t.csv", "next.csv"], encoding="cp1252")
    assert samples.groups[12:].tolist() == ["ann"] * 2
    assert samples[12:].decode()[0].categories.tolist() == [["Köln"]] * 2


def test_a_feature_called_label_is_not_passed_off_as_an_answer(run):
    Path("t.csv").write_text("x,label,kind\n0.5,p,a\n0.6,q,a\n1.5,p,b\n1.6,q,b\n")
    Path("pool.csv").write_text("x,label\n0.7,p\n")
    run("fit", "t.csv", "--label", "kind", "-o", "m")
    assert "rename it" in run("suggest", "m", "pool.csv", status=2).err


def test_predict_takes_several_files_and_writes_nothing_among_recordings(run, trained):
    model, _, pool, _ = trained("recordings")
    shutil.copytree(pool, "pool")
    rows = run("predict", model, "pool/1.csv", "pool/0.csv").rows
    assert [(row["sample"], row["label"]) for row in rows] == [("pool/1.csv", "fast"), ("pool/0.csv", "slow")]
    assert "read as a sample" in run("predict", model, "pool", "-o", "pool/p.csv", status=2).err
    run("encode", model, "pool", "-o", "pool/x.npz")


def test_minus_one_is_no_label_in_fit_or_evaluate(run):
    which = np.arange(24) % 2
    np.savez("t.npz", X=np.c_[which * 5.0 + np.arange(24) / 50], y=np.where(np.arange(24) < 8, which + 1, -1))
    summary = json.loads(run("fit", "t.npz", "-o", "m", "--json").out)
    assert (summary["classes"], summary["labelled"], summary["pool"]) == ([1, 2], 8, 16)
    assert json.loads(run("evaluate", "m", "t.npz", "--json").out)["samples"] == 8


def test_several_labels(run):
    rng = np.random.default_rng(0)
    marks = rng.random((80, 2)) < 0.5
    frame = pd.DataFrame(marks * 5 + rng.random((80, 2)), columns=["p", "q"])
    labels = ["|".join(np.array(["cat", "dog"])[row]) for row in marks]
    frame.assign(labels=labels).to_csv("t.csv", index=False)
    assert "macro F1" in run("fit", "t.csv", "-o", "m").out
    assert [row["label"] for row in run("predict", "m", "t.csv").rows] == labels
    scores = json.loads(run("evaluate", "m", "t.csv", "--json").out)
    assert (SCORES - scores.keys(), scores["micro_f1"]) == ({"balanced_accuracy"}, 1)


def test_one_label_per_class_is_too_few_to_tell(run, tmp_path):
    labelled, pool, _ = write_task(tmp_path, "matrix", per_class=1)
    assert "too few labels to tell" in run("fit", labelled, "--pool", pool, "-o", "m").out
    summary = json.loads(run("fit", labelled, "--pool", pool, "-o", "m", "--json").out)
    assert summary["estimated_score"] is summary["pool_effect"] is None


def test_a_papers_method(run, trained):
    _, labelled, pool, test = trained("matrix")
    run("fit", labelled, "--pool", pool, "-o", "m", "--method", "rd-stl")
    assert load("m").method == "rd-stl"
    assert re.search(r"balanced accuracy +1.000", run("evaluate", "m", test).out)


@pytest.mark.parametrize("form", ["recordings", "text"])
def test_learn_once_then_fit_and_encode(run, trained, form):
    _, labelled, pool, test = trained(form)
    assert json.loads(run("learn", pool, "-o", "f", "--json").out)["pool"] == 10
    assert [path.name for path in Path().iterdir()] == ["f"]
    run("fit", labelled, "--pool", "f", "-o", "m")
    assert json.loads(run("evaluate", "m", test, "--json").out)["accuracy"] == 1
    run("encode", "f", pool, "-o", "x.npz")
    written = sparse.load_npz("x.npz") if form == "text" else np.load("x.npz")["X"]
    assert abs(written - load("f").transform(pool)).max() == 0
    assert "features that learn wrote" in run("predict", "f", test, status=2).err


def test_a_cluster_gives_the_same_rows(run, trained):
    distributed = pytest.importorskip("distributed")
    model, _, pool, _ = trained("csv")
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, scheduler_port=0, **options) as cluster:
        spread = run("predict", model, pool, "--scheduler", cluster.scheduler_address).rows
        assert cluster.scheduler.n_tasks
    assert spread == run("predict", model, pool).rows


def test_a_long_recording_piece_by_piece(run, trained):
    model, _, pool, _ = trained("recordings")
    pd.concat([pd.read_csv(pool / f"{i}.csv") for i in (0, 1, 3)]).to_csv("long.csv", index=False)
    rows = run("predict", model, "long.csv", "--segment", 64).rows
    assert [(row["sample"], row["start"], row["end"], row["label"]) for row in rows] == [
        ("long.csv", "0", "64", "slow"),
        ("long.csv", "64", "128", "fast"),
        ("long.csv", "128", "192", "fast"),
    ]


def test_unreadable_files(run, trained):
    model, labelled, pool, _ = trained("recordings")
    shutil.copytree(labelled, "labelled")
    shutil.copytree(pool, "pool")
    for name in ("labelled/slow/bad.csv", "labelled/fast/worse.csv", "pool/3.csv"):
        Path(name).write_text("x,y\n1,2\n3,oops\n")

    assert re.search("worse.csv.*bad.csv", run("fit", "labelled", "-o", "m", status=2).err, re.DOTALL)
    assert not Path("m").exists()
    assert re.search("Skipped 1 .*\n  3.csv: 'oops'", run("fit", labelled, "--pool", "pool", "-o", "m").err)

    rows = run("predict", model, "pool", status=2).rows
    assert len(rows) == 10
    assert list(rows[3].values()) == ["3.csv", "", "", "unreadable: 'oops' in 'y' is not a number"]
    run("predict", model, "pool", "-o", "p.tsv", status=2)
    assert len(pd.read_csv("p.tsv", sep="\t").dropna()) == 9

    scores = json.loads(run("evaluate", model, "labelled", "--json", status=2).out)
    assert (scores["samples"], scores["unreadable"]) == (10, 2)
    run("encode", model, "pool", "-o", "x.npz", status=2)
    with np.load("x.npz") as arrays:
        assert arrays["sample"][np.isnan(arrays["X"]).any(axis=1)].tolist() == ["3.csv"]
        assert arrays["status"][2:4].tolist() == ["ok", "unreadable"]


def test_the_demo_beats_the_svm_and_spares_a_folder_in_use(run):
    printed = run("demo", "d").out
    assert "$ selftaught fit d/labelled --pool d/pool -o d/digits.taught" in printed
    ours, plain = map(float, re.findall(r"  (\d\.\d{3})\n", printed))
    assert ours > plain > 0.7
    assert printed.endswith("selftaught label d/pool -o d/labels.csv\n")
    assert "is not empty" in run("demo", "d/pool", status=2).err


def test_fit_says_what_it_took_each_column_for_and_predict_what_it_did_not_understand(run, tmp_path):
    rows = "".join(f"{i},{i % 2},2024-03-{i + 1:02},{'ab'[i % 2] * (i < 12)}\n" for i in range(16))
    (tmp_path / "a.csv").write_text("id,zip,made,label\n" + rows)
    said = run("fit", "a.csv", "--column", "zip=category", "-o", "m.taught").err
    assert "  label: 'label'\n  category: 'zip'\n  time: 'made'\n  id: 'id'\n" in said
    assert "Pool: 4 " in said
    (tmp_path / "b.csv").write_text("id,zip,made\n1,1,3/2/2024\n2,7,3/3/2024\nChecked,,\n")
    assert "made=month-first" in run("predict", "m.taught", "b.csv", status=2).err
    result = run("predict", "m.taught", "b.csv", "--column", "made=month-first", status=2)
    assert [row["status"] for row in result.rows] == ["ok", "ok", "unreadable: holds no value"]
    assert result.rows[0]["label"] == "b"
    assert "1 in 'zip' ('7')" in result.err
    assert "NAME=ROLE" in run("fit", "a.csv", "--column", "zip", "-o", "m.taught", status=2).err


def test_fit_counts_the_labels_and_predict_takes_the_shares(run, tmp_path):
    rng, names = np.random.default_rng(0), ["ok"] * 30 + ["worn, x=2"] * 6 + ["new"]
    rows = [f'{rng.normal(len(name)):.3f},{rng.normal():.3f},"{name}"\n' for name in names]
    (tmp_path / "a.csv").write_text("a,b,label\n" + "".join(rows))
    said = run("fit", "a.csv", "-o", "m.taught").out
    assert "Labels per class: new (1), worn, x=2 (6), ok (30)." in said
    assert "independent ones: new." in said
    usual, rarer = (
        np.array([float(row["confidence"]) for row in run("predict", "m.taught", "a.csv", *shares).rows])
        for shares in ([], ["--shares", "worn, x=2=0.001,ok=0.9"])
    )
    assert (rarer[30:36] < usual[30:36]).all()
    for wrong in "ok", "ok=2", "fine=0.5":
        assert "share" in run("predict", "m.taught", "a.csv", "--shares", wrong, status=2).err
