"""What class names are worth at one label a class, against the same classes under numbers.

python benchmarks/names.py ../shared WORK --seeds 20 21 22
"""

import numpy as np
from suite import parser, part, print_table, score, task_folder

from selftaught import SelfTaughtClassifier, read

ENCODERS = {
    "news": "auto",
    "banking": "auto",
    "sentiment": "auto",
    "scenes": "google/siglip2-base-patch16-224",
}


def measure(args, name, seed):
    """With the names, with numbers, and with the names given to the wrong classes."""
    folder = task_folder(args, name, seed)
    (X, y), (test, truth) = read(part(folder, "labelled")), read(part(folder, "test"))
    classes, first = np.unique(y, return_index=True)
    some = np.sort(np.random.default_rng(seed).permutation(len(test))[: args.tests])
    pool, found = part(folder, "pool") if args.pool else None, []
    for names in classes, np.arange(len(classes)), np.roll(classes, len(classes) // 2):
        model = SelfTaughtClassifier(encoder=ENCODERS[name], n_jobs=args.jobs)
        model.fit(X[first], names, pool=pool, estimate=False)
        found.append(score(model, test[some], names[classes.searchsorted(truth[some])]))
    return found


def main():
    options = parser(__doc__, ENCODERS)
    options.add_argument("--pool", action="store_true")
    options.add_argument("--tests", type=int, default=1500, help="use at most so many test samples")
    options.add_argument("--jobs", type=int)
    args, rows = options.parse_args(), []
    for name in args.tasks:
        named, numbered, wrong = np.mean([measure(args, name, seed) for seed in args.seeds], axis=0).tolist()
        rows.append([name, numbered, named, (1 - named) / (1 - numbered), wrong])
    print_table(["Task", "Numbers", "Names", "Error ratio", "Wrong names"], rows)


if __name__ == "__main__":
    main()
