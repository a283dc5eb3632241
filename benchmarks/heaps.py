"""Accuracy on all thirty-four tasks, and whether the estimate, the confidence and `reject` tell the truth.

python benchmarks/heaps.py ../shared WORK {trust,lopsided} --seeds 20 21 22 [--peers PYTHON]
"""

import json
from functools import partial

import numpy as np
from scipy.stats import gmean
from suite import HEAPS, LISTED, TABLES, kept, parser, part, peer_score, print_table, score, task_folder

from selftaught import SelfTaughtClassifier, read
from selftaught.data import Clip, Samples, Table
from selftaught.data.sources import Held

LOPSIDED = ["thyroid", "mammography", "adult", "sms", "wafers"]


def junk_like(samples, rng):
    """Blanks, dead sensors, bare noise, and values in the wrong units."""
    values = samples[:4].decode()[0]
    if samples.kind == "table":
        wild = [
            Table(numbers, values.categories) for numbers in (values.numbers * 1000, values.numbers - 1e9)
        ]
        return Samples(samples.schema, Held(Table.stacked(wild)), range(8)) if samples.schema.width else None
    if samples.kind == "text":
        return ["", " \n", "Δεν τυπώνει τίποτα από χθες", "לא מדפיס מאתמול", "qzxj vkwq jjxz wqvk zzqj"]
    first = values[0]
    if samples.kind == "audio":
        waves = (
            np.zeros(len(first.wave)),
            np.full(len(first.wave), 0.2),
            rng.integers(-1, 2, len(first.wave)) / 2**15,
        )
        return [Clip(wave.astype(np.float32), first.rate) for wave in waves]
    if samples.kind == "image":
        dark = rng.integers(4, size=(*first.shape[:2], 1), dtype=np.uint8)
        return [0 * first, 0 * first + 255, 0 * first + 90, 0 * first + dark]
    stuck = 0 * first + first.mean(axis=1, keepdims=True)
    return [0 * first, stuck, stuck + 1e-3 * first.std() * rng.normal(size=first.shape), first * 1000]


def answers(model, samples, truth):
    found = list(model.predictions(samples))
    labels = np.array([str(one.labels[0]) if one.labels else "" for one in found])
    return labels, np.nan_to_num([one.confidence for one in found]), labels == truth


def calibration_error(confidence, right):
    return np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)).sum() / len(
        right
    )


def junk_refused(model, test):
    junk = junk_like(test, np.random.default_rng(0))
    return None if junk is None else float(np.mean(model.score_samples(junk) < 0))


def trust(args, name, seed):
    folder = task_folder(args, name, seed)
    model = SelfTaughtClassifier(n_jobs=args.jobs).fit(part(folder, "labelled"), pool=part(folder, "pool"))
    (test, y), interval = read(part(folder, "test"), like=model.schema_), model.evidence_.estimated_score
    result = {"interval": interval and [interval.value, interval.low, interval.high]}
    result["junk"] = junk_refused(model, test)
    if model.multilabel_:
        return result | {"score": score(model, test, y)}
    if name in HEAPS or (seed == args.seeds[0] and name != "caltech"):
        alone = SelfTaughtClassifier(n_jobs=args.jobs).fit(part(folder, "labelled"))
        result["junk, no pool"] = junk_refused(alone, test)
        result["no pool"] = score(alone, test, y) if name in HEAPS else None
    _, confidence, right = answers(model, test, y := y.astype(str))
    result["score"] = float(np.mean([right[y == label].mean() for label in np.unique(y)]))
    result["test ECE"] = calibration_error(confidence, right)
    if name in HEAPS:
        key = np.array(json.loads((folder / "key.json").read_text()))
        labels, confidence, right = answers(model, part(folder, "pool"), key)
        classes, sizes = np.unique(key, return_counts=True)
        rare = labels == classes[sizes.argmin()]
        result["pool ECE"] = calibration_error(confidence, right)
        result["rare gap"] = float(abs(confidence[rare].mean() - right[rare].mean())) if rare.any() else 0.0
    return result


def lopsided(args, name, seed):
    """The change in score from a pool that is 99% of the commonest class, and then of the next."""
    folder = task_folder(args, name, seed, *["mixed"] * (name not in HEAPS))
    model = SelfTaughtClassifier(n_jobs=args.jobs).fit(part(folder, "labelled"))
    test, pool = (read(part(folder, which), like=model.schema_) for which in ("test", "pool"))
    key = np.array([label or "" for label in json.loads((folder / "key.json").read_text())])
    classes, sizes = np.unique(key[key != ""], return_counts=True)
    alone, changes = score(model, *test), []
    for label in classes[np.argsort(-sizes, kind="stable")[:2]]:
        most, rest = np.flatnonzero(key == label), np.flatnonzero((key != label) & (key != ""))
        rows = np.sort(np.r_[most, rest[: max(1, len(most) // 99)]])
        changes.append(score(model.fit(part(folder, "labelled"), pool=pool[0][rows]), *test) - alone)
    return changes


def mean(runs, key):
    values = [run[key] for run in runs if run.get(key) is not None]
    return float(np.mean(values)) if values else None


def summarise(args, results):
    keys = ["score", "test ECE", "pool ECE", "rare gap", "junk", "junk, no pool"]
    peers = {name: peer_score(args, name) for name in results}
    ratios = {name: max(1 - mean(runs, "score"), 0.005) / (1 - peers[name]) for name, runs in results.items()}
    print_table(
        ["Task", "peer", "ratio", "no pool", *keys],
        [
            [name, peers[name], ratios[name], *(mean(runs, key) for key in ["no pool", *keys])]
            for name, runs in results.items()
        ],
    )
    runs = [run for some in results.values() for run in some]
    told = np.array([[run["score"], *run["interval"]] for run in runs if run["interval"]])
    held = np.sum((told[:, 2] <= told[:, 0]) & (told[:, 0] <= told[:, 3]))
    print(f"The interval held {held} of {len(told)}; mean width {np.mean(told[:, 3] - told[:, 2]):.3f}")
    print("Means:", {key: mean(runs, key) for key in keys[1:] if key != "rare gap"})
    print("Rare gap:", mean([run for name in LOPSIDED for run in results.get(name, [])], "rare gap"))
    for title, names in ("sixteen", LISTED), ("tables", TABLES), ("other heaps", set(HEAPS) - set(TABLES)):
        if own := [ratios[name] for name in names if name in ratios]:
            print(f"Error over the peer's, {title}: {gmean(own):.3f}")


def main():
    options = parser(__doc__, LISTED | HEAPS)
    options.add_argument("question", choices=["trust", "lopsided"])
    options.add_argument("--jobs", type=int)
    options.add_argument("--peers", metavar="PYTHON", help="run the heaps' peers with this interpreter")
    args = options.parse_args()
    measure = partial({"trust": trust, "lopsided": lopsided}[args.question], args)
    results = {
        name: [kept(args, (name, seed, args.question), partial(measure, name, seed)) for seed in args.seeds]
        for name in args.tasks
    }
    if args.question == "trust":
        summarise(args, results)
    else:
        rows = [[name, *np.mean(runs, axis=0).tolist()] for name, runs in results.items()]
        print_table(["Task", "99% the commonest class", "99% the next"], rows)


if __name__ == "__main__":
    main()
