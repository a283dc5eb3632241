"""The demo's data: the UCI handwritten digits that scikit-learn ships, as folders of pictures."""

from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from selftaught.errors import InputError
from selftaught.reading.entry import read_labelled

LABELS_PER_CLASS = 5
_TESTS_PER_CLASS = 50
_SIDE = 24
_MARK = ".selftaught-demo"


def write_digits(folder: Path, seed: int) -> tuple[Path, Path, Path]:
    """The folders labelled, pool and test. An earlier demo's pictures are replaced, and nothing else."""
    labelled, pool, test = homes = folder / "labelled", folder / "pool", folder / "test"
    _claim(folder, homes)
    digits = load_digits()
    seen = dict.fromkeys(range(10), 0)
    for index in np.random.default_rng(seed).permutation(len(digits.target)):
        digit = digits.target[index]
        seen[digit] += 1
        home = labelled if seen[digit] <= LABELS_PER_CLASS else test
        home = home / str(digit) if seen[digit] <= LABELS_PER_CLASS + _TESTS_PER_CLASS else pool
        home.mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray((digits.images[index] * 255 / 16).astype(np.uint8))
        picture.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC).save(draft := folder / ".draft.png")
        draft.replace(home / f"digit-{index:04}.png")  # so that a full disk leaves no half picture
    return homes


def svm_accuracy(labelled: Path, test: Path) -> float:
    """Of scikit-learn's default SVM, on the pixels."""
    (X, y), (new_X, new_y) = (
        (np.array([picture.ravel() for picture in samples.decode()[0]]), labels)
        for samples, labels in (read_labelled([labelled]), read_labelled([test]))
    )
    return float(SVC().fit(X, y).score(new_X, new_y))


def _claim(folder: Path, homes: tuple[Path, ...]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / _MARK).exists():
            raise InputError(f"{folder} is not empty; give the demo a new folder")
        (folder / _MARK).touch()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    for home in homes:
        for picture in list(home.rglob("digit-*.png")):
            picture.unlink()
