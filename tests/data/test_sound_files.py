import io
import os
import struct

import numpy as np
import pytest
import soundfile

from selftaught.data import Clip, Samples, Schema, limits, segments
from selftaught.data.sources import Held
from selftaught.errors import InputError
from selftaught.reading import as_samples
from selftaught.reading.sound import files


def tone(rate, seconds=0.5):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate)


@pytest.mark.parametrize(
    ("name", "options", "rate", "channels"),
    [
        ("a.wav", {"subtype": "PCM_16"}, 8000, 1),
        ("a.WAV", {"subtype": "PCM_U8"}, 44100, 2),
        ("a.wav", {"subtype": "PCM_24"}, 8000, 1),
        ("a.wav", {"subtype": "PCM_24", "format": "WAVEX"}, 48000, 6),
        ("a.wav", {"subtype": "FLOAT"}, 8000, 1),
        ("é 音.flac", {}, 22050, 2),
        ("a.ogg", {}, 16000, 1),
        ("a.mp3", {}, 44100, 2),
    ],
)
def test_one_tone_decodes_alike_in_every_format(tmp_path, name, options, rate, channels):
    soundfile.write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate, **options)
    [clip], _ = as_samples(tmp_path).decode()
    assert (clip.rate, clip.wave.dtype, clip.wave.shape) == (rate, np.float32, (rate // 2,))
    assert np.abs(clip.wave - tone(rate)).mean() < 0.02


def test_empty_and_non_finite_clips_are_named_and_short_or_silent_ones_kept(tmp_path):
    for i, wave in enumerate([[], tone(8000)[:512], np.zeros(900), [0.1, np.nan, 0.2]]):
        soundfile.write(tmp_path / f"{i}.wav", wave, 8000, subtype="FLOAT")
    (tmp_path / "4.m4a").write_bytes(b"\0\0\0 ftypM4A " + bytes(100))
    clips, problems = as_samples(tmp_path).decode()
    assert [len(clip.wave) for clip in clips] == [512, 900]
    assert problems[0] == "holds no sound"
    assert "not finite" in problems[3]
    assert "not WAV, FLAC" in problems[4]


def test_integer_waves_in_memory_get_the_scale_of_files():
    stereo = np.tile(tone(8000) * 32768, (2, 1)).astype(np.int16)
    clips, _ = as_samples([(stereo, 8000), (stereo.T, 8000), Clip(tone(8000), 8000)]).decode()
    np.testing.assert_allclose([clip.wave for clip in clips], [tone(8000)] * 3, atol=1e-4)
    with pytest.raises(InputError, match="no rate"):
        as_samples(stereo, kind="audio")


def test_sound_files_as_signals_keep_their_channels_and_share_a_rate(tmp_path):
    for name, rate in (("a", 8000), ("b", 8000), ("c", 16000)):
        soundfile.write(tmp_path / f"{name}.wav", np.column_stack([tone(rate), -tone(rate)]), rate)
    samples = as_samples(tmp_path, kind="signal")
    assert (samples.schema.width, samples.schema.rate) == (2, 8000)
    slow, _, fast = samples.decode()[0]
    np.testing.assert_allclose(fast[:, 100:-100], slow[:, 100:-100], atol=1e-3)


def test_too_long_a_sound_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORDING_VALUES", 1000)
    soundfile.write(tmp_path / "a.flac", tone(8000), 8000)
    assert "limit of 1,000" in as_samples(tmp_path).decode()[1][0]


def test_audio_segments_are_in_seconds_or_in_samples():
    clips = as_samples([Clip(tone(8000, 2.5), 8000)])
    assert list(segments(clips, 1).names) == ["0[0:1]", "0[1:2]", "0[1.5:2.5]"]
    pieces, _ = segments(clips, 10_000).decode()
    np.testing.assert_allclose(np.concatenate([piece.wave for piece in pieces]), tone(8000, 2.5), atol=1e-6)


def test_an_mp3_is_whole_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 5000)
    soundfile.write(path := tmp_path / "a.mp3", tone(44100), 44100)
    np.testing.assert_allclose(as_samples(path).decode()[0][0].wave, soundfile.read(path)[0], atol=1e-6)


def test_padded_mp3_streamed_flac_and_a_name_that_is_not_utf8(tmp_path):
    soundfile.write(mp3 := tmp_path / "a.mp3", tone(8000), 8000)
    mp3.write_bytes(b"ID3\3" + bytes(5) + b"\n" + bytes(300) + mp3.read_bytes())
    soundfile.write(flac := tmp_path / "b.flac", tone(8000), 8000)
    data = bytearray(flac.read_bytes())
    data[22:26] = bytes(4)  # an encoder that writes to a pipe leaves the length unknown
    flac.write_bytes(data)
    soundfile.write(os.fsencode(tmp_path) + b"/caf\xe9.wav", tone(8000), 8000, format="WAV")
    clips, problems = as_samples(tmp_path).decode()
    assert not problems
    np.testing.assert_allclose([clip.wave for clip in clips], [tone(8000)] * 3, atol=0.1)


def encoded(wave, rate, form, **options):
    soundfile.write(file := io.BytesIO(), wave, rate, format=form, **options)
    return file.getvalue()


def heard(tmp_path, content, ending):
    """The same from a file as from its bytes, which is how Parquet holds it."""
    (path := tmp_path / f"a.{ending}").write_bytes(content)
    (first, second), problems = Samples(Schema("audio"), Held([path, content]), range(2)).decode()
    assert not problems
    np.testing.assert_array_equal(first.wave, second.wave)
    return first.wave


@pytest.mark.parametrize("declared", [0, 600, 2**31 - 1, 2**32 - 1])
@pytest.mark.parametrize(("form", "subtype"), [("WAV", "PCM_16"), ("WAV", "PCM_U8"), ("WAVEX", "FLOAT")])
def test_a_wav_is_whole_whatever_length_its_header_gives(tmp_path, form, subtype, declared):
    whole = encoded(np.column_stack([tone(8000)] * 2), 8000, form, subtype=subtype)
    at = whole.index(b"data") + 4
    sizes = [struct.pack("<I", size) for size in (min(declared + at - 4, 2**32 - 1), declared)]
    wrong = b"RIFF" + sizes[0] + whole[8:at] + sizes[1] + whole[at + 4 :]
    np.testing.assert_array_equal(heard(tmp_path, wrong, "wav"), heard(tmp_path, whole, "wav"))


@pytest.mark.parametrize(
    "after",
    [
        b"LIST\x0c\0\0\0INFOISFT\0\0\0\0",
        b"guan\xff\0\0\0cut short",
        b"TAG" + b"a title".ljust(125),
        bytes(999),
    ],
)
@pytest.mark.parametrize("pad", [b"", b"\0"])
def test_what_follows_a_wavs_sound_is_not_sound(tmp_path, after, pad):
    content = encoded(tone(8000)[:101], 8000, "WAV", subtype="PCM_U8")[: 44 + 101]
    assert len(heard(tmp_path, content + pad + after, "wav")) == 101


@pytest.mark.parametrize(("rate", "channels"), [(44100, 2), (48000, 1), (22050, 2), (8000, 1)])
@pytest.mark.parametrize("fault", ["no count", "low count", "high count", "joined"])
def test_an_mp3_is_whole_whatever_length_its_header_gives(tmp_path, rate, channels, fault):
    """It starts with noise, so its first frame's bit rate says little about the rest."""
    wave = np.r_[np.random.default_rng(0).normal(0, 0.2, rate // 4), tone(rate, 2)]
    whole = encoded(
        np.tile(wave[:, None], channels), rate, "MP3", bitrate_mode="VARIABLE", compression_level=0.3
    )
    count, tag = whole.index(b"Xing") + 8, b"ID3\3\0\0\0\0\x08\0" + whole[-1024:]  # a tag may hold anything
    content = {
        "no count": tag + whole[whole.index(whole[:2], count + 150) :] + b"TAG" + bytes(125),
        "low count": whole[:count] + struct.pack(">I", 9) + whole[count + 4 :],
        "high count": whole[:count] + struct.pack(">I", 10**7) + whole[count + 4 :],
        "joined": whole + tag + whole,
    }[fault]
    expected, found = heard(tmp_path, whole, "mp3"), heard(tmp_path, content, "mp3")
    copies = 2 if fault == "joined" else 1
    assert len(expected) == len(wave)
    assert 0 <= len(found) / copies - len(wave) < 3 * 1152  # the encoder's own silence stays
    np.testing.assert_allclose(found[576 : 576 + len(wave)], expected, atol=1e-4)


def test_an_mp3_of_constant_rate_needs_no_count(tmp_path):
    whole = encoded(tone(48000), 48000, "MP3", bitrate_mode="CONSTANT", compression_level=0.5)
    bare = whole[whole.index(whole[:3], 4) :]
    np.testing.assert_allclose(heard(tmp_path, bare, "mp3"), soundfile.read(io.BytesIO(bare))[0], atol=1e-6)
