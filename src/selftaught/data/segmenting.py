"""Long recordings cut into pieces, to be labelled one by one."""

import threading
from dataclasses import replace
from typing import Any

import numpy as np

from selftaught.data.samples import Samples
from selftaught.data.schema import PLURALS
from selftaught.data.sources import Fetched, Source, gathered
from selftaught.data.values import Clip
from selftaught.errors import InputError
from selftaught.execution import tracked

_FEWEST_AUDIO_SAMPLES = 1000


def segments(samples: Samples, n: float) -> Samples:
    """Pieces of `n` points; for audio, an `n` below 1,000 is in seconds.

    Each is named `recording[start:stop]`. The last one ends where the recording does, so it may
    overlap the one before.
    """
    if samples.kind not in ("audio", "signal"):
        raise InputError(f"only audio and signals can be cut into segments, not {PLURALS[samples.kind]}")
    seconds = samples.kind == "audio" and n < _FEWEST_AUDIO_SAMPLES
    if not 0 < n < 1e12 or (n != int(n) and not seconds):
        raise InputError(f"a segment's length must be a positive whole number of points, not {n:g}")
    source = Segments(samples, n, seconds)
    groups = None if samples.groups is None else samples.groups[source.spans[:, 0]]
    return replace(samples, source=source, rows=range(len(source.spans)), groups=groups, origin=None)


class Recordings:
    """Blocks come nearly in order, so keeping two recordings decodes each about once."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self._lock = threading.Lock()
        self._recent: dict[int, Fetched] = {}

    def decoded(self, index: int) -> Fetched:
        with self._lock:
            if index not in self._recent:
                self._recent = dict(list(self._recent.items())[-1:])
                self._recent[index] = self.samples[index : index + 1].decode()
            return self._recent[index]


class Segments(Source):
    def __init__(self, recordings: Samples, n: float, seconds: bool) -> None:
        self.recordings = recordings
        self._decoded = Recordings(recordings).decoded
        self.units = np.ones(len(recordings))  # points per unit of `n`
        spans = []
        for index in tracked(range(len(recordings)), "Measuring recordings", len(recordings)):
            values, _ = self._decoded(index)
            length = _wave(values[0]).shape[-1] if values else 0
            self.units[index] = values[0].rate if seconds and values else 1
            step = max(1, round(n * self.units[index]))
            stops = np.append(np.arange(step, length, step), length)
            spans.append(np.column_stack([np.full(len(stops), index), np.maximum(stops - step, 0), stops]))
        self.spans = np.concatenate(spans)

    def place(self, row: int) -> tuple[str, str, str]:
        """The recording's name, and the piece's start and stop in the unit of its length."""
        index, start, stop = self.spans[row].tolist()
        unit = self.units[index]
        return self.recordings.names[index], f"{round(start / unit, 4):.14g}", f"{round(stop / unit, 4):.14g}"

    def name(self, row: int) -> str:
        return "{}[{}:{}]".format(*self.place(row))

    def fetch(self, rows: np.ndarray) -> Fetched:
        return gathered(rows, self.spans[rows, 0], self._cut)

    def _cut(self, index: int, rows: np.ndarray) -> Fetched:
        values, problems = self._decoded(index)
        if problems:
            return [None] * len(rows), dict.fromkeys(range(len(rows)), problems[0])
        whole = values[0]
        pieces = [_wave(whole)[..., start:stop] for _, start, stop in self.spans[rows]]
        return [Clip(piece, whole.rate) for piece in pieces] if isinstance(whole, Clip) else pieces, {}


def _wave(value: Any) -> np.ndarray:
    return value.wave if isinstance(value, Clip) else value
