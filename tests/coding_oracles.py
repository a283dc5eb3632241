"""Problems for the sparse coders, and checks that share no code with them."""

import numpy as np


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def problem(n=40, p=12, r=30, seed=0, dtype=np.float64):
    rng = np.random.default_rng(seed)
    return unit(rng.normal(size=(n, p))).astype(dtype), unit(rng.normal(size=(r, p))).astype(dtype)


def awkward_atoms(kind, p=12, r=30, seed=0):
    rng, (_, D) = np.random.default_rng(seed + 1), problem(p=p, r=r, seed=seed)
    return {
        "plain": D,
        "duplicate": D[rng.integers(max(1, r // 3), size=r)] * rng.choice([-1, 1], (r, 1)),
        "dependent": unit(rng.normal(size=(r, max(1, p // 2))) @ rng.normal(size=(max(1, p // 2), p))),
        "nearly equal": unit(D[rng.integers(max(1, r // 3), size=r)] + 1e-4 * rng.normal(size=D.shape)),
        "zero": D * (np.arange(r) % 3 > 0)[:, None],
        "unequal norms": D * 10 ** rng.uniform(-2, 2, (r, 1)),
        "coherent": unit(abs(D) + 1),
        "tied": rng.integers(-1, 2, D.shape).astype(float),
    }[kind]


AWKWARD = ["plain", "duplicate", "dependent", "nearly equal", "zero", "unequal norms", "coherent", "tied"]


def objective(X, D, A, alpha, loss="squared", l1_ratio=1.0, positive=False):
    X, D, A = (np.asarray(matrix, np.float64) for matrix in (X, D, A))
    errors = np.linalg.norm(X - A @ D, axis=1)
    penalty = l1_ratio * abs(A).sum(axis=1) + 0.5 * (1 - l1_ratio) * (A**2).sum(axis=1)
    return (errors if loss == "l21" else 0.5 * errors**2) + alpha * penalty


def violation(X, D, A, alpha, l1_ratio=1.0, positive=False):
    """Each row's worst breach of the squared loss's optimality conditions, per unit of atom norm."""
    X, D, A = (np.asarray(matrix, np.float64) for matrix in (X, D, A))
    pull, level = (X - A @ D) @ D.T - alpha * (1 - l1_ratio) * A, alpha * l1_ratio
    breach = np.where(A != 0, abs(pull - level * np.sign(A)), (pull if positive else abs(pull)) - level)
    return (breach / np.linalg.norm(D, axis=1).clip(1e-300)).max(axis=1).clip(0)


def convex_minimum(X, D, alpha, loss="squared", l1_ratio=1.0, positive=False):
    import cvxpy as cp

    A = cp.Variable((len(X), len(D)), nonneg=positive)
    fit = cp.sum(cp.norm(X - A @ D, axis=1)) if loss == "l21" else 0.5 * cp.sum_squares(X - A @ D)
    penalty = l1_ratio * cp.sum(cp.abs(A)) + 0.5 * (1 - l1_ratio) * cp.sum_squares(A)
    return cp.Problem(cp.Minimize(fit + alpha * penalty)).solve(cp.CLARABEL)


def planted(seed, junk=0.1):
    """6,000 unit rows that mix 3 of 48 atoms in 32 dimensions; a share become noise of norm 10."""
    rng = np.random.default_rng(seed)
    atoms, codes = unit(rng.normal(size=(48, 32))), np.zeros((6000, 48))
    np.put_along_axis(codes, rng.random(codes.shape).argsort(axis=1)[:, :3], rng.normal(size=(6000, 3)), 1)
    X = unit(codes @ atoms)
    X[: int(6000 * junk)] = 10 * unit(rng.normal(size=(int(6000 * junk), 32)))
    return X, atoms


def recovered(atoms, learned):
    return np.mean(abs(atoms @ unit(learned).T).max(axis=1) >= 0.99)


def least_l1_norm(x, D, max_error, positive=False):
    import cvxpy as cp

    a = cp.Variable(len(D), nonneg=positive)
    return cp.Problem(cp.Minimize(cp.norm1(a)), [cp.norm(x - a @ D) <= max_error**0.5]).solve(cp.CLARABEL)


def greedy_code(x, D, algorithm, n_nonzero_coefs=np.inf, max_error=0.0, positive=False):
    """Pursuit by the book, with a least-squares fit from scratch for every question."""

    def fit(support, target):
        return np.linalg.lstsq(D[support].T, target.T)[0].T

    support, values = [], np.empty(0)
    while len(support) < n_nonzero_coefs and ((residual := x - values @ D[support]) ** 2).sum() > max_error:
        correlations = D @ residual if positive else abs(D @ residual)
        useful = correlations > 1e-10 * np.linalg.norm(D, axis=1) * np.linalg.norm(x)
        if not useful.any():
            break
        new_parts = D - fit(support, D) @ D[support] if algorithm == "ols" else D
        support.append(np.argmax(useful * correlations / np.linalg.norm(new_parts, axis=1).clip(1e-100)))
        values = np.append(values, 0)
        while (goal := fit(support, x)).min() < 0 and positive:  # Lawson and Hanson's inner loop
            shares = np.divide(values, values - goal, out=np.full(len(goal), np.inf), where=goal < 0)
            values = np.delete(values + shares.min() * (goal - values), shares.argmin())
            del support[shares.argmin()]
        values = goal
    code = np.zeros(len(D))
    code[support] = values
    return code


def squared_errors(X, D, A, seen=True):
    return (np.where(seen, X - np.asarray(A, np.float64) @ D, 0) ** 2).sum(axis=1)
