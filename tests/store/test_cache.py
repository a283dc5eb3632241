import logging
import os
import time

import numpy as np
import pytest

from selftaught.data import segments
from selftaught.errors import InputError
from selftaught.execution import map_blocks
from selftaught.features.decoded import file_states
from selftaught.reading import as_samples
from selftaught.store import cache


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("SELFTAUGHT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "embeddings.sqlite"


def newly_embedded(inputs, how="encoder"):
    seen = []
    rows = cache.cached_embeddings(
        how, inputs, lambda new: seen.extend(new) or [np.full(500, len(one)) for one in new]
    )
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


def test_a_write_removes_the_files_that_were_not_used_for_a_month():
    files = cache.FileCache.of_user("label")
    for name in "used", "unused":
        files.store(name, 1)
    for path in files.folder.iterdir():
        os.utime(path, (time.time() - 31 * 24 * 3600,) * 2)
    assert files.load("used") == 1
    files.store("new", 2)
    assert [files.load(name) for name in ("used", "unused", "new")] == [1, None, 2]


def test_files_that_cannot_be_kept_are_only_absent(file):
    files = cache.FileCache.of_user("label")
    files.folder.write_text("a file where the folder should be")
    files.store("name", 1)
    assert files.load("name") is None


def test_the_digest_of_samples_follows_their_files_and_their_pieces(tmp_path):
    def digest(samples):
        return cache.digest(file_states(samples))

    np.save(path := tmp_path / "signals.npy", np.zeros((2, 1, 64)))
    whole, in_memory = as_samples(path), as_samples([np.zeros((1, 64))] * 2)
    forms = [whole, whole[:1], whole[1:], segments(whole, 16), segments(whole, 32)]
    before = list(map(digest, forms))
    assert len(set(before)) == len(forms) and list(map(digest, forms)) == before
    os.utime(path, (0, 0))
    assert set(before).isdisjoint(map(digest, forms))
    assert digest(in_memory) != digest(in_memory)
