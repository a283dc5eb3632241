"""The command similar, and its function."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import soundfile
from toy_events import RATE, call, recording
from toy_tasks import write_task

from selftaught import read, similar
from selftaught.jobs import similarity


@pytest.mark.parametrize("form", ["image", "npz", "text", "csv"])
def test_the_examples_class_comes_first_without_the_example(tmp_path, form):
    pool, y = read(write_task(tmp_path, form)[0])
    matches = similar(pool[:1], pool, 4, n_jobs=1)
    assert sorted(match.index for match in matches) == np.flatnonzero(y == y[0])[1:].tolist()
    assert all(-1 <= b.likeness <= a.likeness <= 1 for a, b in pairwise(matches))


@pytest.mark.parametrize("n", [3, 30])
def test_all_of_a_large_pool_is_searched(monkeypatch, n):
    monkeypatch.setattr(similarity, "_SHORTLIST", 20)
    monkeypatch.setattr(similarity, "_REFERENCE", 20)
    rng = np.random.default_rng(0)
    pool = [" ".join(rng.choice(["goal", "match", "team", "bank", "share", "price"], 6)) for _ in range(500)]
    for at in (7, 250, 499):
        pool[at] = f"the printer jams on page {at}"
    matches = similar(["my printer jams"], pool, n, n_jobs=1)
    assert len(matches) == n
    assert {match.index for match in matches[:3]} == {7, 250, 499}


def test_a_long_recording_is_searched_in_pieces(run, tmp_path):
    events = recording(tmp_path / "long.wav", 15, ["rise", "hum"], 0)
    noise = 0.05 * np.random.default_rng(0).normal(size=RATE // 2)
    soundfile.write("rise.wav", 0.3 * call("rise", 0.5) + noise, RATE)
    rows = run("similar", "rise.wav", "long.wav", "-n", 3, "--jobs", 1).rows
    assert {row["sample"] for row in rows} == {"long.wav"}
    starts = sorted(float(row["start"]) for row in rows)
    np.testing.assert_allclose(starts, [start for start, _, label in events if label == "rise"], atol=0.3)


def test_the_table_has_texts_and_ids_and_replaces_only_its_like(run, tmp_path):
    (tmp_path / "pool.csv").write_text("id,text\na1,=the printer jams\na2,a fine goal\na3,a late goal\n")
    (tmp_path / "one.txt").write_text("printer jams")
    for _ in range(2):
        run("similar", "one.txt", "pool.csv", "-n", 1, "-o", "out.csv")
    header, row = (tmp_path / "out.csv").read_text().splitlines()
    assert (header, row.split(",")[2:]) == ("sample,likeness,text,id", ["'=the printer jams", "a1"])
    assert "also an input" in run("similar", "one.txt", "pool.csv", "-o", "pool.csv", status=2).err
    assert "and then the POOL" in run("similar", "pool.csv", status=2).err


def test_one_row_may_be_the_example():
    frame = pd.DataFrame({"size": [1.0, 9.0, 1.2, 8.0], "weight": [2, 7, 2, 8], "colour": ["red", "tan"] * 2})
    X = frame[["size", "weight"]].to_numpy()
    for row, pool in (frame.iloc[0], frame), (X[0], X):
        assert {match.index for match in similar(row, pool, 2, n_jobs=1)} == {0, 2}
