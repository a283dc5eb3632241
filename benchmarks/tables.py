"""The eight table heaps, with and without their pools, against the peers of score_peers.py on the same seeds.

python benchmarks/tables.py ../shared WORK --peers PYTHON --seeds 20 21 22 23 24

PYTHON is an interpreter that has the peers' packages: scikit-learn, pandas, Pillow and CatBoost.
"""

import sys
import time
from functools import partial

import numpy as np
from scipy.stats import gmean
from suite import TABLES, best_peer, kept, parser, part, print_table, score, task_folder

from selftaught import SelfTaughtClassifier, read


def ours(args, name, seed):
    folder, start = task_folder(args, name, seed), time.process_time()
    model = SelfTaughtClassifier(n_jobs=1).fit(part(folder, "labelled"), pool=part(folder, "pool"))
    seconds, test = time.process_time() - start, read(part(folder, "test"), like=model.schema_)
    alone = SelfTaughtClassifier(n_jobs=1).fit(part(folder, "labelled"), estimate=False)
    return {"no pool": score(alone, *test), "pool": score(model, *test), "seconds": seconds}


def main():
    options = parser(__doc__, TABLES)
    options.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    args, rows = options.parse_args(), []
    for name in args.tasks:
        runs = [kept(args, (name, seed, "ours"), partial(ours, args, name, seed)) for seed in args.seeds]
        alone, pooled, seconds = np.mean([list(run.values()) for run in runs], axis=0)
        peer, theirs = best_peer(args, name)
        rows.append([name, peer, theirs, alone, pooled, (1 - pooled) / (1 - theirs), seconds])
    print_table(["Task", "Best peer", "Its score", "No pool", "Pool", "Error ratio", "CPU seconds"], rows)
    print(f"Geometric mean of the error ratios: {gmean([row[5] for row in rows]):.3f}")


if __name__ == "__main__":
    main()
