"""Generated recordings with known events."""

import numpy as np
import soundfile

RATE = 8000


def call(label, seconds):
    time = np.arange(round(seconds * RATE)) / RATE
    hertz = {"rise": 900 + 1200 * time / seconds, "hum": 500 + 0 * time, "fall": 3200 - 900 * time / seconds}
    envelope = np.minimum(1, np.minimum(time, seconds - time) / 0.02)
    return envelope * np.sin(2 * np.pi * np.cumsum(hertz[label]) / RATE)


def recording(path, seconds, labels, seed, noise=0.05):
    """Writes noise with a call of 0.3 to 0.5 s in each 2.5 s. Returns their (start, end, label)."""
    rng = np.random.default_rng(seed)
    wave, events = noise * rng.normal(size=seconds * RATE), []
    for slot in range(int(seconds / 2.5)):
        start, length, label = (
            2.5 * slot + rng.uniform(0.3, 1.5),
            rng.uniform(0.3, 0.5),
            labels[slot % len(labels)],
        )
        sound = rng.uniform(0.1, 0.4) * call(label, length)
        wave[round(start * RATE) :][: len(sound)] += sound
        events.append((round(start, 3), round(start + length, 3), label))
    soundfile.write(path, wave, RATE)
    return events


def write_marks(path, events_by_file):
    rows = [
        f"{file},{start},{end},{label}" for file, own in events_by_file.items() for start, end, label in own
    ]
    path.write_text("\n".join(["file,start,end,label", *rows]))
    return path


def assert_found(events, truth, tolerance=0.1):
    assert [event[-2] for event in events] == [label for *_, label in truth]
    spans = np.array([event[1:3] for event in events], float)
    np.testing.assert_allclose(spans, [own[:2] for own in truth], atol=tolerance)
