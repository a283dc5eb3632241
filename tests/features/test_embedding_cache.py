import logging
import os

import numpy as np
import pytest

from selftaught.errors import InputError
from selftaught.execution import map_blocks
from selftaught.features.pretrained import cache


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("SELFTAUGHT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "embeddings.sqlite"


def newly_embedded(inputs, how="encoder"):
    seen = []
    rows = cache.cached(how, inputs, lambda new: seen.extend(new) or [np.full(500, len(one)) for one in new])
    assert rows.tolist() == [[len(one)] * 500 for one in inputs]
    return len(seen)


def test_each_content_is_embedded_once_per_encoder_across_runs():
    assert newly_embedded(["a", "bb", "a"]) == 2
    cache._opened.cache_clear()
    assert newly_embedded(["bb", "ccc", "a"]) == 1
    assert newly_embedded(["a"], how="another") == 1
    assert newly_embedded([np.zeros((2, 3)), np.zeros((3, 2)), np.zeros((2, 3))]) == 2


def test_threads_share_it():
    batches = [[f"{i}-{j}" for j in range(5)] for i in range(8)]
    assert sum(map_blocks(newly_embedded, batches, 2)) == 40
    assert sum(map_blocks(newly_embedded, batches, 2)) == 0


def test_it_is_private_and_holds_no_text(file):
    newly_embedded(["my secret words"])
    assert b"secret" not in file.read_bytes()
    if os.name == "posix":
        assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_it_stays_within_its_limit_by_dropping_what_was_used_longest_ago(file, monkeypatch):
    monkeypatch.setenv("SELFTAUGHT_CACHE_MB", "0.3")
    monkeypatch.setattr(cache, "_REFRESH_SECONDS", 0)
    for i in range(20):
        assert newly_embedded([f"{i}-{j}" for j in range(10)] + ["in use"]) == 10 + (i == 0)
        assert file.stat().st_size <= 300_000
    assert (newly_embedded(["19-0"]), newly_embedded(["0-0"])) == (0, 1)
    assert newly_embedded([str(i) for i in range(400)]) == 400
    assert file.stat().st_size <= 300_000


def test_it_can_be_switched_off(file, monkeypatch):
    monkeypatch.setenv("SELFTAUGHT_CACHE_MB", "0")
    assert (newly_embedded(["a"]), newly_embedded(["a"]), file.exists()) == (1, 0, False)
    monkeypatch.setenv("SELFTAUGHT_CACHE_MB", "2 GB")
    with pytest.raises(InputError, match="SELFTAUGHT_CACHE_MB must be a number"):
        newly_embedded(["a"])


@pytest.mark.parametrize("damaged", [True, False])
def test_a_damaged_or_unwritable_cache_costs_only_a_note(damaged, file, caplog):
    caplog.set_level(logging.INFO, "selftaught")
    if damaged:
        file.parent.mkdir()
    (file if damaged else file.parent).write_bytes(b"something else" * 100)
    assert (newly_embedded(["a"]), newly_embedded(["a"])) == (1, 0)
    assert caplog.text.count("not kept for later runs") == 1
