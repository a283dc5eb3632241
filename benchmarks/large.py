"""CPU time and peak memory of learn, fit, predict and encode on large inputs, and on a tenth of them.

python benchmarks/large.py FOLDER [NAME...]

FOLDER keeps the generated files, and for a moment the features: allow 25 GB.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from reading import SIZES, generate
from suite import command, print_table

CASES = ["images", "texts.jsonl", "rows.npy"]
ENCODED_SHARE = {"rows.npy": 0.1}  # the features of all the rows would fill 19 GB, twice while being written


def generated(folder, name, count):
    path = folder / str(count) / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(1) as apart:  # on Linux, a command's peak memory starts at its parent's
            apart.submit(generate, path, count).result()
    return path


def labelled(folder, name):
    """Sixty samples in three arbitrary classes."""
    few, y = generated(folder, name, 60), np.arange(60) % 3
    if name == "rows.npy":
        np.savez(path := few.with_suffix(".npz"), X=np.load(few), y=y)
        return path
    if name == "images":
        rows = [{"file": str(file)} for file in sorted(few.iterdir())]
    else:
        rows = list(map(json.loads, few.read_text().splitlines()))
    path = few.with_name(f"labelled-{few.stem}.jsonl")
    path.write_text(
        "".join(json.dumps(row | {"label": int(k)}) + "\n" for row, k in zip(rows, y, strict=True))
    )
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=CASES)
    args, rows = parser.parse_args(), []
    folder = args.folder.resolve()
    model, output = folder / "model.taught", folder / "output"
    for name in args.names:
        for count in SIZES[name] // 10, SIZES[name]:
            data = generated(folder, name, count)
            to_encode = generated(folder, name, int(count * ENCODED_SHARE.get(name, 1)))
            runs = [
                command("learn", data, "-o", output),
                command("fit", labelled(folder, name), "--pool", data, "-o", model),
                command("predict", model, data, "-o", output),
                command("encode", model, to_encode, "-o", output),
            ]
            output.unlink()
            rows.append([name, f"{count:,}", *(f"{r.cpu_seconds:.0f} s, {r.gigabytes:.2f} GB" for r in runs)])
    print_table(["Input", "Samples", "learn", "fit", "predict", "encode"], rows)


if __name__ == "__main__":
    main()
