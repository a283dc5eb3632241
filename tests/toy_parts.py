"""Usual samples of every kind, and faults that lie at a known place."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from selftaught.data import Clip

FAULT = 0.7  # how far along a picture's diagonal, or along a recording
WORDS = ["pump", "valve", "pressure", "steady", "checked", "flow", "seal", "within", "limits", "shift"]


def samples(kind, n, faulty=False, seed=0):
    rng = np.random.default_rng([seed, faulty])
    if kind == "table":
        load = rng.normal(50, 10, n)
        heat = 0.5 * load + rng.normal(0, 0.5, n) + 6 * faulty  # within its range, but not for this load
        return pd.DataFrame(
            {"load": load, "noise": rng.random(n), "heat": heat, "line": rng.choice([*"ab"], n)}
        )
    return [
        {"image": picture, "signal": signal, "audio": sound, "text": text}[kind](rng, faulty)
        for _ in range(n)
    ]


def picture(rng, faulty, side=48):
    grain = 150 + rng.normal(0, 5) + gaussian_filter(rng.normal(0, 25, (side, side)), 1)
    at = round(FAULT * side)
    grain[at, at - 4 : at + 4] -= 70 * faulty
    return grain.clip(0, 255).astype(np.uint8)


def signal(rng, faulty):
    wave = np.sin(0.3 * np.arange(200) + 7 * rng.random()) + rng.normal(0, 0.05, 200)
    wave[138:142] += faulty * np.array([1, -1, 1, -1])
    return wave[None]


def sound(rng, faulty):
    time = np.arange(4000)
    wave = np.sin(0.2 * time + 7 * rng.random()) + rng.normal(0, 0.02, len(time))
    wave += faulty * 0.5 * np.sin(2 * time) * (abs(time - FAULT * len(time)) < 200)
    return Clip(wave.astype(np.float32), 8000)


def text(rng, faulty):
    return " ".join([*rng.choice(WORDS, 8), *["unbelievable", "jackpot", "congratulations"] * faulty])
