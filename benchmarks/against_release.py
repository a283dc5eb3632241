"""CPU time of `fit` and `predict` beside another checkout, in one run; and the time to refit a head.

python benchmarks/against_release.py ../shared WORK OTHER/src [--jobs 2] [--repeats 3]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from scipy.stats import gmean
from suite import HEAPS, LISTED, parser, part, print_table, task_folder

FITS, PREDICTS = ["steel", "letters", "sounds", "usenet", "adult"], ["steel", "scenes"]
SOURCE = Path(__file__).resolve().parents[1] / "src"
# Prints the CPU seconds of the process up to the end of `fit`, of `fit` alone, and of `predict` alone.
PROGRAM = """
import json, sys, time
from selftaught import SelfTaughtClassifier
labelled, pool, test, jobs = sys.argv[1:]
start = time.process_time()
model = SelfTaughtClassifier(n_jobs=int(jobs)).fit(labelled, pool=pool or None)
fitted = time.process_time()
test and model.predict(test)
print(json.dumps([fitted, fitted - start, time.process_time() - fitted]))
"""


def cpu_seconds(args, name, pool, test):
    """Of the other checkout and of this one, run in turn; the least of the repeats."""
    folder, runs = task_folder(args, name, args.seeds[0]), {args.other: [], SOURCE: []}
    paths = [
        part(folder, "labelled"),
        part(folder, "pool") if pool else "",
        part(folder, "test") if test else "",
    ]
    for _ in range(args.repeats):
        for source, found in runs.items():
            line = [sys.executable, "-c", PROGRAM, *paths, str(args.jobs)]
            done = subprocess.run(
                line, check=True, capture_output=True, env=os.environ | {"PYTHONPATH": str(source)}
            )
            found.append(json.loads(done.stdout))
    return [[min(times) for times in zip(*found, strict=True)] for found in runs.values()]


def refit_seconds(args, name):
    """With 100 labels, of which the last ten were just added, and the encoded pool."""
    from selftaught import SelfTaughtClassifier

    folder, model = task_folder(args, name, args.seeds[0]), SelfTaughtClassifier(n_jobs=args.jobs)
    task, key = (
        model.prepare(part(folder, "labelled"), pool=part(folder, "pool")),
        json.loads((folder / "key.json").read_text()),
    )
    times, positions = [], task.pool.positions[: 100 - len(task.labelled)].tolist()
    model.fit(task := task.with_labels(positions[10:], [key[i] for i in positions[10:]]), estimate=False)
    for _ in range(args.repeats):
        start = time.process_time()
        model.fit(task.with_labels(positions[:10], [key[i] for i in positions[:10]]), estimate=False)
        times.append(time.process_time() - start)
    return [name, len(task.pool) - 10, min(times)]


def main():
    options = parser(__doc__, LISTED | HEAPS)
    options.add_argument("other", type=Path, help="the src folder of the checkout to compare with")
    options.add_argument("--jobs", type=int, default=2)
    options.add_argument("--repeats", type=int, default=3)
    options.add_argument("--only", choices=["fit", "predict", "refit"])
    args = options.parse_args()
    if args.only in (None, "fit"):
        times = {name: cpu_seconds(args, name, True, False) for name in FITS if name in args.tasks}
        rows = [
            [name, old[1], new[1], old[1] / new[1], old[0] / new[0]] for name, (old, new) in times.items()
        ]
        rows.append(["geometric mean", None, None, *gmean([row[3:] for row in rows]).tolist()])
        print_table(["fit", "Other", "This", "Ratio", "With imports"], rows)
    if args.only in (None, "predict"):
        times = {name: cpu_seconds(args, name, False, True) for name in PREDICTS}
        print_table(
            ["predict", "Other", "This", "Ratio"],
            [[n, a[2], b[2], a[2] / b[2]] for n, (a, b) in times.items()],
        )
    if args.only in (None, "refit"):
        print_table(
            ["refit", "Pool", "CPU seconds"], [refit_seconds(args, name) for name in ("adult", "chinese")]
        )


if __name__ == "__main__":
    main()
