"""Whether taking out what `explain` marks lowers a classifier's lead more than taking out as much at random.

python benchmarks/explain.py ../shared WORK --seeds 20
"""

import time
from functools import partial

import numpy as np
from suite import kept, parser, part, print_table, task_folder

from selftaught import SelfTaughtClassifier, explain, read
from selftaught.jobs.explaining import leads_of, scores_without
from selftaught.learning.grids import regridded

TASKS = [
    "digits",
    "satellite",
    "spoken",
    "genres",
    "activity",
    "gestures",
    "news",
    "banking",
    "adult",
    "segment",
]
N_SAMPLES, N_RANDOM, SHARE = 16, 4, 0.2


def removals(model, sample, own, rng):
    """The parts of a sample, and rows that take out: nothing, the marked parts, and as many at random."""
    parts = sample.traits.parts(own.value, sample.schema, model.front_end_, sample.traits.trials)
    heat = own.heat if own.parts else regridded(np.atleast_2d(own.heat), parts.shape).ravel()
    marked = np.zeros(len(heat), bool)
    marked[np.argsort(-heat)[: max(1, round(SHARE * len(heat)))]] = True
    if own.parts:
        others = [rng.permutation(marked) for _ in range(N_RANDOM)]
    else:  # the same shape elsewhere, so that it has as many edges
        shifts = rng.integers(parts.shape, size=(N_RANDOM, 2))
        others = [np.roll(marked.reshape(parts.shape), shift, (0, 1)).ravel() for shift in shifts]
    return parts, np.array([np.zeros_like(marked), marked, *others])


def run(args, name, seed):
    folder, rng = task_folder(args, name, seed), np.random.default_rng(seed)
    model = SelfTaughtClassifier(random_state=seed, n_jobs=1).fit(part(folder, "labelled"), estimate=False)
    test = read(part(folder, "test"), like=model.schema_)[0]
    test, start = test[rng.permutation(len(test))[:N_SAMPLES]], time.process_time()
    explained, leads, changed = explain(model, test), [], []
    seconds = (time.process_time() - start) / len(test)
    for position, own in enumerate(explained):
        scores = scores_without(model.model_, test[position], *removals(model, test[position], own, rng))
        leads.append(leads_of(model.model_, scores, scores[0].argmax()))
        changed.append(scores.argmax(axis=1) != scores[0].argmax())
    leads, changed = np.array(leads), np.array(changed)
    falls = (leads[:, :1] - leads) / leads[:, 0].mean()
    wins = falls[:, 1] > falls[:, 2:].mean(axis=1)
    found = falls[:, 1], falls[:, 2:], wins, changed[:, 1], changed[:, 2:], seconds
    return [float(np.mean(own)) for own in found]


def main():
    args, rows = parser(__doc__, TASKS).parse_args(), []
    for name in args.tasks:
        runs = [kept(args, (name, seed, "explain"), partial(run, args, name, seed)) for seed in args.seeds]
        rows.append([name, *np.mean(runs, axis=0)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = [
        "Lead lost, marked",
        "At random",
        "Marked is worse",
        "Label changed, marked",
        "At random",
        "CPU s",
    ]
    print_table(["Task", *header], rows)


if __name__ == "__main__":
    main()
