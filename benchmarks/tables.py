"""The eight table heaps, with and without their pools, against the peers of score_peers.py on the same seeds.

python benchmarks/tables.py ../shared WORK --peers PYTHON --seeds 20 21 22 23 24

PYTHON is an interpreter that has the peers' packages: scikit-learn, pandas, Pillow and CatBoost.
"""

import json
import subprocess
import sys
import time
from functools import partial

import numpy as np
from scipy.stats import gmean
from suite import kept, parser, part, print_table, score, task_folder

from selftaught import SelfTaughtClassifier, read

TABLES = ["adult", "thyroid", "splice", "segment", "credit", "flares", "mammography", "spam"]


def peers(args, name, seed):
    command = [args.peers, "-B", args.shared / "score_peers.py", task_folder(args, name, seed)]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def ours(args, name, seed):
    folder, start = task_folder(args, name, seed), time.process_time()
    model = SelfTaughtClassifier(n_jobs=1).fit(part(folder, "labelled"), pool=part(folder, "pool"))
    seconds, test = time.process_time() - start, read(part(folder, "test"), like=model.schema_)
    alone = SelfTaughtClassifier(n_jobs=1).fit(part(folder, "labelled"), estimate=False)
    return {"no pool": score(alone, *test), "pool": score(model, *test), "seconds": seconds}


def means(args, name, measure):
    runs = [
        kept(args, (name, seed, measure.__name__), partial(measure, args, name, seed)) for seed in args.seeds
    ]
    return {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}


def main():
    options = parser(__doc__, TABLES)
    options.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    args, rows = options.parse_args(), []
    for name in args.tasks:
        theirs, own = means(args, name, peers), means(args, name, ours)
        best = max(theirs, key=theirs.get)
        ratio = (1 - own["pool"]) / (1 - theirs[best])
        rows.append([name, best, theirs[best], own["no pool"], own["pool"], ratio, own["seconds"]])
    print_table(["Task", "Best peer", "Its score", "No pool", "Pool", "Error ratio", "CPU seconds"], rows)
    print(f"Geometric mean of the error ratios: {gmean([row[5] for row in rows]):.3f}")


if __name__ == "__main__":
    main()
