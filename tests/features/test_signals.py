import tracemalloc

import numpy as np
import pytest
from front_end_checks import accuracy, assert_same, check_contract, joined, learned
from scipy.ndimage import uniform_filter1d

from selftaught.kinds.signals.scales import smoothed_and_sloped
from selftaught.kinds.signals.series import Units
from selftaught.kinds.signals.statistics import band_edges, band_powers


def waves(n, length=96, channels=2, seed=0):
    rng, time = np.random.default_rng(seed), np.arange(length)
    tones = [np.sin(time * (0.3 + 0.2 * (i % 2)) + rng.uniform(0, 7, (channels, 1))) for i in range(n)]
    return [tone + 0.3 * rng.normal(size=tone.shape) for tone in tones]


@pytest.fixture(scope="module")
def front_end():
    return learned("signal", waves(8), waves(20, length=300, seed=1))


def test_contract_holds_for_odd_recordings(front_end, tmp_path):
    gappy, dead, wild = waves(3)
    gappy[0, :20] = gappy[1, 50:60] = dead[1] = np.nan
    wild[0, 5] = 1e30
    odd = [gappy, dead, wild, np.ones((2, 1)), np.zeros((2, 7)), *waves(2, length=1000), *waves(1)]
    check_contract(front_end, odd, tmp_path)
    assert [pattern.shape for pattern in front_end.patterns(5)] == [(13,)] * 5


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (40, 30)])
def test_constant_recordings_of_any_shape(shape, tmp_path):
    flat = [np.full(shape, 3.0), np.full(shape, 3.0)]
    check_contract(learned("signal", flat), flat, tmp_path)


def test_units_do_not_matter():
    plain = waves(8)
    converted = [recording * [[1e-6], [4e4]] + [[0], [1.7e9]] for recording in plain]
    ours, theirs = (joined(learned("signal", values), values) for values in (plain, converted))
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=0.1)


def test_gaps_are_bridged_by_straight_lines():
    bridged = Units(np.zeros(1), np.ones(1))(np.array([[np.nan, 1, np.nan, np.nan, 4, np.nan]]))
    assert bridged.tolist() == [[1, 1, 2, 3, 4, 4]]


@pytest.mark.parametrize("cue", ["level", "amplitude", "position", "frequency", "phase between channels"])
def test_each_cue_alone_tells_classes_apart(cue):
    rng, time, labels = np.random.default_rng(0), np.arange(128), np.arange(70) % 2

    def recording(label):
        noise, phase = rng.normal(size=(2, 128)), rng.uniform(0, 7)
        return {
            "level": noise + label,
            "amplitude": noise * (1 + label),
            "position": noise + 5 * np.exp(-(((time - 40 - 40 * label) / 4) ** 2)),
            "frequency": noise + 2 * np.sin(time * (1 + 0.1 * label) + phase),
            "phase between channels": noise + 2 * np.sin(time / 2 + phase) * [[1], [1 - 2 * label]],
        }[cue]

    values = [recording(label) for label in labels]
    assert accuracy(learned("signal", values[:10]), values, labels, 10) >= 0.95


def test_unequal_lengths():
    values = [waves(2, length=60 + 3 * i, seed=i)[i % 2] for i in range(40)]
    assert accuracy(learned("signal", values[:6]), values, np.arange(40) % 2, 6) == 1


def test_features_learned_from_one_long_recording_serve_short_ones():
    values = waves(40)
    assert accuracy(learned("signal", waves(1, length=50_000, seed=1)), values, np.arange(40) % 2, 6) == 1


def test_slow_patterns_in_a_million_points():
    rng, time = np.random.default_rng(0), np.arange(1_000_000)
    ramps = [(time + rng.integers(50_000)) % 50_000 / 50_000 for _ in range(6)]
    values = [(ramp[:: 1 - 2 * (i % 2)] + rng.normal(size=len(time)))[None] for i, ramp in enumerate(ramps)]
    front_end = learned("signal", values[:2])
    assert front_end.batch_size == 1
    assert accuracy(front_end, values, np.arange(6) % 2, 2) == 1
    tracemalloc.start()
    front_end.encode(values[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * values[0].nbytes


def test_threads_do_not_change_what_is_learned():
    one, two = (learned("signal", waves(8), waves(9, seed=1), n_jobs=n) for n in (1, 2))
    assert_same(one.encode(waves(3)), two.encode(waves(3)), 0)


@pytest.mark.parametrize("dilation", [1, 2, 5, 64])
def test_smoothing_matches_scipy(dilation):
    batch = np.array(waves(2, length=40), np.float32)
    expected = uniform_filter1d(batch, dilation, mode="nearest")
    smooth, slopes = smoothed_and_sloped(batch, dilation)
    np.testing.assert_allclose(smooth, expected, atol=1e-5)
    np.testing.assert_allclose(slopes[..., :-1], dilation * np.diff(expected), atol=1e-4)


@pytest.mark.parametrize("length", [100, 256, 3001])
def test_a_tone_falls_in_the_same_band_at_any_length(length):
    edges = band_edges(64, 512)
    powers = band_powers(np.sin(2 * np.pi * 0.25 * np.arange(length))[None, None], edges).ravel()
    assert edges[powers.argmax()] < 0.25 < edges[powers.argmax() + 1]
    assert powers.sum() == pytest.approx(1 / 8, rel=0.02)
