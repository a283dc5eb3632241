from contextvars import Context

import pytest

from selftaught.store import checkpoints, resumable


def test_a_run_survives_another_that_finishes_in_the_same_folder(tmp_path):
    def other_run():
        with checkpoints(tmp_path / "kept"):
            return resumable(lambda: 7, ["other"])

    with pytest.raises(KeyboardInterrupt), checkpoints(tmp_path / "kept"):
        assert resumable(lambda: Context().run(other_run) + 1, ["own"]) == 8
        raise KeyboardInterrupt
    with checkpoints(tmp_path / "kept"):
        assert resumable(lambda: 0, ["own"]) == 8
        Context().run(other_run)
    assert not list(tmp_path.iterdir())
