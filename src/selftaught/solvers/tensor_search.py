"""The lasso's active-set search for GPUs: all rows of a block take a step together.

In a step a row admits its worst violator, heads for the minimum over its active atoms, and drops the
first atom whose value reaches zero on the way. The stopping rule is that of the CPU's search.
"""

from typing import Any, NamedTuple

import torch

from selftaught.solvers.kernels.goal import (
    HARMLESS_BESIDE_ALPHA,
    HARMLESS_BESIDE_ROW,
    NEAR_ROUNDING,
    ROUNDING,
    ROUNDING_GROWTH,
    Goal,
)
from selftaught.solvers.solution import Solution


class _Unsolved(NamedTuple):
    """The rows still unsolved."""

    number: Any
    x: Any
    codes: Any
    signs: Any
    arrived: Any  # the last step was a whole one
    rounding: Any


def search(x: Any, atoms: Any, goal: Goal) -> Solution:
    """Minimise each row's lasso objective, with the loss and penalty of `goal`, and certify the codes."""
    gram, n_rows = atoms @ atoms.T, len(x)
    norms = gram.diagonal().sqrt()
    reciprocals = torch.where(norms > 0, 1 / norms, 0)
    largest = norms.max().clip(min=torch.finfo(x.dtype).tiny)
    gram.diagonal().add_(goal.ridge)
    codes, all_true = x.new_zeros(n_rows, len(atoms)), x.new_ones(n_rows, dtype=torch.bool)
    solution = Solution(codes.clone(), x.new_zeros(n_rows), ~all_true)
    rounding = x.new_full((n_rows,), ROUNDING * torch.finfo(x.dtype).eps)
    rows = _Unsolved(torch.arange(n_rows, device=x.device), x, codes, codes.clone(), all_true, rounding)
    for steps_left in range(int(goal.max_iter), -1, -1):
        residual, norm = rows.x - rows.codes @ atoms, rows.x.norm(dim=1)
        correlations, error = residual @ atoms.T - goal.ridge * rows.codes, residual.square().sum(1)
        level = goal.alpha * (
            error.sqrt().maximum(goal.floor * norm) if goal.floor else torch.ones_like(norm)
        )
        excess = (correlations.maximum(goal.flip * correlations) - level[:, None]) * reciprocals
        top, entering = excess.masked_fill(rows.signs != 0, 0).max(1)
        worst = top.maximum(
            ((correlations - level[:, None] * rows.signs) * rows.signs * reciprocals).abs().amax(1)
        )
        noise = rows.rounding * (norm.square() + rows.codes.square() @ gram.diagonal()).sqrt()
        unit = level / largest
        accepted = noise.maximum(goal.tol * unit)
        precise = noise <= (max(goal.tol, HARMLESS_BESIDE_ALPHA) * unit).maximum(HARMLESS_BESIDE_ROW * norm)
        done = (worst <= accepted) | ~precise | (steps_left == 0)
        finished = rows.number[done]
        solution.codes[finished] = rows.codes[done]
        solution.violation[finished] = (worst * torch.where(level > 0, goal.alpha / level, 1))[done]
        solution.converged[finished] = (precise & (worst <= accepted))[done]
        if len(finished) == len(done):
            break
        entering_sign = correlations.gather(1, entering[:, None]).sign()
        admitted = (rows.arrived & (top > accepted))[:, None] * entering_sign
        rows.signs.scatter_add_(1, entering[:, None], admitted)
        rows.rounding.mul_(torch.where(worst < NEAR_ROUNDING * noise, ROUNDING_GROWTH, 1))
        live = (~done).nonzero()[:, 0]
        rows = _Unsolved(*(part[live] for part in rows))
        _step(rows, gram, goal, correlations[live], level[live], error[live])
    return solution


def _step(rows: _Unsolved, gram: Any, goal: Goal, correlations: Any, level: Any, error: Any) -> None:
    size = max(1, int(rows.signs.count_nonzero(1).max()))
    active = rows.signs.abs().topk(size, dim=1).indices
    signs, values = rows.signs.gather(1, active), rows.codes.gather(1, active)
    used, correlations = signs.abs(), correlations.gather(1, active) * signs.abs()
    matrices = gram[active[:, :, None], active[:, None, :]] * used[:, :, None] * used[:, None, :]
    # Among dependent atoms this damping leaves a long step that changes no fit and ends in a drop.
    matrices.diagonal(dim1=1, dim2=2).mul_(1 + (4 + size) * torch.finfo(gram.dtype).eps).add_(1 - used)
    factors, _ = torch.linalg.cholesky_ex(matrices)
    to_fit, path = torch.cholesky_solve(torch.stack([correlations, signs], 2), factors).unbind(2)
    if goal.floor:
        unexplained, room = error - (correlations * to_fit).sum(1), 1 - goal.alpha**2 * (signs * path).sum(1)
        target = (unexplained.clip(min=0) / room).sqrt().maximum(goal.floor * rows.x.norm(dim=1))
        level = torch.where(room > 0, goal.alpha * target, 100 * level)
    direction = torch.cholesky_solve((correlations - level[:, None] * signs)[:, :, None], factors)[:, :, 0]
    length, blocker = torch.where(direction * signs < 0, -values / direction, torch.inf).min(1, keepdim=True)
    blocked = length < 1
    stays = ~(blocked & (torch.arange(size, device=gram.device) == blocker))
    moved = ((values + length.clip(max=1) * direction) * signs).clip(min=0) * signs
    rows.codes.scatter_(1, active, moved * stays)
    rows.signs.scatter_(1, active, signs * stays)
    rows.arrived.copy_(~blocked[:, 0])
