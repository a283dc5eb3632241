"""The data of benchmarks/papers.py as matrices. `folder` is the `data` folder of the shared material."""

import gzip
import json
from functools import cache

import numpy as np
import soundfile
from PIL import Image
from scipy.signal import spectrogram
from sklearn.feature_extraction.text import CountVectorizer

from selftaught.kinds.images.visual_words import VisualWords
from selftaught.reading import as_samples, read

CALTECH_7 = "Faces Motorbikes dollar_bill garfield snoopy stop_sign windsor_chair"
CALTECH_20 = (
    f"{CALTECH_7} Leopards binocular brain camera car_side ferry hedgehog pagoda rhino stapler water_lilly "
    "wrench yin_yang"
)


@cache
def photo_words(folder):
    """300 visual words from the 2,000 photos that stand in for LabelMe, and those photos' histograms."""
    paths = [path for name in ("bsds500", "scenes15") for path in sorted((folder / name).rglob("*.jpg"))]
    photos = as_samples(paths, kind="image")
    words = VisualWords.learn(photos)
    return words, words.transform(photos)[0]


@cache
def msrc(folder):
    """All 591 photos and, as in the paper, 22 labels: horse, with 3 photos, is left out."""
    images, Y = read(folder / "msrc-v2" / "labels.csv")
    words, pool = photo_words(folder)
    return words.transform(images)[0], Y[:, np.array(images.label_names) != "horse"], pool


@cache
def held_aside(path, n_labelled=500, n_pool=1000):
    """Random rows of an ARFF file with the labels that 20 of them have, and other rows as the pool."""
    rows, Y = read(path)
    X, order = np.asarray(rows.decode()[0].numbers, float), np.random.default_rng(0).permutation(len(Y))
    labelled, pool = order[:n_labelled], order[n_labelled : n_labelled + n_pool]
    return X[labelled], Y[labelled][:, Y[labelled].sum(axis=0) >= 20], X[pool]


def multilabel_sets(folder):
    return {
        "mediamill": held_aside(folder / "mediamill-subset" / "mediamill-train.arff.gz"),
        "MSRC-v2": msrc(folder),
        "scene": held_aside(folder / "mulan" / "scene" / "scene-train.arff.gz"),
    }


@cache
def caltech(folder, classes, per_class):
    paths = [
        path
        for name in classes.split()
        for path in sorted((folder / "caltech101" / "images" / name).iterdir())[:per_class]
    ]
    words, pool = photo_words(folder)
    return words.transform(as_samples(paths, kind="image"))[0], np.array([p.parent.name for p in paths]), pool


def glyphs(folder, name, size=None, most=10_000):
    """Random glyphs as rows of pixels; with `size`, each one's ink is stretched to fill that box."""
    with np.load(folder / name / f"{name}.npz") as file:
        chosen = np.random.default_rng(0).permutation(len(file["y"]))[:most]
        X, y = file["X"][chosen], file["y"][chosen]
    if size:
        pictures = map(Image.fromarray, X)
        X = np.array([picture.crop(picture.getbbox()).resize(size) for picture in pictures])
    return X.reshape(len(X), -1) / 255, y


def music(folder):
    """Every third 50 ms window in log-spaced bands, with genre and track; three genres are the pool."""
    rows, genres, tracks = [], [], []
    edges = np.unique(np.geomspace(2, 400, 80).astype(int))
    for path in sorted((folder / "gtzan").glob("*/*.ogg")):
        power = spectrogram(soundfile.read(path)[0], nperseg=800, noverlap=0, window="hann")[2][:, ::3]
        rows.append(np.log(np.add.reduceat(power, edges).T + 1e-6))
        genres += [path.parent.name] * len(rows[-1])
        tracks += [path.stem.rsplit("_", 1)[0]] * len(rows[-1])
    X, y = np.vstack(rows), np.unique(genres, return_inverse=True)[1]
    X -= X[y >= 7].mean(axis=0)
    return X[y < 7], y[y < 7], np.array(tracks)[y < 7], X[y >= 7]


def texts(folder, name, classes):
    """Counts of 500 words in two classes of documents and in 2,000 Reuters stories.

    As both corpora must share the words, they are the commonest in Reuters and the corpus's other classes.
    """
    stories = [record["text"] for record in _records(folder, "reuters21578")[::9][:2000]]
    records = _records(folder, name)
    chosen = [record for record in records if record["label"] in classes]
    others = [record["text"] for record in records if record["label"] not in classes][:2000]
    counter = CountVectorizer(max_features=500, stop_words="english", binary=True, token_pattern="[a-z]{2,}")
    counter.fit(stories + others).set_params(binary=False)
    X, pool = (
        counter.transform(part).toarray().astype(float) for part in ([r["text"] for r in chosen], stories)
    )
    return X, np.array([classes.index(record["label"]) for record in chosen]), pool


def _records(folder, name):
    with gzip.open(folder / name / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]
