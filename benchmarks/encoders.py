"""`--encoder auto` on every image, text and audio task, beside the best peer and a probe on the same seeds.

python benchmarks/encoders.py ../shared WORK --seeds 20 21 22 [--peers PYTHON] [--setfit PYTHON]

The probe is logistic regression on the class token of DINOv2-small, or on MiniLM. With a warm cache the
seconds leave out the embedding; set SELFTAUGHT_CACHE_MB=0 to time it.
"""

import json
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from suite import HEAPS, LISTED, kept, parser, part, peer_score, print_table, score, task_folder

from selftaught import SelfTaughtClassifier, read
from selftaught.features.encoding import map_batches
from selftaught.features.pretrained import with_encoder

ENCODED_HEAPS = ["scenes", "satellite", "potato", "solar", "banking", "sentiment", "sms", "chinese"]
OTHERS = [name for name, (_, probe) in LISTED.items() if probe] + ["spoken", "sounds", "genres"]
PROBES = {"image": "facebook/dinov2-small", "text": "sentence-transformers/all-MiniLM-L6-v2"}
PROBE_WIDTH = 384  # of MiniLM, and of the class token, which comes first


class Probe:
    def __init__(self, model, X, y, jobs):
        base = getattr(model.front_end_, "base", model.front_end_)
        self.front_end, self.jobs = with_encoder(base, PROBES[X.kind], X.kind), jobs
        self.multilabel_, self.classes_ = model.multilabel_, X.label_names
        head = LogisticRegression(C=100, max_iter=1000)
        self.head = (OneVsRestClassifier(head) if self.multilabel_ else head).fit(self.embed(X), y)

    def embed(self, X):
        batches = map_batches(self.front_end, X, lambda own: [self.front_end.embed(own)], n_jobs=self.jobs)
        rows = np.vstack([batch.result[0][:, :PROBE_WIDTH] for batch in batches])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def predict(self, X):
        return self.head.predict(self.embed(X))


def ours(args, name, seed):
    folder, start = task_folder(args, name, seed), time.perf_counter()
    labelled = read(part(folder, "labelled"))
    model = SelfTaughtClassifier(encoder="auto", n_jobs=args.jobs).fit(*labelled, pool=part(folder, "pool"))
    result = {"seconds": time.perf_counter() - start, "encoder": model.front_end_.encoder_name}
    test = read(part(folder, "test"), like=model.schema_)
    if test[0].kind in PROBES and name != "chinese":  # MiniLM reads English only
        result["probe"] = score(Probe(model, *labelled, args.jobs), *test)
    return result | {"score": score(model, *test)}


def elsewhere(*line):
    """The JSON on the last line that a script prints in another environment."""
    return json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def setfit(args, name, encoder):
    if not args.setfit or name not in ("banking", "sentiment"):
        return None
    script = partial(elsewhere, args.setfit, Path(__file__).with_name("encoders_setfit.py"), encoder)
    runs = [kept(args, (name, s, "setfit"), partial(script, task_folder(args, name, s))) for s in args.seeds]
    return float(np.mean(runs))


def main():
    options = parser(__doc__, ENCODED_HEAPS + OTHERS)
    options.add_argument("--peers", metavar="PYTHON", help="one that runs score_peers.py; else listed scores")
    options.add_argument("--setfit", metavar="PYTHON", help="one that has setfit")
    options.add_argument("--jobs", type=int)
    args, rows, ratios = options.parse_args(), [], []
    for name in args.tasks:
        runs = [kept(args, (name, seed, "auto"), partial(ours, args, name, seed)) for seed in args.seeds]
        found, probe, seconds = (
            float(np.mean([run[key] for run in runs])) if key in runs[0] else None
            for key in ("score", "probe", "seconds")
        )
        peer, encoder = peer_score(args, name), runs[0]["encoder"]
        ratio = max(1 - found, 0.005) / (1 - max(peer, probe or 0))
        ratios += [ratio] * (name in HEAPS)
        rows.append([name, encoder, peer, probe, setfit(args, name, encoder), found, ratio, round(seconds)])
    print_table(["Task", "Encoder", "Peer", "Probe", "SetFit", "Ours", "Error ratio", "Seconds to fit"], rows)
    if ratios:
        print(
            f"Errors over those of the better of peer and probe, on {len(ratios)} heaps: {gmean(ratios):.3f}"
        )


if __name__ == "__main__":
    main()
