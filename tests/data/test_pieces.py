"""Long recordings in a pool, cut into pieces."""

import numpy as np
import pytest
import soundfile

from selftaught.data import in_pieces, segments
from selftaught.data.checksums import checksum
from selftaught.data.segmenting import piece_of
from selftaught.errors import InputError
from selftaught.reading import as_samples, read

RATE = 16_000


def chirp(seconds):
    time = np.arange(round(seconds * RATE)) / RATE
    return (0.5 * np.sin(2 * np.pi * (200 + 10 * time) * time)).astype(np.float32)


@pytest.fixture
def pool(tmp_path):
    (tmp_path / "pool").mkdir()
    soundfile.write(tmp_path / "pool/long.wav", chirp(72), RATE)
    soundfile.write(tmp_path / "pool/short.wav", chirp(4), RATE)
    return as_samples(tmp_path / "pool")


def filled_in(pieces, table):
    lines = ["label,suggested_label,file,pool_row,start,end,sample_checksum"]
    for at in range(len(pieces)):
        recording, span = piece_of(pieces[at])
        file, row = recording.locate(0)
        cells = ["ab"[at % 2], "", file, "" if row is None else row, *span.values(), checksum(pieces[at])]
        lines.append(",".join(map(str, cells)))
    table.write_text("\n".join(lines))
    return table


def test_only_long_recordings_are_cut(pool):
    pieces = in_pieces(pool)
    assert pieces.names[[0, 14, 15]] == ["long.wav[0:5]", "long.wav[67:72]", "short.wav"]
    assert in_pieces(pieces) is pieces
    short = pool[1:]
    assert in_pieces(short) is short


def test_pieces_are_as_long_as_the_labelled_samples(pool):
    labelled = as_samples([(chirp(seconds), RATE) for seconds in (1, 2, 3)])
    assert len(in_pieces(pool, labelled)) == 36 + 1
    assert len(in_pieces(pool, 1.0)) == 72 + 4


@pytest.mark.parametrize("ending", ["wav", "flac", "ogg", "mp3"])
def test_a_piece_read_by_itself_is_that_part_of_the_whole(tmp_path, ending):
    with soundfile.SoundFile(tmp_path / f"long.{ending}", "w", RATE, 1) as file:
        for block in np.array_split(chirp(70), 70):
            file.write(block)
    recording = as_samples(tmp_path / f"long.{ending}")
    whole, pieces = recording.decode()[0][0].wave, segments(recording, 1)
    for second in (50, 51, 3, 68, 0):
        wave = pieces[second].decode()[0][0].wave
        np.testing.assert_allclose(wave, whole[second * RATE :][:RATE], atol=1e-5)


def test_sound_pieces_come_back_from_a_filled_in_table(pool, tmp_path):
    chosen = in_pieces(pool, 1.23456)[[7, 30, 58, 60]]
    samples, y = read(filled_in(chosen, tmp_path / "labels.csv"))
    assert y.tolist() == list("abab")
    for back, piece in zip(samples.decode()[0], chosen.decode()[0], strict=True):
        np.testing.assert_array_equal(back.wave, piece.wave)
    soundfile.write(tmp_path / "pool/long.wav", chirp(73), RATE)
    with pytest.raises(InputError, match="have changed"):
        read(tmp_path / "labels.csv")


def test_pieces_of_an_arrays_rows_come_back(tmp_path):
    np.save(tmp_path / "pool.npy", np.random.default_rng(0).normal(size=(3, 2, 900)))
    chosen = in_pieces(as_samples(tmp_path / "pool.npy"), 100)[[1, 10, 26]]
    samples, _ = read(filled_in(chosen, tmp_path / "labels.csv"))
    np.testing.assert_array_equal(samples.decode()[0], chosen.decode()[0])
