"""Time the error bound, masks, pursuit and k-sparse learning beside the peers, on two threads.

python benchmarks/sparse_coding_jobs.py SHARED [bound] [mask] [pursuit] [masked-pursuit] [k-sparse]
"""

import argparse
import tempfile
from functools import partial

import numpy as np
from scipy.stats import gmean
from sparse_coding import encode, time_to_reach, train_spams
from sparse_coding_peers import LASSO_CHOICES, THREADS, fastest_spams, figure, header, objective, show, timed
from sparse_coding_shapes import K_SPARSE, SHAPES, problem, rows
from threadpoolctl import threadpool_limits

from selftaught import DictionaryLearner

ROW_SHARE = 4  # the lasso table's shapes with many rows, at one row in this many
NO_OTHER_LIMIT = {"eps": 0.0, "lambda1": 0.0}  # without these, SPAMS's float32 pursuits return zeros


def ours(X, D, **settings):
    encode(X, D, **settings)  # compiles
    return timed(partial(encode, X, D, **settings), 0.3)


def half_seen(X):
    return np.random.default_rng(0).permuted(np.tile(np.arange(X.shape[1]) % 2 == 0, (len(X), 1)), axis=1)


def non_zeros(codes):
    return max(1, round(codes.nnz / codes.shape[0]))


def bound(X, D, alpha):
    """The bound is the median squared residual of the lasso at the shape's alpha."""
    error = float(np.median(((X[:500] - encode(X[:500], D, alpha=alpha) @ D) ** 2).sum(axis=1)))
    seconds, codes = ours(X, D, max_error=error)

    def excess(found):
        """Over our l1 norm, and over our error."""
        mine = codes[: found.shape[0]]
        return abs(found).sum() / abs(mine).sum() - 1, objective(X, D, found, 0) / objective(
            X, D, mine, 0
        ) - 1

    spams, theirs = fastest_spams(
        "lasso", X, D, lambda A: max(excess(A)) < 1e-4, LASSO_CHOICES, lambda1=error, mode=1
    )
    (our_norms, our_errors), (norms, errors) = (
        (np.ravel(abs(A).sum(axis=1)), ((X - A @ D) ** 2).sum(axis=1)) for A in (codes, theirs)
    )
    met = errors < 1.001 * error
    more = {
        "Its rows over the bound": f"{np.sum(~met):,}",
        "Ours over": int(np.sum(our_errors >= 1.001 * error)),
    }
    return (
        seconds,
        codes,
        spams,
        more | {"Our l1 norm / its, on the rest": f"{our_norms[met].sum() / norms[met].sum():.5f}"},
    )


def mask(X, D, alpha):
    """SPAMS scales lambda1 by the share of the entries that are seen."""
    seen = half_seen(X)
    seconds, codes = ours(X, D, mask=seen, alpha=alpha / 2)

    def excess(found):
        return (
            objective(X, D, found, alpha / 2, seen)
            / objective(X, D, codes[: found.shape[0]], alpha / 2, seen)
            - 1
        )

    spams, theirs = fastest_spams("lassoMask", X, D, lambda A: excess(A) < 1e-6, [{}], B=seen, lambda1=alpha)
    return seconds, codes, spams, {"Its excess objective": f"{excess(theirs):.0e}"}


def pursuit(X, D, alpha):
    count = non_zeros(encode(X[:500], D, alpha=alpha))
    seconds, codes = ours(X, D, algorithm="ols", n_nonzero_coefs=count)
    spams, theirs = fastest_spams("omp", X, D, lambda A: A.nnz, [{}], L=count, **NO_OTHER_LIMIT)
    more = {"Our error / its": f"{objective(X, D, codes, 0) / objective(X, D, theirs, 0):.4f}"}
    for name, settings in ("omp", {"algorithm": "omp"}), ("positive", {"algorithm": "ols", "positive": True}):
        more[name] = figure(spams / ours(X, D, n_nonzero_coefs=count, **settings)[0], "x")
    return seconds, codes, spams, more


def masked_pursuit(X, D, alpha):
    """SPAMS gets as many atoms as the masked lasso uses, and we the fewest that reach its error."""
    seen = half_seen(X)
    count = non_zeros(encode(X[:500], D, mask=seen[:500], alpha=alpha / 2))
    spams, theirs = fastest_spams("ompMask", X, D, lambda A: A.nnz, [{}], B=seen, L=count, **NO_OTHER_LIMIT)
    error = objective(X, D, theirs, 0, seen)
    for fewest in range(1, count + 1):
        sample = encode(X[:300], D, mask=seen[:300], algorithm="ols", n_nonzero_coefs=fewest)
        if objective(X, D, sample, 0, seen) <= 0.97 * objective(X, D, theirs[:300], 0, seen):
            break
    seconds, codes = ours(X, D, mask=seen, algorithm="ols", n_nonzero_coefs=fewest)
    alike = ours(X, D, mask=seen, algorithm="ols", n_nonzero_coefs=count)[0]
    more = {"Our error / its": f"{objective(X, D, codes, 0, seen) / error:.2f}", "Its non-zeros": count}
    return seconds, codes, spams, more | {"With as many": figure(spams / alike, "x")}


def table(job, problems):
    ratios = []
    for shape, X, D in problems:
        seconds, codes, spams, more = job(X, D, shape.alpha)
        if not ratios:
            header("Data", "Atoms", "Rows", "Non-zeros", "Ours, ms", "SPAMS", *more)
        ratios.append(spams / seconds)
        sizes = f"{len(D):,}", f"{len(X):,}", non_zeros(codes)
        show(shape.name, *sizes, figure(1e3 * seconds), figure(ratios[-1], "x"), *more.values())
    show("Geometric mean", *[""] * 4, figure(gmean(ratios), "x"), *[""] * len(more))


def approximate_ksvd(X, n_atoms, count, score, goal, seconds):
    """Its least time to reach the goal on a share of the rows, or infinity; and its error after `seconds`."""
    from dictlearn import DictionaryLearning

    DictionaryLearning(8, n_nonzero_coefs=2, max_iter=1).fit(X[:100])  # compiles
    best, lowest = np.inf, np.inf
    for sample in X[: len(X) // 64], X[: len(X) // 16]:
        spent, model = 0.0, DictionaryLearning(n_atoms, n_nonzero_coefs=count, max_iter=1, random_state=0)
        while spent < min(seconds, best):
            spent += timed(partial(model.fit, sample), 0)[0]
            lowest = min(lowest, reached := score(model.components_))
            if reached <= goal:
                best = min(best, spent)
            model.set_params(dict_init=model.components_)
    return best, lowest


def k_sparse(shared):
    """The goal is the held-out error of one pass of trainDL, always under the same pursuit."""
    header(
        "Data",
        "Atoms",
        "Non-zeros",
        "SPAMS's rows",
        "Error",
        "SPAMS, s",
        "dictlearn, s",
        "Our rows",
        "Ours, s",
        "Ratio",
    )
    for shape, count in K_SPARSE:
        X, held_out = rows(shared, shape, shape.rows, False), rows(shared, shape, 10_000, True)

        def score(D, held_out=held_out, count=count):
            return 2 * objective(held_out, D, encode(held_out, D, algorithm="ols", n_nonzero_coefs=count), 0)

        spams, goal = train_spams(X, shape, score, mode=3, lambda1=count)
        ksvd, lowest = approximate_ksvd(X, shape.atoms, count, score, goal, spams)
        learner = DictionaryLearner(shape.atoms, n_nonzero_coefs=count, random_state=0, n_jobs=THREADS)
        learner.set_params(max_iter=1).fit(X[:2000])  # compiles
        seconds, n_rows = time_to_reach(learner, X, score, goal)
        peers = figure(spams), figure(ksvd) if ksvd < np.inf else f"slower ({lowest:.4f})"
        ratio = figure(min(spams, ksvd) / seconds, "x")
        show(
            shape.name,
            shape.atoms,
            count,
            f"{len(X):,}",
            f"{goal:.4f}",
            *peers,
            f"{n_rows:,}",
            figure(seconds),
            ratio,
        )


JOBS = {"bound": bound, "mask": mask, "pursuit": pursuit, "masked-pursuit": masked_pursuit}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared")
    parser.add_argument("parts", nargs="*", default=[*JOBS, "k-sparse"])
    parser.add_argument("--dictionaries", help="a folder that keeps the dictionaries between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(THREADS):
        shapes = [shape._replace(rows=shape.rows // ROW_SHARE) for shape in SHAPES if shape.rows > 1000]
        folder = arguments.dictionaries or scratch
        for part in arguments.parts:
            if part == "k-sparse":
                k_sparse(arguments.shared)
            else:
                table(JOBS[part], ((shape, *problem(arguments.shared, shape, folder)) for shape in shapes))
