"""The model and the predictions that the labels lead to."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.classifier import SelfTaughtClassifier
from selftaught.classifier.tabulating import PredictionTable
from selftaught.data import Samples
from selftaught.data.label_lists import split_labels
from selftaught.data.writing import delimiter_for, save_table
from selftaught.errors import InputError
from selftaught.features.decoded import survey
from selftaught.page.refitting import Labels, label_array
from selftaught.page.rows import NONE_OF_THESE
from selftaught.report.verdict import fit_verdict
from selftaught.store import check_writable, stored_class

_HEADER = ("sample", "label", "confidence", "status")


@dataclass(frozen=True)
class Outputs:
    labels: Path
    model: Path
    predictions: Path

    def check(self, pool: Samples) -> None:
        """Each can be written, and would replace nothing but an earlier one of its kind."""
        paths = self.labels, self.model, self.predictions
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("the labels, the model and the predictions need three different files")
        for path in paths:
            check_writable(path)
            if path.exists() and not path.is_file():
                raise InputError(f"cannot write {path}: it is not a plain file")
        existing = {_identity(path): path for path in paths if path.exists()}
        for file in pool.source.files() if existing else ():
            if (identity := _identity(file)) in existing:
                raise InputError(f"cannot write {existing[identity]}: it is also an input")
        for path in self.labels, self.predictions:
            if path.suffix.lower() not in (".csv", ".tsv"):
                raise InputError(f"cannot write {path}: the table is CSV, so end its name in .csv or .tsv")
        self.check_replaced()

    def check_replaced(self) -> None:
        for option, is_own in ("model", _is_model), ("predictions", _is_predictions):
            if (path := getattr(self, option)).exists() and path.stat().st_size and not is_own(path):
                raise InputError(
                    f"cannot write the {option} to {path}: what it holds would be lost. "
                    f"Choose another name with --{option}, or move it first"
                )


def finish(
    model: SelfTaughtClassifier, samples: Samples, pool: Samples, labels: Labels, outputs: Outputs
) -> dict[str, Any]:
    """Fit `model` as `fit` would, save it and its predictions for the pool, and say what came of it."""
    outputs.check_replaced()
    positions = np.array(sorted(labels), int)
    if len(positions):  # a file may have gone since it was labelled
        positions = np.delete(positions, [at for at, _ in survey(samples[positions], model.n_jobs)[1]])
    if (found := label_array([labels[at] for at in positions.tolist()])) is None:
        raise InputError("a model needs labels of two classes")
    rest = pool[~np.isin(np.arange(len(pool)), positions)]
    model.fit(replace(samples[positions], label_names=found[1]), found[0], pool=rest if len(rest) else None)
    model.save(outputs.model)
    table, cells = PredictionTable(model, pool), Counter[str]()

    def counted(number: int, row: list[str]) -> list[str]:
        cells[row[1]] += number > 0 and not row[3].startswith("unreadable")
        return row

    save_table(outputs.predictions, (counted(*own) for own in enumerate(table)))
    counts = Counter[str]()
    for cell, count in cells.items():
        counts += Counter(dict.fromkeys(split_labels(cell) or [NONE_OF_THESE], count))
    files = {name: str(path) for name, path in vars(outputs).items()}
    return files | {
        "verdict": fit_verdict(model),
        "counts": counts.most_common(),
        "unreadable": len(table.unreadable),
    }


def _identity(path: Path) -> tuple[int, int] | None:
    """The same under all of a file's names."""
    with suppress(OSError):
        return (state := path.stat()).st_dev, state.st_ino
    return None


def _is_model(path: Path) -> bool:
    return stored_class(path) == SelfTaughtClassifier.__name__


def _is_predictions(path: Path) -> bool:
    """With no column of the user's, and no CRLF from a spreadsheet."""
    headers = (delimiter_for(path).join(own) + "\n" for own in (_HEADER, (*_HEADER, "start", "end")))
    with path.open("rb") as file:
        return file.readline(100) in map(str.encode, headers)
