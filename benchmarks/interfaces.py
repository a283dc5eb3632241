"""Seconds for every command and public estimator, at the usual size, at ten times that, and larger.

python benchmarks/interfaces.py ../shared WORK [--only PATTERN...] [--cpu]

--only searches each row's name: its table (commands, jobs, others, classifiers or coders) and its first
cells, as in "commands faces 25 + 80" or "classifiers RDSTL". A first run also compiles kernels.
"""

import argparse
import re
import time
import timeit
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from interfaces_data import WRITERS, rows
from suite import command, print_table

import selftaught
from selftaught import baselines

USUAL, TENFOLD = (25, 80), (250, 800)  # labelled, pool
INPUTS = [*product(WRITERS, [USUAL, TENFOLD]), ("newswire", (5000, 8000)), ("table", (20_000, 200_000))]
OTHERS = {
    "fit --report": [("faces", USUAL), ("spectra", TENFOLD)],
    "evaluate --report": [("faces", USUAL), ("spectra", TENFOLD)],
    "fit --method rd-stl": [("spectra", USUAL), ("spectra", TENFOLD)],
    "fit --method stl": [("spectra", USUAL), ("spectra", TENFOLD)],
    "compare": [("table", USUAL)],
    "compare --methods svm,stl,rd-stl": [("table", TENFOLD)],
}
CLASSIFIERS = {
    **{
        n: getattr(selftaught, n)
        for n in ["SelfTaughtClassifier", "STL", "JSTL", "RSTL", "RASTL", "DSTL", "RDSTL"]
    },
    **{name: getattr(baselines, name) for name in baselines.__all__},
}
LABELLED = (50, 500, 5000)  # each with a pool of twice as many, which is also what is predicted
CODED = (1000, 10_000, 100_000)
CODERS = {
    "sparse_encode": lambda X, D: selftaught.sparse_encode(X, D),
    "sparse_solve": lambda X, D: selftaught.sparse_solve(X, D),
    "Coder": lambda X, D: selftaught.Coder(D).encode(X),
    "SparseCoder": lambda X, D: selftaught.SparseCoder(D).transform(X),
    "fisher_kernel": lambda X, D: selftaught.fisher_kernel(X, D, X[:100]),
    "DictionaryLearner": lambda X, D: selftaught.DictionaryLearner(len(D), random_state=0).fit(X),
    "DictionaryLearner l21": lambda X, D: selftaught.DictionaryLearner(
        len(D), loss="l21", random_state=0
    ).fit(X),
    "SelfTaughtFeatures": lambda X, D: selftaught.SelfTaughtFeatures().fit_transform(X),
}


@cache
def files(data, sizes):
    """The labelled samples, the pool, one more sample, and the place for their model."""
    (home := args.work / f"{data}-{sizes[0]}").mkdir(parents=True, exist_ok=True)
    parts = ("few", sizes[0], True), ("pool", sizes[1], False), ("one", 1, False)
    written = [WRITERS[data](args.shared / "data", home / name, *rest) for name, *rest in parts]
    return *written, home / "model.taught"


def of_command(*words):
    run = command(*words)
    return f"{run.cpu_seconds if args.cpu else run.seconds:.2f}"


def of_call(call, *arguments, **settings):
    clock = time.process_time if args.cpu else time.perf_counter
    start = clock()
    call(*arguments, **settings)
    return f"{clock() - start:.3f}"


def of_one(model, sample):
    return f"{1000 * min(timeit.repeat(lambda: model.predict(sample), number=1, repeat=9)):.1f} ms"


def new_file(name="out"):
    (path := args.work / name).unlink(missing_ok=True)
    return path


def time_commands(data, sizes):
    few, pool, one, model = files(data, sizes)
    return [
        of_command("fit", few, "--pool", pool, "-o", model),
        of_command("predict", model, pool),
        of_command("evaluate", model, few),
        of_command("learn", pool, "-o", new_file()),
        of_command("encode", model, pool, "-o", new_file()),
        of_command("predict", model, one),
        of_one(selftaught.load(model), selftaught.read(pool)[0][:1]),
    ]


def time_jobs(data, sizes):
    few, pool, one, model = files(data, sizes)
    if not model.exists():
        command("fit", few, "--pool", pool, "-o", model)
    return [
        of_command("suggest", pool),
        of_command("suggest", model, pool),
        of_command("count", model, pool),
        of_command("similar", one, pool),
        of_command("explain", model, few, "-o", new_file("out.html")),
        of_command("fit", pool, "--one-class", "-o", new_file()),
        of_command("predict", args.work / "out", pool),
    ]


def time_other(line, data, sizes):
    (few, pool, _, model), (name, *options) = files(data, sizes), line.split()
    options += [args.work / "report.html"] * ("--report" in options)
    if name == "evaluate":
        if not model.exists():
            command("fit", few, "--pool", pool, "-o", model)
        return [of_command(name, model, few, *options)]
    output = [] if name == "compare" else ["-o", new_file() if "--method" in options else model]
    return [of_command(name, few, "--pool", pool, *output, *options)]


def time_classifier(make):
    make().fit(*rows(30, 40)).predict(rows(1, 40)[0])  # loads the kernels
    cells = []
    for size in LABELLED:
        model, pool = make(), rows(2 * size, 40, labelled=False)[0]
        cells += [of_call(model.fit, *rows(size, 40), pool=pool), of_call(model.predict, pool)]
    return [*cells, of_one(model, pool[:1])]


def time_coder(call):
    X = rows(max(CODED), 64)[0].astype(np.float32)
    X -= X.mean(axis=0)
    atoms = selftaught.DictionaryLearner(128, max_iter=1, random_state=0).fit(X[:2000]).components_
    call(X[:200], atoms)
    return [of_call(call, X[:size], atoms) for size in CODED]


def tables():
    """Each one's name, its header, and its rows: their first cells, and what measures the others."""

    def counts(sizes):
        return "{:,} + {:,}".format(*sizes)

    header = "Data|Labelled + pool|fit|predict|evaluate|learn|encode|predict one|One, in Python"
    found = [([data, counts(sizes)], partial(time_commands, data, sizes)) for data, sizes in INPUTS]
    yield "commands", header.split("|"), found
    header = "Data|Labelled + pool|suggest|with a model|count|similar|explain|fit --one-class|its predict"
    yield "jobs", header.split("|"), [([d, counts(n)], partial(time_jobs, d, n)) for d, n in INPUTS]
    found = [
        (["--help", ""], lambda: [of_command("--help")]),
        (["demo", ""], lambda: [of_command("demo", args.work / f"demo-{time.time_ns()}")]),
    ]
    for line, inputs in OTHERS.items():
        found += [
            ([line, f"{d}, {counts(sizes)}"], partial(time_other, line, d, sizes)) for d, sizes in inputs
        ]
    yield "others", ["Command", "Data", "Seconds"], found
    header = [text for n in LABELLED for text in (f"fit, {counts((n, 2 * n))}", f"predict {2 * n:,}")]
    found = [([name], partial(time_classifier, make)) for name, make in CLASSIFIERS.items()]
    yield "classifiers", ["Classifier", *header, "predict one"], found
    found = [([name], partial(time_coder, call)) for name, call in CODERS.items()]
    yield "coders", ["64 columns, 128 atoms", *(f"{size:,} rows" for size in CODED)], found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="PATTERN", help="regular expressions for rows"
    )
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, which suit a busy machine")
    args, start = parser.parse_args(), time.perf_counter()
    for table, header, found in tables():
        chosen = [row for row in found if re.search("|".join(args.only), " ".join([table, *row[0]]))]
        if chosen:
            print_table(header, (cells + measure() for cells, measure in chosen))
    print(f"In all: {time.perf_counter() - start:.0f} s")
