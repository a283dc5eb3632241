"""Rerun the experiments of the two papers, and print the tables of docs/explanation/papers.md.

python benchmarks/papers.py SHARED [EXPERIMENT...]
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
import papers_data as data
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from suite import print_table

from selftaught import RASTL, RDSTL, STL
from selftaught.baselines import SVM
from selftaught.evaluation.contenders import Contender, contender
from selftaught.evaluation.protocol import Protocol
from selftaught.evaluation.tuning import SplitRows, tune_and_predict
from selftaught.learning.metrics import score_labels

KEYS = ["macro_precision", "macro_f1", "micro_precision", "micro_f1"]
ROWS = ["svm", "tsvm", "green", "mlft", "mlls", "ktw", "stc", "stl", "j-stl", "r-stl", "ra-stl"]
RULES = {"rd-stl, paper's rule": RDSTL(decision="paper"), "rd-stl": RDSTL()}


def show(title, header, rows):
    print(f"### {title}\n")
    print_table(header, rows)


def tuned(names):
    both_rules = {
        name + suffix: contender(name, decision=decision)
        for suffix, decision in ((", paper's rule", "paper"), ("", "kernel"))
        for name in ("d-stl", "rd-stl")
    }
    return {name: contender(name) for name in names} | both_rules


def compared(X, y, pool, methods, inner_folds=5):
    """As `compare`, but as in the paper the folds take no notice of the few repeated samples."""
    protocol = Protocol.of(y, len(y))
    splits = protocol.splits(X.astype(float), pool.astype(float))
    runs = {name: protocol.tuned(entrant, splits, inner_folds) for name, entrant in methods.items()}
    return protocol.score(runs, [], None)["methods"]


def cross_validated(model, X, y, pool=None, noisy=None):
    """Mean scores of `model` as it is, over the folds of `compared`; `noisy` replaces the training labels."""
    taught, extra = y if noisy is None else noisy, {} if pool is None else {"pool": pool}
    folds = [
        score_labels(y[test], clone(model).fit(X[~test], taught[~test], **extra).predict(X[test]))
        for test in Protocol.of(y, len(y)).tests
    ]
    return {key: float(np.mean([fold[key] for fold in folds])) for key in folds[0]}


def table1(folder):
    for name, (X, Y, pool) in data.multilabel_sets(folder).items():
        methods = compared(X, Y, pool, tuned(ROWS))
        rows = [[row, *(s[key] for key in KEYS), s["spread"]["macro_f1"]] for row, s in methods.items()]
        for row, model in ("nearest neighbour", KNeighborsClassifier(1)), ("rd-stl, untuned", RDSTL()):
            scores = cross_validated(model, X, Y, pool if isinstance(model, RDSTL) else None)
            rows.append([row, *(scores[key] for key in KEYS), ""])
        title = f"Table 1, {name}: {len(X)} samples, {Y.shape[1]} labels, pool of {len(pool)}"
        show(title, ["method", *KEYS, "spread of macro_f1"], rows)


def figure2(folder):
    rows, kept = [], []
    for name, (X, Y, pool) in data.multilabel_sets(folder).items():
        sizes = [Y.shape[1] * factor // 2 for factor in (1, 2, 4, 10)] + [250, len(X)]
        for rule, model in RULES.items():
            scores = [cross_validated(clone(model).set_params(n_components=n), X, Y, pool) for n in sizes]
            rows.append([name, rule, *(score["macro_f1"] for score in scores)])
        kept.append([name, len(X), *(RASTL(alpha=a).fit(X, Y, pool).n_atoms_ for a in (0.035, 0.07, 0.14))])
    show("Figure 2: macro F1 by preliminary size", ["data", "method", "K/2", "K", "2K", "5K", 250, "n"], rows)
    show("Atoms that RA-STL keeps", ["data", "preliminary", "alpha 0.035", "0.07 (default)", "0.14"], kept)


def caltech_sets(folder):
    return {
        "Caltech-7": data.caltech(folder, data.CALTECH_7, 50),
        "Caltech-20": data.caltech(folder, data.CALTECH_20, 25),
    }


def caltech(folder):
    methods = tuned([name for name in ROWS if name not in ("mlft", "mlls")])
    sets = caltech_sets(folder)
    results = [compared(*one, methods, inner_folds=3) for one in sets.values()]
    header = [f"{name} ({len(X)} photos)" for name, (X, _, _) in sets.items()]
    show(
        "Accuracy", ["method", *header], [[name, *(r[name]["accuracy"] for r in results)] for name in methods]
    )


def pools(folder):
    rows, rng = [], np.random.default_rng(0)
    for name, (X, y, pool) in (data.multilabel_sets(folder) | caltech_sets(folder)).items():
        noise = rng.random(pool.shape)
        noise *= np.linalg.norm(pool, axis=1).mean() / np.linalg.norm(noise, axis=1, keepdims=True)
        key = "macro_f1" if y.ndim == 2 else "accuracy"
        for rule, model in RULES.items():
            rows.append(
                [name, key, rule, *(cross_validated(model, X, y, p)[key] for p in (pool, None, noise))]
            )
    show("What the pool adds", ["data", "score", "method", "real pool", "no pool", "random pool"], rows)


def no_atoms(folder):
    """No atom is worth this penalty, which leaves the default rule only its kernel on the rows."""
    bare, rows = RDSTL(alpha=1e5, relative_alpha=False), []
    for name, (X, y, _) in (data.multilabel_sets(folder) | caltech_sets(folder)).items():
        rows.append([name, cross_validated(bare, X, y)["macro_f1" if y.ndim == 2 else "accuracy"]])
    show("The default rule with no atoms", ["data", "macro F1 or accuracy"], rows)


def label_noise(folder):
    """A corrupted sample takes the labels of another, drawn at random."""
    rows, shares = [], (0, 0.05, 0.1, 0.15, 0.2, 0.25)
    for name, (X, Y, pool) in list(data.multilabel_sets(folder).items())[:2]:
        rng = np.random.default_rng(0)
        chance, wrong = rng.random((len(Y), 1)), rng.permutation(Y)
        for method, model in ({"stl": STL()} | RULES).items():
            scores = [cross_validated(model, X, Y, pool, np.where(chance < s, wrong, Y)) for s in shares]
            rows.append([name, method, *(score["macro_precision"] for score in scores)])
    show("Macro precision under label noise", ["data", "method", *(f"{s:.0%}" for s in shares)], rows)


def raina_rows(task, X, y, pool, sizes, repeats, features, groups=None):
    """Mean accuracy over random splits, with balanced training sets; no group lies on both sides."""
    groups, dictionaries = np.arange(len(y)) if groups is None else groups, {name: {} for name in features}
    for size in sizes:
        scores = []
        for seed in range(repeats):
            rng = np.random.default_rng(seed)
            test = Protocol.of(y, len(y), groups, seed).tests[0]
            order = rng.permutation(np.flatnonzero(~test))
            rank = np.zeros(len(order))
            for label in np.unique(y):
                rank[y[order] == label] = np.arange(np.sum(y[order] == label))
            train, test = (
                order[np.argsort(rank, kind="stable")[:size]],
                rng.permutation(np.flatnonzero(test))[:1000],
            )
            split = SplitRows(X[train], y[train], groups[train], X[test], pool)
            found = [
                tune_and_predict(c, split, seed, 3, dictionaries[name])[0] for name, c in features.items()
            ]
            scores.append(np.mean(found == y[test], axis=1))
        yield [task, size, *map(float, np.mean(scores, axis=0))]


def raina(folder):
    names = {"raw": "svm", "PCA": "pca", "sparse codes": "stl", "Fisher kernel": "stl-fisher"}
    features = {column: contender(name) for column, name in names.items()}
    features["codes and raw"] = Contender(STL(with_input=True), features["sparse codes"].grid)
    digits = data.glyphs(folder, "mnist", (8, 16), 3000)[0]
    letters = data.glyphs(folder, "ocr-letters", (28, 28), 3000)[0]
    X, y, tracks, other_genres = data.music(folder)
    rows = [
        *raina_rows("letters", *data.glyphs(folder, "ocr-letters"), digits, (100, 500), 3, features),
        *raina_rows("fonts", *data.glyphs(folder, "notmnist"), letters, (100, 500), 3, features),
        *raina_rows("music", X, y, other_genres, (100, 500), 3, features, tracks),
    ]
    show("Raina's comparison: accuracy", ["task", "labelled", *features], rows)


def raina_text(folder):
    """A handful of documents cannot choose settings, so every method runs on its defaults."""
    of_presence = {
        "raw": SVM(),
        "PCA": STL(basis="pca"),
        "sparse codes": STL(),
        "Fisher kernel": STL(kernel="fisher"),
    }
    of_counts = {family.title(): STL(family=family, max_iter=15) for family in ("bernoulli", "poisson")}
    rows, sizes = [], (4, 10, 20, 100)
    for task, classes in ("webkb", ["course", "faculty"]), ("20newsgroups", ["rec.autos", "sci.space"]):
        X, y, pool = data.texts(folder, task, classes)
        halves = [
            raina_rows(task, form(X), y, form(pool), sizes, 10, {n: Contender(m) for n, m in models.items()})
            for models, form in ((of_presence, lambda rows: normalize(rows > 0)), (of_counts, np.asarray))
        ]
        rows += [left + right[2:] for left, right in zip(*halves, strict=True)]
    show("Raina's comparison on text: accuracy", ["task", "labelled", *of_presence, *of_counts], rows)


EXPERIMENTS = {
    f.__name__: f for f in (table1, figure2, caltech, pools, no_atoms, label_noise, raina, raina_text)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("experiments", nargs="*", help=f"of {', '.join(EXPERIMENTS)}; by default all")
    arguments = parser.parse_args()
    logging.getLogger("selftaught").setLevel(logging.ERROR)
    for experiment in [EXPERIMENTS[name] for name in arguments.experiments or EXPERIMENTS]:
        start = time.process_time()
        experiment(arguments.shared / "data")
        print(f"{experiment.__name__}: {time.process_time() - start:.0f} core-seconds\n", flush=True)
