"""The batch solver against independent oracles: the literal Algorithm 1, cvxpy, optimality conditions."""

import cvxpy as cp
import literal_algorithm as literal
import numpy as np
import pytest

from selftaught import DSTL, JSTL, RASTL, RDSTL, RSTL, STL
from selftaught.solvers.alternating import alternate
from selftaught.solvers.families import family_codes, family_offset
from selftaught.solvers.group_codes import GroupCoder
from selftaught.solvers.group_problem import Group, GroupProblem
from selftaught.solvers.rows import StackedRows

seeds = pytest.mark.parametrize("seed", range(4))


def unit_rows(rng, n, p):
    rows = rng.standard_normal((n, p))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def low_rank(rng, n, p, rank=3):
    return rng.standard_normal((n, rank)) @ unit_rows(rng, rank, p) / rank**0.5 + 0.2 * unit_rows(rng, n, p)


def solve(groups, D, lam, robust=True, **options):
    """The descent, and each group's codes in all atoms."""
    problem = GroupProblem([Group(StackedRows((X,)), lam) for X in groups], robust, n_jobs=1)
    descent = alternate(problem, problem.start(D, np.random.default_rng(0)), **options)
    codes = [np.zeros((len(X), len(D))) for X in groups]
    for X, A, (coder, _) in zip(groups, codes, descent.sums.groups, strict=True):
        A[:, coder.live] = coder.solve(X)[0]
    return descent, codes


@seeds
@pytest.mark.parametrize("method", [STL, JSTL, RSTL, RASTL, DSTL, RDSTL])
def test_the_objective_falls_and_never_rises(method, seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(12, 40), rng.integers(3, 30)
    model = method(
        rng.integers(4, 12), alpha=rng.uniform(0.03, 0.3), max_iter=15, random_state=seed, n_jobs=1
    )
    history = model.fit(
        low_rank(rng, n, p), rng.random((n, 3)) < 0.4, low_rank(rng, 50, p)
    ).objective_history_
    assert (np.diff(history) <= 0).all() and history[-1] < 0.99 * history[0]
    np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), 1, atol=0.05)
    assert np.linalg.norm(model.components_, axis=1).max() <= 1 + 1e-12


@seeds
@pytest.mark.parametrize("n_atoms", [5, 30])
def test_the_code_step_is_that_of_algorithm_1(seed, n_atoms):
    rng = np.random.default_rng(seed)
    X, D, usage = low_rank(rng, 20, 12), unit_rows(rng, n_atoms, 12), rng.uniform(0.01, 1, n_atoms)
    codes = GroupCoder(D, usage, 0.7, smoothing=1e-3).solve(X)[0]
    u = 0.5 / np.maximum(np.linalg.norm(X - codes @ D, axis=1), 1e-3)
    np.testing.assert_allclose(codes, literal.code_step(X, D, u, 0.5 / usage, 0.7), atol=1e-9)
    squared = GroupCoder(D, usage, 0.35, smoothing=None).solve(X)[0]
    np.testing.assert_allclose(squared, literal.code_step(X, D, np.ones(20), 0.5 / usage, 0.7), atol=1e-9)


@seeds
@pytest.mark.parametrize(("lam", "n_atoms"), [(0.6, 20), (1.2, 20), (1.2, 8), (2.0, 20)])
def test_it_ends_at_least_as_low_as_algorithm_1(seed, lam, n_atoms):
    rng = np.random.default_rng(seed)
    groups, D = [low_rank(rng, n, 10) for n in (30, 8, 12)], unit_rows(rng, n_atoms, 10)
    theirs = literal.objective(groups, *literal.fit(groups, D, lam, steps=60)[::-1], lam)
    descent, codes = solve(groups, D, lam, max_iter=200, tol=1e-7)
    ours = literal.objective(groups, codes, descent.point.atoms, lam)
    assert ours == pytest.approx(descent.history[-1] - descent.sums.slack)
    assert ours <= theirs * (1 + 1e-5)


@seeds
@pytest.mark.parametrize(
    ("n", "lam", "robust"), [(5, 0.5, 1), (5, 1.1, 1), (25, 0.8, 1), (25, 2, 1), (25, 0.5, 0)]
)
def test_group_codes_agree_with_cvxpy_and_have_its_zeros(seed, n, lam, robust):
    rng = np.random.default_rng(seed)
    X, D = low_rank(rng, n, 8), unit_rows(rng, 20, 8)
    A = cp.Variable((n, 20))
    loss = cp.sum(cp.norm(X - A @ D, axis=1)) if robust else cp.sum_squares(X - A @ D) / 2
    best = cp.Problem(cp.Minimize(loss + lam * cp.sum(cp.norm(A, axis=0)))).solve(cp.CLARABEL)
    descent, (codes,) = solve([X], D, lam, robust, max_iter=500, tol=1e-7, move_atoms=False)
    assert descent.history[-1] == pytest.approx(best, rel=1e-4)
    theirs = np.linalg.norm(A.value, axis=0)
    assert not codes[:, theirs < 1e-7].any() and codes[:, theirs > 1e-2].any(axis=0).all()


@seeds
@pytest.mark.parametrize("lam", [0.8, 1.3, 2.0])
def test_ra_stl_with_enough_atoms_solves_the_nuclear_norm_problem(seed, lam):
    rng = np.random.default_rng(seed)
    X, Z = 7 * low_rank(rng, 18, 8), cp.Variable((18, 8))
    best = cp.Problem(cp.Minimize(cp.sum(cp.norm(X - Z, axis=1)) + lam * cp.normNuc(Z))).solve(cp.CLARABEL)
    model = RASTL(alpha=lam, relative_alpha=False, max_iter=300, tol=1e-7).fit(X[:6], [0, 1] * 3, X[6:])
    assert model.objective_history_[-1] == pytest.approx(best, rel=1e-3)
    spectrum = np.linalg.svd(Z.value, compute_uv=False)
    assert np.sum(spectrum > 0.05) <= model.n_atoms_ <= np.sum(spectrum > 1e-5)


@seeds
def test_the_atom_step_reaches_cvxpys_optimum_for_its_codes(seed):
    rng = np.random.default_rng(seed)
    X, D = low_rank(rng, 30, 8), cp.Variable((2, 8))
    descent, (codes,) = solve([X], unit_rows(rng, 2, 8), 1.2, max_iter=300, tol=1e-9)
    best = cp.Problem(cp.Minimize(cp.sum(cp.norm(X - codes @ D, axis=1))), [cp.norm(D, axis=1) <= 1]).solve()
    assert np.linalg.norm(X - codes @ descent.point.atoms, axis=1).sum() == pytest.approx(best, rel=1e-3)


def test_copies_of_an_atom_are_merged():
    rng = np.random.default_rng(0)
    atom = unit_rows(rng, 1, 6)
    X = rng.standard_normal((40, 1)) * atom + 0.01 * unit_rows(rng, 40, 6)
    model = RDSTL(alpha=0.4).fit(X[:20], np.arange(20) % 2, pool=X[20:])
    assert model.class_atoms_.sum(axis=1).tolist() == [1, 1] and model.n_atoms_ <= 3
    assert np.abs(model.components_ @ atom.T).min() > 0.999
    twins = RDSTL().fit(low_rank(rng, 20, 6), np.repeat(np.arange(20)[:, None] % 2, 2, axis=1))
    np.testing.assert_array_equal(*twins.class_atoms_)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_codes_of_counts_agree_with_cvxpy(family):
    rng = np.random.default_rng(0)
    X, D = rng.poisson(rng.gamma(0.5, 6, (6, 15))).astype(float), unit_rows(rng, 20, 15)
    X = np.sign(X) if family == "bernoulli" else X
    offset, A = family_offset(X, family), cp.Variable((6, 20))
    eta = A @ D + np.tile(offset, (6, 1))
    psi = cp.logistic(eta) if family == "bernoulli" else cp.exp(eta)
    problem = cp.Problem(cp.Minimize(cp.sum(psi - cp.multiply(X, eta)) + 0.3 * cp.sum(cp.abs(A))))
    problem.solve(cp.CLARABEL)
    np.testing.assert_allclose(family_codes(X, D, offset, 0.3, family)[0], A.value, atol=2e-3)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_atoms_of_counts_find_planted_topics(family):
    rng = np.random.default_rng(0)
    topics = np.kron(np.eye(4), np.ones(6)) - 0.25
    y = np.arange(300) % 4
    X = rng.poisson(np.exp(3 * topics[y] - 1.5))
    model = STL(12, family=family, alpha=0.3).fit(X[:20], y[:20], pool=X[20:])
    assert (np.diff(model.objective_history_) <= 0).all()
    assert model.objective_history_[-1] < 0.97 * model.objective_history_[0]
    assert np.abs(model.components_ @ topics.T / np.linalg.norm(topics[0])).max(axis=0).min() > 0.75
    assert model.score(X[20:], y[20:]) > 0.85
