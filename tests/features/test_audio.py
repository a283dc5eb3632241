import numpy as np
import pytest
import soundfile
from front_end_checks import accuracy, assert_same, check_contract, joined, learned

from selftaught.data import Clip
from selftaught.features.encoding import map_batches
from selftaught.reading import as_samples


def sweep(start, end, rate=8000, seconds=0.4, seed=0):
    time = np.arange(round(rate * seconds)) / rate
    tone = np.sin(2 * np.pi * (start + (end - start) * time / seconds / 2) * time) * np.hanning(len(time))
    noise = np.random.default_rng(seed).normal(size=len(time)) * 1e-4
    return Clip((0.5 * tone + noise).astype(np.float32), rate)


def sweeps(n, rates=(8000,)):
    """Rising and falling in turn, through the same frequencies."""
    rng = np.random.default_rng(0)
    ends = [rng.uniform([400, 1500], [700, 2500])[:: 1 - 2 * (i % 2)] for i in range(n)]
    return [sweep(*pair, rng.choice(rates).item(), rng.uniform(0.3, 0.6), i) for i, pair in enumerate(ends)]


@pytest.fixture(scope="module")
def front_end():
    return learned("audio", sweeps(6), [sweep(3000, 3000, 44_100)])


def test_silent_short_and_long_clips(front_end, tmp_path):
    waves = [np.zeros(8000), np.ones(1), np.full(512, 0.3), sweep(500, 900).wave[:100], np.zeros(0)]
    odd = [Clip(wave.astype(np.float32), rate) for wave in waves for rate in (8000, 44_100)]
    check_contract(front_end, [*odd, sweep(300, 3000, seconds=25)], tmp_path)
    assert [pattern.ndim for pattern in front_end.patterns(7)] == [2] * 7


@pytest.mark.parametrize("rate", [100, 96_000])
def test_learning_from_silence_at_any_rate(rate, tmp_path):
    silence = [Clip(np.zeros(rate // 4, np.float32), rate)] * 2
    check_contract(learned("audio", silence), silence, tmp_path)


def test_rate_channels_and_depth_of_a_file_hardly_matter(front_end, tmp_path):
    soundfile.write(tmp_path / "a.wav", sweep(500, 2000).wave, 8000, "PCM_16")
    soundfile.write(tmp_path / "b.wav", np.tile(sweep(500, 2000, 44_100).wave, (2, 1)).T, 44_100, "PCM_24")
    soundfile.write(tmp_path / "c.wav", sweep(550, 2200).wave, 8000, "PCM_16")
    same, converted, other = joined(front_end, as_samples(tmp_path).decode()[0])
    assert np.linalg.norm(same - converted) < 0.2 * np.linalg.norm(same - other)


def test_gain_and_offset_do_not_matter(front_end):
    clip = sweep(500, 2000)
    assert_same(front_end.encode([Clip(clip.wave * 0.01 + 0.001, 8000)]), front_end.encode([clip]), 0.02)


def test_mixed_rates_settle_on_a_low_one():
    clips = sweeps(30, rates=(8000, 22_050, 44_100))
    clips[:2] = [sweep(500, 2000), sweep(2000, 500)]
    front_end = learned("audio", clips[:4])
    assert front_end.rate == 8000
    assert accuracy(front_end, clips, np.arange(30) % 2, 4) == 1


def test_silence_around_a_sound_does_not_hide_it(front_end):
    clips, rng = sweeps(26), np.random.default_rng(0)
    clips[6:] = [Clip(np.pad(clip.wave, rng.integers(16_000, size=2)), 8000) for clip in clips[6:]]
    assert accuracy(front_end, clips, np.arange(26) % 2, 6) == 1


def test_a_clip_that_would_grow_past_the_limit_is_refused(front_end):
    clips = as_samples([sweep(500, 900), Clip(np.ones(100_000, np.float32), 1)])
    (block,) = map_batches(front_end, clips, front_end.encode)
    assert list(block.problems) == [1]
    assert "800,000,000 samples at 8,000 Hz" in block.problems[1]
