"""Whether the labelling page tells the truth: its score, and its advice on when to stop.

python benchmarks/label_advice.py ../shared WORK --tasks sms spam segment --seeds 20

A user who never errs labels the page's picks, up to --most labels. "True" is the balanced accuracy of the
page's suggestions on the rest of the pool.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import recall_score
from suite import HEAPS, kept, parser, part, print_table, task_folder

from selftaught.page.running import outputs_for, prepared
from selftaught.page.summary import summary
from selftaught.page.views import View, shown
from selftaught.reading import as_samples

BATCH = 12


def rounds(args, name, seed):
    """After each batch: the labels, the true score, the page's interval, and whether it advises to stop."""
    folder = task_folder(args, name, seed)
    key, found = np.array(json.loads((folder / "key.json").read_text()), str), []
    with tempfile.TemporaryDirectory() as home:
        pool, outputs = as_samples(part(folder, "pool")), outputs_for(Path(home, "labels.csv"))
        worker = prepared(pool, outputs, random_state=seed, n_jobs=args.jobs)
        worker.start()
        labelling = worker.labelling
        for n_labels in range(BATCH, min(args.most, len(pool) // 2) + 1, BATCH):
            labelling.answer({at: (f"class {key[at]}",) for at in shown(labelling, View("picks", BATCH))[0]})
            working, labels, guesses = labelling.outlook()
            while worker.step():
                assert not worker.problem, worker.problem
            if guesses:
                rows = {at: row for at, row in working.row_of.items() if at not in labels}
                said = [guesses.labels[row][0].removeprefix("class ") for row in rows.values()]
                truth, state = key[list(rows)], summary(worker, name)
                true = recall_score(truth, said, labels=np.unique(truth), average="macro")
                found.append([n_labels, true, state["score"], state["advice"]["action"] == "finish"])
    return found


def main():
    options = parser(__doc__, HEAPS)
    options.add_argument("--most", type=int, default=240)
    options.add_argument("--jobs", type=int)
    args, rows, told = options.parse_args(), [], []
    for name in args.tasks:
        for seed in args.seeds:
            run = kept(args, (name, seed, "advice", args.most), partial(rounds, args, name, seed))
            stop = next((own for own in run if own[3]), [None, None])
            rows.append([name, seed, *stop[:2], *run[-1][:2]])
            told += [(true, score) for _, true, score, _ in run if score]
    print_table(["Task", "Seed", "Advised to stop at", "True then", "Labels in the end", "True then"], rows)
    held = sum(score["low"] <= true <= score["high"] for true, score in told)
    error = np.mean([score["value"] - true for true, score in told])
    print(f"The interval held the true score in {held} of {len(told)} rounds; mean error {error:+.3f}")


if __name__ == "__main__":
    main()
