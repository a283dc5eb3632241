"""The few-label tasks: writes them with the shared scripts, and keeps results between runs."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

# The best label-only peer and the frozen-embedding probe, as tasks.md in the shared folder lists them.
LISTED = {
    "caltech": (0.457, 0.964),
    "msrc": (0.617, 0.898),
    "steel": (0.758, 0.961),
    "letters": (0.583, 0.462),
    "fonts": (0.726, 0.690),
    "digits": (0.850, 0.815),
    "sounds": (0.737, None),
    "spoken": (0.459, None),
    "genres": (0.733, None),
    "activity": (0.850, None),
    "bearings": (0.906, None),
    "appliances": (0.680, None),
    "gestures": (0.882, None),
    "usenet": (0.591, 0.834),
    "news": (0.732, 0.769),
    "webpages": (0.708, 0.640),
}
# The best peer of each heap, where the pool is the rest of the same data.
HEAPS = {
    "scenes": 0.303,
    "satellite": 0.542,
    "potato": 0.887,
    "solar": 0.744,
    "banking": 0.633,
    "sentiment": 0.559,
    "sms": 0.835,
    "chinese": 0.437,
    "wafers": 0.881,
    "spectra": 0.789,
    "adult": 0.751,
    "credit": 0.645,
    "thyroid": 0.933,
    "splice": 0.86,
    "flares": 0.606,
    "mammography": 0.862,
    "spam": 0.882,
    "segment": 0.864,
}
TABLES = ["adult", "credit", "thyroid", "splice", "flares", "mammography", "spam", "segment"]
MIXED = [name for name in LISTED if name not in ("msrc", "appliances", "gestures")]
WITH_OTHERS = ["digits", "sounds", "genres", "bearings", "usenet"]


def parser(description, tasks=LISTED):
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    found.add_argument("shared", type=Path, help="the folder with make_task.py, score_peers.py and data/")
    found.add_argument("work", type=Path, help="a folder for tasks and results; finished runs are not redone")
    found.add_argument("--tasks", nargs="+", default=list(tasks), choices=list(tasks), metavar="TASK")
    found.add_argument("--seeds", nargs="+", type=int, default=[20, 21, 22])
    return found


def task_folder(args, name, seed, *flags):
    folder = args.work / "-".join([name, str(seed), *flags])
    if not folder.exists():
        command = [sys.executable, "-B", args.shared / "make_task.py", name, folder, "--seed", str(seed)]
        subprocess.run([*command, *(f"--{flag}" for flag in flags)], check=True)
    return folder


def part(folder, name):
    """The folder or file that holds a task's labelled, pool, test or other samples."""
    return next(path for path in folder.iterdir() if path.stem == name)


def kept(args, key, measure):
    """`measure()`, or what it gave in an earlier run."""
    path = args.work / "results" / ("-".join(map(str, key)) + ".json")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        result = measure()
        path.write_text(json.dumps(result))
        print(*key, result, file=sys.stderr, flush=True)
    return json.loads(path.read_text())


def best_peer(args, name):
    """The method of score_peers.py with the best mean over the seeds, and that mean."""

    def measure(seed):
        line = [args.peers, "-B", args.shared / "score_peers.py", task_folder(args, name, seed)]
        return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)

    runs = [kept(args, (name, seed, "peers"), partial(measure, seed)) for seed in args.seeds]
    means = {method: fmean(run[method] for run in runs) for method in runs[0]}
    return max(means.items(), key=lambda pair: pair[1])


def peer_score(args, name):
    """On the same seeds for a heap, given an interpreter for the peers; else as listed."""
    return best_peer(args, name)[1] if args.peers and name in HEAPS else HEAPS.get(name) or LISTED[name][0]


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    gigabytes: float  # peak resident memory


def command(*words):
    """Runs selftaught in a process of its own."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "selftaught", *map(str, words)]
    with tempfile.TemporaryFile("w+") as notes:
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=notes, text=True) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            notes.seek(0)
            raise SystemExit(
                f"{' '.join(line)} ended with {os.waitstatus_to_exitcode(status)}\n{notes.read()}"
            )
    return Run(output, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)


def score(model, X, y):
    """Balanced accuracy, or macro F1 for multi-label data."""
    from selftaught.learning.metrics import score_labels

    if not model.multilabel_:
        return score_labels(y, model.predict(X))["balanced_accuracy"]
    columns = [list(model.classes_).index(name) for name in X.label_names]
    return score_labels(y, model.predict(X)[:, columns])["macro_f1"]


def print_table(header, rows):
    for row in header, ["---"] * len(header), *rows:
        cells = ("" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row)
        print("|", " | ".join(map(str, cells)), "|")
    print()
