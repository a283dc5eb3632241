"""What bad pools cost, how well `reject` works, and what `suggest` picks from a mixed pool.

python benchmarks/pools.py ../shared WORK {harm,reject,suggest}
"""

import json
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score
from suite import MIXED, WITH_OTHERS, kept, parser, part, print_table, score, task_folder

from selftaught import SelfTaughtClassifier, read
from selftaught.data import Clip

BAD_POOLS = ["noise", "duplicates", "half junk"]


def noise_like(value, rng):
    if isinstance(value, str):
        letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz     "), min(len(value), 1500))
        return "".join(letters) + "a"
    if isinstance(value, Clip):
        return Clip(0.1 * rng.standard_normal(len(value.wave), np.float32), value.rate)
    if value.dtype == np.uint8:
        return rng.integers(256, size=value.shape, dtype=np.uint8)
    return rng.normal(size=value.shape)


def load_task(args, name, seed, *flags):
    folder = task_folder(args, name, seed, *flags)
    (X, y), (pool, _) = read(part(folder, "labelled")), read(part(folder, "pool"))
    return folder, X, y, pool, read(part(folder, "test"))


def harm(args, name, seed):
    """Pools of up to 600 samples: all noise, one sample many times, and half noise."""
    _, X, y, pool, test = load_task(args, name, seed)
    rng, real = np.random.default_rng(seed), pool[:600].decode()[0]
    noise, half = [noise_like(value, rng) for value in real], len(real) // 2
    alone, result = score(SelfTaughtClassifier().fit(X, y), *test), {}
    for kind, bad in zip(BAD_POOLS, [noise, real[:1] * len(real), real[:half] + noise[half:]], strict=True):
        model = SelfTaughtClassifier().fit(X, y, bad)
        result[kind] = score(model, *test) - alone
        if kind == "noise":
            effect = model.evidence_.pool_effect
            result["noise called helpful"] = float(effect is not None and effect.low > 0)
    return result


def reject(args, name, seed):
    result = {}
    for pool_name, flags in ("own", ["others"]), ("mixed", ["others", "mixed"]):
        folder, X, y, pool, (test, _) = load_task(args, name, seed, *flags)
        model, both = (
            SelfTaughtClassifier().fit(X, y, pool),
            [test[::2], read(part(folder, "others"))[0][:500]],
        )
        ours = np.repeat([True, False], list(map(len, both)))
        familiarity = np.concatenate([model.score_samples(some) for some in both])
        confidence = np.concatenate([model.predict_proba(some).max(axis=1) for some in both])
        result[f"{pool_name}: AUROC"] = roc_auc_score(ours, familiarity)
        result[f"{pool_name}: of confidence"] = roc_auc_score(ours, confidence)
        result[f"{pool_name}: targets kept"] = np.mean(familiarity[ours] >= 0)
        result[f"{pool_name}: others refused"] = np.mean(familiarity[~ours] < 0)
    return result


def suggest(args, name, seed):
    """Of twenty picks from a pool that is mostly of other classes, how many are of the model's own."""
    folder, X, y, pool, _ = load_task(args, name, seed, "mixed")
    is_target = np.array([label is not None for label in json.loads((folder / "key.json").read_text())])
    picks = SelfTaughtClassifier().fit(X, y, pool).suggest(pool, 20)
    return {
        "in the pool": is_target.mean(),
        "among the picks": is_target[[one.index for one in picks]].mean(),
    }


def main():
    options = parser(__doc__)
    options.add_argument("question", choices=["harm", "reject", "suggest"])
    args, rows = options.parse_args(), []
    measure, fitting = {
        "harm": (harm, args.tasks),
        "reject": (reject, WITH_OTHERS),
        "suggest": (suggest, MIXED),
    }[args.question]
    for name in [name for name in args.tasks if name in fitting]:
        runs = [kept(args, (name, s, args.question), partial(measure, args, name, s)) for s in args.seeds]
        rows.append([name, *np.mean([list(one.values()) for one in runs], axis=0)])
    print_table(["Task", *runs[0]], [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0)]])


if __name__ == "__main__":
    main()
