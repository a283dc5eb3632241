"""CPU time of each command, as a whole process, beside another checkout in one run.

python benchmarks/against_release.py ../shared WORK OTHER/src [--only REGEX] [--repeats 3]
"""

import argparse
import os
import re
from pathlib import Path
from unittest.mock import patch

from interfaces_data import WRITERS
from suite import command, print_table

SOURCE = Path(__file__).resolve().parents[1] / "src"
INPUTS = [(data, 25, 80) for data in WRITERS] + [("newswire", 5000, 8000), ("table", 20_000, 200_000)]


def commands(labelled, pool, one, out):
    """In an order in which each finds the model that it needs."""
    model, usual = out / "model", out / "usual"
    return {
        "fit": ["fit", labelled, "--pool", pool, "-o", model],
        "predict one": ["predict", model, one],
        "predict": ["predict", model, pool],
        "evaluate": ["evaluate", model, labelled],
        "count": ["count", model, pool],
        "suggest": ["suggest", model, pool],
        "similar": ["similar", one, pool],
        "explain": ["explain", model, one, "-o", out / "why.html"],
        "learn": ["learn", pool, "-o", out / "features"],
        "encode": ["encode", model, pool, "-o", out / "encoded.npz"],
        "one class": ["fit", pool, "--one-class", "-o", usual],
        "its predict": ["predict", usual, pool],
    }


def cpu_seconds(source, words):
    with patch.dict(os.environ, PYTHONPATH=str(source)):
        return command(*words, "--jobs", 1).cpu_seconds


def rows(args, data, n_labelled, n_pool):
    (home := args.work / f"{data}-{n_labelled}").mkdir(parents=True, exist_ok=True)
    sizes = {"labelled": n_labelled, "pool": n_pool, "one": 1}
    files = [
        WRITERS[data](args.shared / "data", home / name, n, name == "labelled") for name, n in sizes.items()
    ]
    lines = {}
    for name, source in {"other": args.other, "this": SOURCE}.items():
        (home / name).mkdir(exist_ok=True)
        lines[source] = commands(*files, home / name)
    for job in lines[SOURCE]:
        if re.search(args.only, title := f"{data}, {n_labelled:,} + {n_pool:,}: {job}"):
            runs = [
                [cpu_seconds(source, lines[source][job]) for source in lines] for _ in range(args.repeats)
            ]
            other, this = map(min, zip(*runs, strict=True))
            yield [title, other, this, other / this]


def main():
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("shared", type=Path, help="the folder with data/")
    options.add_argument("work", type=Path)
    options.add_argument("other", type=Path, help="the src folder of the checkout to compare with")
    options.add_argument("--only", default="", help="a regular expression for the rows' titles")
    options.add_argument("--repeats", type=int, default=3, help="the least time counts")
    args = options.parse_args()
    print_table(["Job", "Other", "This", "Ratio"], [row for sizes in INPUTS for row in rows(args, *sizes)])


if __name__ == "__main__":
    main()
