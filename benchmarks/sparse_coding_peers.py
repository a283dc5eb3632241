"""The other libraries' solvers, each searched for its fastest setting that reaches the objective."""

import os
import platform
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from multiprocessing import get_context

import numpy as np
from threadpoolctl import threadpool_info

THREADS = 2
DTYPES = (np.float32, np.float64)
LASSO_CHOICES = [{"cholesky": False}, {"cholesky": True}]


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    show(*cells)
    show(*["---"] * len(cells))


def figure(value, unit=""):
    return f"{float(f'{value:.3g}'):,.10g}{unit}" if np.isfinite(value) else "missed"


def timed(run, seconds=0.3):
    """The best time among as many runs as fit in `seconds`, and the result."""
    best, end = np.inf, time.perf_counter() + seconds
    while best == np.inf or time.perf_counter() < end:
        start = time.perf_counter()
        result = run()
        best = min(best, time.perf_counter() - start)
    return best, result


def objective(X, D, codes, alpha, seen=None):
    """The mean over the first rows of X, as many as there are codes."""
    D, total, n_rows = D.astype(float), 0.0, codes.shape[0]
    for start in range(0, n_rows, 10_000):
        rows = slice(start, min(start + 10_000, n_rows))
        A = codes[rows].astype(float)
        residuals = (X[rows] - A @ D) * (1 if seen is None else seen[rows])
        total += 0.5 * (residuals**2).sum() + alpha * abs(A).sum()
    return total / n_rows


def _spams(name, X, settings, seconds):
    import spams

    if "B" in settings:
        settings["B"] = settings["B"][: len(X)].T
    seconds, result = timed(partial(getattr(spams, name), X.T, **settings), seconds)
    return seconds, result.T


@cache
def spams_processes():
    """SPAMS's wheel holds an old OpenBLAS, which takes a new CPU for an ancient one unless told better."""
    known = {info.get("architecture") for info in threadpool_info()} - {None}
    processes = {}
    for kernels in sorted(known | {"Haswell"} if platform.machine() == "x86_64" else known) or [""]:
        os.environ["OPENBLAS_CORETYPE"] = kernels
        processes[kernels] = ProcessPoolExecutor(1, get_context("spawn"))
        processes[kernels].submit(int).result()
        del os.environ["OPENBLAS_CORETYPE"]
    return processes


def run_spams(name, X, kernels, dtype, seconds=0.2, **settings):
    settings = {key: value.astype(dtype).T if key == "D" else value for key, value in settings.items()}
    result = spams_processes()[kernels].submit(_spams, name, X.astype(dtype), settings, seconds).result()
    time.sleep(0.02)  # its threads spin for a while
    return result


def fastest_spams(name, X, D, good, choices, **settings):
    """The time on all of X, and the codes, of the setting that is fastest on a sample with `good(codes)`."""
    sample, trials = X[: max(100, len(X) // 25)], []
    threads = {THREADS} if len(X) > 100 else {1, THREADS}
    for kernels, dtype, count, choice in product(spams_processes(), DTYPES, threads, choices):
        run = partial(
            run_spams, name, kernels=kernels, dtype=dtype, D=D, numThreads=count, **choice, **settings
        )
        seconds, codes = run(sample, seconds=0.03)
        if good(codes.tocsr()):
            trials.append((seconds, len(trials), run))
    seconds, codes = min(trials)[2](X)
    return seconds, codes.tocsr()


def _scikit_learn(X, D, alpha):
    from sklearn.decomposition import sparse_encode

    for algorithm, n_jobs in product(["lasso_lars", "lasso_cd"], [1, THREADS]):
        run = partial(
            sparse_encode, dictionary=D.astype(float), algorithm=algorithm, alpha=alpha, n_jobs=n_jobs
        )
        yield [run]


def _dictlearn(X, D, alpha):
    from dictlearn import sparse_encode

    run = partial(sparse_encode, dictionary=D.astype(float), alpha=2 * alpha)  # its loss has no half
    yield [partial(run, algorithm="lasso")]
    yield [partial(run, algorithm="fista", max_iter=steps) for steps in (100, 200, 400, 800, 1600)]


def _sporco(X, D, alpha):
    from sporco.admm.bpdn import BPDN

    def run(steps, X):
        options = BPDN.Options({"MaxMainIter": steps, "RelStopTol": 0, "FastSolve": True})
        return BPDN(D.T, X.T.astype(D.dtype), alpha, options).solve().T

    yield [partial(run, steps) for steps in (50, 100, 200, 400, 800, 1600)]


SLOW_PEERS = {"scikit-learn": _scikit_learn, "dictlearn": _dictlearn, "SPORCO": _sporco}


def fastest_slow_peer(name, X, D, alpha, target):
    """Its time for all of X, projected from a sample and from two rows; infinity if it misses the target."""
    sample, best = X[: int(np.clip(1e7 / D.size, 24, 600))].astype(float), np.inf
    warnings.simplefilter("ignore")
    for ladder in SLOW_PEERS[name](sample, D, alpha):
        for run in ladder:
            seconds, codes = timed(partial(run, X=sample), 0.05)
            if objective(sample, D, codes, alpha) <= target(len(sample)):
                fixed = timed(partial(run, X=sample[:2]), 0.05)[0] if len(X) > len(sample) else 0
                per_row = (seconds - fixed) / max(1, len(sample) - 2)
                best = min(best, seconds + (len(X) - len(sample)) * max(per_row, seconds / len(sample) / 4))
                break
            if seconds > 1.5:
                break
    return best
