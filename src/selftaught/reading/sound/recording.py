"""A sound file as a recording, of which only the stretches that are asked for are decoded."""

from typing import Any

from selftaught.data import Samples
from selftaught.data.messages import parsing
from selftaught.data.recordings import Recording
from selftaught.data.suffixes import suffix
from selftaught.reading.sound.files import SOUND_SUFFIXES, SoundReader, decode_audio


class SoundFile(Recording):
    def __init__(self, reader: SoundReader, as_signal: bool) -> None:
        self.reader, self.as_signal = reader, as_signal
        self.length, self.rate = reader.length, reader.rate

    @classmethod
    def of(cls, sample: Samples, as_signal: bool) -> "SoundFile | None":
        """Open a sample; None unless it is a whole sound file that allows seeking and has the right rate."""
        (path, row), schema = sample.locate(0), sample.schema
        if not path or row is not None or suffix(path.name) not in SOUND_SUFFIXES:
            return None
        with parsing("audio"):
            reader = SoundReader.of(path)
        if not reader or (as_signal and (reader.rate, reader.channels) != (schema.rate, schema.width)):
            return None
        return cls(reader, as_signal)

    def cut(self, start: int, stop: int) -> Any:
        with parsing("audio"):
            frames = self.reader.read(start, stop, mono=not self.as_signal)
        return frames.T.copy() if self.as_signal else decode_audio((frames, self.rate), None)
