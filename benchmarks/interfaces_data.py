"""The inputs of benchmarks/interfaces.py, which no default was tuned to. Small sets are repeated to size."""

import json
import shutil

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import make_classification


def write_faces(data, path, count, labelled):
    file, source = np.load(next((data / "orl-faces").glob("*.npz"))), path.with_name("faces")
    for i, (face, person) in enumerate(zip(file["X"], file["y"], strict=True)):
        (source / str(person)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(face).save(source / str(person) / f"{i}.png")
    return write_files(sorted(source.rglob("*.png")), path, count, labelled)


def write_sounds(data, path, count, labelled):
    return write_files(sorted((data / "esc50_pool").rglob("*.ogg")), path, count, labelled)


def write_files(files, path, count, labelled):
    classes = sorted({file.parent.name for file in files})[:5]
    chosen = [file for file in files if file.parent.name in classes]
    for i, file in enumerate(drawn(chosen if labelled else files, count)):
        (home := path / file.parent.name if labelled else path).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, home / f"{i}{file.suffix}")
    return path


def write_spectra(data, path, count, labelled):
    file = np.load(data / "ucr_strawberry" / "ucr_strawberry.npz")
    rows = drawn(range(len(file["y"])), count)
    np.savez(path, X=file["X"][rows, None], **({"y": file["y"][rows]} if labelled else {}))
    return path.with_suffix(".npz")


def write_texts(data, path, count, labelled):
    texts = pd.read_json(data / "reuters21578" / "reuters21578.jsonl.gz", lines=True)["text"]
    rows = [{"text": t} | ({"label": "cts" in t} if labelled else {}) for t in drawn(texts.tolist(), count)]
    path.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path.with_suffix(".jsonl")


def write_rows(data, path, count, labelled):
    X, y = rows(count, 30, labelled)
    frame = pd.DataFrame(X).add_prefix("x")
    (frame.assign(label=y) if labelled else frame).to_csv(path.with_suffix(".csv"), index=False)
    return path.with_suffix(".csv")


def rows(count, width, labelled=True):
    """Non-negative rows of four classes. Labelled and unlabelled ones are different draws of one problem."""
    X, y = make_classification(20_000, width, n_informative=10, n_classes=4, random_state=0)
    chosen = np.resize(np.arange(int(labelled), len(y), 2), count)
    noise = np.random.default_rng(0).normal(0, 0.1, (count, width))
    return (X[chosen] + noise + 10).clip(0).round(3), y[chosen]


def drawn(items, count):
    return [items[i] for i in np.resize(np.random.default_rng(count).permutation(len(items)), count)]


WRITERS = {
    "faces": write_faces,
    "sounds": write_sounds,
    "spectra": write_spectra,
    "newswire": write_texts,
    "table": write_rows,
}
