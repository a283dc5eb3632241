"""Time sparse coding and dictionary learning beside the peers, on two threads.

python benchmarks/sparse_coding.py SHARED [lasso] [slow-peers] [learning] [--plot FILE]
"""

import argparse
import tempfile
from functools import partial
from itertools import product

import numpy as np
from scipy.stats import gmean
from sparse_coding_peers import (
    LASSO_CHOICES,
    SLOW_PEERS,
    THREADS,
    fastest_slow_peer,
    fastest_spams,
    figure,
    header,
    objective,
    run_spams,
    show,
    spams_processes,
    timed,
)
from sparse_coding_shapes import LEARNING, SHAPES, problem, rows
from threadpoolctl import threadpool_limits

from selftaught import DictionaryLearner, sparse_encode

encode = partial(sparse_encode, n_jobs=THREADS, sparse_output=True)


def product_time(X, D):
    """X D' alone by NumPy's BLAS into one small buffer, as if threads shared the rows perfectly."""
    out, atoms = np.empty((min(len(X), 2048), len(D)), X.dtype), D.T
    blocks = [X[start : start + 2048] for start in range(0, len(X), 2048)]
    with threadpool_limits(1):  # BLAS's own threads are erratic after a pause
        seconds = timed(lambda: [np.matmul(x, atoms, out=out[: len(x)]) for x in blocks], 0.1)[0]
    return seconds / min(THREADS, len(X))


def lasso(problems, slow_peers):
    peers, results = ["SPAMS", *(SLOW_PEERS if slow_peers else [])], []
    header(
        "Data",
        "p",
        "Atoms",
        "Rows",
        "Non-zeros",
        "X D', ms",
        "Ours, ms",
        "Ours / X D'",
        *peers,
        "Excess objective",
    )
    for shape, X, D in problems:
        run = partial(sparse_encode, X, D, alpha=shape.alpha, n_jobs=THREADS)
        codes = encode(X, D, alpha=shape.alpha)
        run()

        def target(n, X=X, D=D, codes=codes, alpha=shape.alpha):
            return objective(X[:n], D, codes[:n], alpha) * (1 + 1e-6)

        def good(found, X=X, D=D, alpha=shape.alpha, target=target):
            return objective(X, D, found, alpha) <= target(found.shape[0])

        ours = timed(run, 0.6)[0]
        spams, theirs = fastest_spams("lasso", X, D, good, LASSO_CHOICES, lambda1=shape.alpha, mode=2)
        reached = objective(X, D, theirs, shape.alpha)
        times = [spams] + [fastest_slow_peer(name, X, D, shape.alpha, target) for name in peers[1:]]
        limit, excess = product_time(X, D), objective(X, D, codes, shape.alpha) / reached - 1
        sizes = (X.shape[1], f"{len(D):,}", f"{len(X):,}", round(codes.nnz / len(X)))
        ratios = [figure(seconds / ours, "x") for seconds in times]
        show(
            shape.name,
            *sizes,
            figure(1e3 * limit),
            figure(1e3 * ours),
            figure(ours / limit),
            *ratios,
            f"{excess:.0e}",
        )
        results.append(
            (f"{shape.name}, {sizes[1]} atoms, {sizes[2]} rows, {sizes[3]} non-zeros", limit, ours, *times)
        )
    ratios = np.array([result[3:] for result in results]) / [[result[2]] for result in results]
    show("Geometric mean", *[""] * 7, *(figure(gmean(r[np.isfinite(r)]), "x") for r in ratios.T), "")
    return peers, results


def learning(shared):
    header(
        "Data",
        "Atoms",
        "SPAMS's rows",
        "Its time, s",
        "Objective",
        "Our rows",
        "Our time, s",
        "Ratio",
        "l2,1 pass",
    )
    for shape in LEARNING:
        X, held_out = rows(shared, shape, shape.rows, False), rows(shared, shape, 10_000, True)

        def score(D, held_out=held_out, alpha=shape.alpha):
            return objective(held_out, D, encode(held_out, D.astype(np.float32), alpha=alpha), alpha)

        spams, goal = train_spams(X, shape, score, lambda1=shape.alpha)
        learner = DictionaryLearner(
            shape.atoms, alpha=shape.alpha, max_iter=1, random_state=0, n_jobs=THREADS
        )
        one_pass = timed(partial(learner.fit, X))[0]
        ours, n_rows = time_to_reach(learner, X, score, goal)
        # The two losses are compared at equal sparsity: alpha over the usual residual.
        residuals = held_out - encode(held_out, learner.components_, alpha=shape.alpha) @ learner.components_
        learner.set_params(
            loss="l21", alpha=shape.alpha / np.linalg.norm(residuals, axis=1).mean(), max_iter=1
        )
        robust = timed(partial(learner.fit, X))[0] / one_pass
        theirs = (f"{len(X):,}", figure(spams), f"{goal:.4f}")
        show(
            shape.name,
            shape.atoms,
            *theirs,
            f"{n_rows:,}",
            figure(ours),
            figure(spams / ours, "x"),
            f"{robust:.2f}x",
        )


def time_to_reach(learner, X, score, goal):
    """The time and the rows of the first fit, on a growing share of X, that scores at most `goal`."""
    for share in (0.125, 0.18, 0.25, 0.35, 0.5, 0.7, 1, 2, 3, 5):
        learner.set_params(max_iter=max(1, int(share)))
        seconds = timed(partial(learner.fit, X[: int(share * len(X))]), 0.1)[0]
        if score(learner.components_) <= goal:
            return seconds, int(share * len(X))
    return np.inf, 0


def train_spams(X, shape, score, **problem):
    """One pass of trainDL in its fastest working setting, and the held-out objective that it reaches."""
    settings = {"K": shape.atoms, "batchsize": 512, "numThreads": THREADS, "verbose": False} | problem
    trials = []
    for kernels, dtype in product(spams_processes(), (np.float32, np.float64)):
        seconds, D = run_spams("trainDL", X[:8192], kernels, dtype, 0, iter=8, **settings)
        trials.append((seconds, score(D) if np.isfinite(D).all() else np.inf, kernels, dtype))
    best = min(trial[1] for trial in trials)
    _, _, kernels, dtype = min(trial for trial in trials if trial[1] < 1.01 * best)
    seconds, D = run_spams("trainDL", X, kernels, dtype, 0, iter=len(X) // 512, **settings)
    return seconds, score(D)


def plot(peers, results, file):
    import matplotlib.pyplot as plt

    names, times = [result[0] for result in results], np.array([result[1:] for result in results])
    _, axes = plt.subplots(figsize=(9, 4.4), layout="constrained")
    for label, seconds, marker in zip(["X D' alone", "selftaught", *peers], times.T, "|os^vD", strict=False):
        axes.semilogx(seconds / times[:, 1], names, marker, label=label, markersize=9 if marker == "|" else 6)
    axes.set(xlabel="Time of the lasso, as a multiple of selftaught's")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.figure.legend(loc="outside upper center", ncols=6, frameon=False)
    plt.savefig(file, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared")
    parser.add_argument("parts", nargs="*", default=["lasso", "slow-peers", "learning"])
    parser.add_argument("--plot")
    parser.add_argument("--dictionaries", help="a folder that keeps the dictionaries between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(THREADS):

        def problems():
            for shape in SHAPES:
                yield shape, *problem(arguments.shared, shape, arguments.dictionaries or scratch)

        if "lasso" in arguments.parts:
            table = lasso(problems(), "slow-peers" in arguments.parts)
            if arguments.plot:
                plot(*table, arguments.plot)
        if "learning" in arguments.parts:
            learning(arguments.shared)
