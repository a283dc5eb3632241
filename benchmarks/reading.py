"""Time and peak memory of the readers on large inputs, beside pandas.

python benchmarks/reading.py FOLDER [--scale 0.1] [NAME...]

FOLDER keeps the generated files (3 GB at full scale). Each case runs in a process of its own, on one thread.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

SIZES = {"rows.csv": 10**7, "rows.parquet": 10**7, "rows.npy": 10**7, "texts.jsonl": 10**6, "images": 10**5}


def generate(path, count):
    import pyarrow as pa
    from PIL import Image
    from pyarrow import csv, parquet

    rng = np.random.default_rng(0)
    if path.name == "images":
        path.mkdir()
        for i in range(count):
            if i < 10_000:
                Image.fromarray(rng.integers(0, 256, (32, 32), dtype=np.uint8)).save(path / f"{i}.png")
            else:
                os.link(path / f"{i % 10_000}.png", path / f"{i}.png")
    elif path.suffix == ".jsonl":
        words = [f"w{rank}" for rank in rng.zipf(1.3, 10**6) % 50_000]
        with path.open("w") as file:
            for start in rng.integers(0, len(words) - 100, count):
                print(json.dumps({"text": " ".join(words[start : start + 100])}), file=file)
    elif path.suffix == ".npy":
        np.save(path, rng.standard_normal((count, 10), dtype=np.float32))
    else:
        columns = {f"x{i}": rng.standard_normal(count).round(4) for i in range(10)}
        table = pa.table(
            columns | {"colour": pa.array(["red", "green", "blue"]).take(rng.integers(0, 3, count))}
        )
        (csv.write_csv if path.suffix == ".csv" else parquet.write_table)(table, path)


def ours(path):
    from selftaught.reading import as_samples

    samples = as_samples(path)
    yield "open"
    block = 16 if samples.kind == "image" else 4096
    for start in range(0, len(samples), block):
        samples[start : start + block].decode()
    yield "decode all"
    samples[np.sort(np.random.default_rng(0).choice(len(samples), 5000, replace=False))].decode()
    yield "decode a sample"


def pandas(path):
    import pandas as pd

    if path.suffix == ".jsonl":
        pd.read_json(path, lines=True)
    else:
        pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path, use_threads=False)
    yield "load"


def measure(reader, path):
    steps, start = [], time.process_time()
    for step in reader(path):
        steps.append(f"{step} {time.process_time() - start:.1f} s")
        start = time.process_time()
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000
    print(f"{path.name:<13}{reader.__name__:<7}{peak:6.0f} MB  {', '.join(steps)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(SIZES))
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--reader", help=argparse.SUPPRESS)
    args = parser.parse_intermixed_args()
    if args.reader:
        return measure({"ours": ours, "pandas": pandas}[args.reader], args.folder)
    (folder := args.folder / f"scale-{args.scale:g}").mkdir(parents=True, exist_ok=True)
    for name in args.names:
        if not (folder / name).exists():
            generate(folder / name, int(SIZES[name] * args.scale))
        for reader in ["ours"] if name in ("images", "rows.npy") else ["ours", "pandas"]:
            subprocess.run([sys.executable, __file__, folder / name, "--reader", reader], check=True)
    return None


if __name__ == "__main__":
    main()
