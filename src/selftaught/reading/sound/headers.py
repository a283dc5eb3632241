"""Sound files whose header gives a wrong length or none, as recorders leave them that stream or are cut off.

libsndfile believes the header, or guesses from an MP3's first frame, and stops there without a word.
"""

import re
import struct
from collections.abc import Iterator
from typing import Any

from selftaught.data import limits

_CHUNK_NAME = re.compile(rb"[ -~]{4}")
_TAG = re.compile(rb"ID3[\2-\4]\0|TAG[ -~\0]{30}|APETAGEX")
_NOT_PADDING = re.compile(rb"[^\0]")
_MOST_CHUNKS = 1000  # before the sound; real files have a handful
# An ID3v2 tag, or the header of a Layer III frame with a valid version, bit rate and sample rate.
_MP3_PART = re.compile(
    rb"ID3[\2-\4]\0.[\0-\x7f]{4}|\xff[\xe2\xe3\xf2\xf3\xfa\xfb][%b]."
    % re.escape(bytes(byte for byte in range(0x10, 0xF0) if byte & 12 != 12)),
    re.DOTALL,
)
_SHORTEST_FRAME = 576  # samples; MPEG-1's have twice as many
_MPEG1_KILOBITS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG2_KILOBITS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


def mended_wav(content: Any) -> bytes | None:
    """A header of the same size that covers all the sound, or None if its own does."""
    start = 12
    for _ in range(_MOST_CHUNKS):
        if start + 8 > len(content):
            break
        name, size = struct.unpack_from("<4sI", content, start)
        end = start + 8 + size
        if name == b"data":
            if not _sound_goes_on(content, end) or not _sound_goes_on(content, end + size % 2):
                break
            limits.check(len(content), 2**32, "bytes in a WAV file")
            whole, sound = (struct.pack("<I", len(content) - at) for at in (8, start + 8))
            return b"".join([b"RIFF", whole, content[8 : start + 4], sound])
        start = end + size % 2
    return None


def _sound_goes_on(content: Any, end: int) -> bool:
    """Whether what follows the declared end is neither another chunk, a tag, nor padding."""
    if end + 8 > len(content) or _TAG.match(content, end) or not _NOT_PADDING.search(content, end):
        return False
    name, size = struct.unpack_from("<4sI", content, end)
    return not (_CHUNK_NAME.fullmatch(name) and size < max(len(content), 2**16))  # it may be cut short


def mended_mp3(content: Any, expected: int) -> bytes | None:
    """Its frames of sound behind a new Xing frame that counts them, or None if it needs none.

    `expected` is the number of samples at which libsndfile would stop.
    """
    sound, declared = [], []
    for start, end in _mp3_frames(content):
        tag = start + _xing_place(content[start : start + 4])
        if content[tag : tag + 4] in (b"Xing", b"Info"):
            declared.append(int.from_bytes(content[tag + 8 : tag + 12]))
        else:
            sound.append((start, end))
            limits.check(len(sound) * _SHORTEST_FRAME, limits.RECORDING_VALUES, "audio samples")
    # Encoders differ on whether the Xing frame counts itself.
    if not sound or (len(declared) == 1 and abs(declared[0] - len(sound)) <= 1):
        return None
    first = content[sound[0][0] : sound[0][0] + 4]
    length = len(sound) * _SHORTEST_FRAME * (2 if first[1] >> 3 & 3 == 3 else 1)
    if not declared and length <= expected <= limits.RECORDING_VALUES:
        return None
    header = bytes([0xFF, first[1] | 1, 0x90 | first[2] & 12, first[3]])  # no CRC, and room for the count
    xing = header.ljust(_xing_place(header), b"\0") + b"Xing" + struct.pack(">II", 1, len(sound))
    return b"".join([xing.ljust(_frame_bytes(header), b"\0"), *(content[slice(*span)] for span in sound)])


def _mp3_frames(content: Any) -> Iterator[tuple[int, int]]:
    """Where each whole frame starts and ends. Stray bytes may look like one header, but not like two."""
    position = last_end = 0
    while part := _MP3_PART.search(content, position):
        if part[0].startswith(b"ID3"):
            position = part.end() + sum(byte << 7 * place for place, byte in enumerate(part[0][:5:-1]))
            continue
        end = part.start() + _frame_bytes(part[0])
        if end <= len(content) and (0 < last_end == part.start() or content[end : end + 2] == part[0][:2]):
            yield part.start(), end
            position = last_end = end
        else:
            position = part.start() + 1


def _frame_bytes(header: bytes) -> int:
    version = header[1] >> 3 & 3  # 3 is MPEG-1, 2 is MPEG-2 and 0 is MPEG-2.5
    rate = (44100, 48000, 32000)[header[2] >> 2 & 3] // {3: 1, 2: 2, 0: 4}[version]
    kilobits = (_MPEG1_KILOBITS if version == 3 else _MPEG2_KILOBITS)[header[2] >> 4]
    return (144_000 if version == 3 else 72_000) * kilobits // rate + (header[2] >> 1 & 1)


def _xing_place(header: bytes) -> int:
    """Where a Xing tag starts in its frame: after the header and the side information."""
    is_mpeg1, is_mono = header[1] >> 3 & 3 == 3, header[3] >> 6 == 3
    return 4 + ((17 if is_mono else 32) if is_mpeg1 else (9 if is_mono else 17))
