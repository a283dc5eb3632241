"""Samples through a front end, block by block."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from selftaught.data import Samples
from selftaught.errors import InputError
from selftaught.execution import row_blocks, spread_blocks, tracked
from selftaught.features.front_end import FrontEnd, Matrix


class Encoded(NamedTuple):
    """One block. `result` has a row for each readable sample, and is None when there is none."""

    rows: slice
    result: Any
    problems: dict[int, str]  # by position in the block


def encode_blocks(
    front_end: FrontEnd,
    samples: Samples,
    finish: Callable[[list[Matrix]], Any] = list,
    *,
    augmentation: int = 0,
    least_rows: int = 1,
    n_jobs: int | None = None,
    description: str = "Encoding",
) -> Iterator[Encoded]:
    """`finish(channels)` for each block, in order. Decoding goes by smaller steps if it must."""
    blocks = row_blocks(len(samples), max(front_end.batch_size, least_rows))
    work = partial(_encode, front_end, finish, augmentation)
    results = spread_blocks(work, (samples[rows] for rows in blocks), n_jobs)
    for rows, (result, problems) in zip(blocks, tracked(results, description, len(blocks)), strict=True):
        yield Encoded(rows, result, problems)


def readable_blocks(front_end: FrontEnd, samples: Samples, *args: Any, **kwargs: Any) -> Iterator[Encoded]:
    """As `encode_blocks`, but an unreadable sample is an error."""
    for block in encode_blocks(front_end, samples, *args, **kwargs):
        names = samples[block.rows].names if block.problems else []
        refuse_unreadable({str(names[i]): why for i, why in block.problems.items()})
        yield block


def encode_all(front_end: FrontEnd, samples: Samples, **how: Any) -> list[Matrix]:
    """Every channel of all the samples, in memory."""
    blocks = [block.result for block in readable_blocks(front_end, samples, **how)]
    return stacked_channels(blocks)


def refuse_unreadable(reasons: dict[str, str]) -> None:
    if reasons:
        listed = "".join(f"\n  {name}: {why}" for name, why in reasons.items())
        raise InputError(f"cannot read {len(reasons)} of the samples:{listed}")


def stacked(parts: list[Matrix]) -> Matrix:
    """Dense or sparse rows, one part below another."""
    if len(parts) == 1:
        return parts[0]
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def stacked_channels(parts: list[list[Matrix]]) -> list[Matrix]:
    """Each channel of the parts, stacked. The parts are emptied on the way, to spare memory."""
    return [stacked([part.pop(0) for part in parts]) for _ in range(len(parts[0]))]


def _encode(
    front_end: FrontEnd, finish: Callable[[list[Matrix]], Any], augmentation: int, samples: Samples
) -> tuple[Any, dict[int, str]]:
    parts, problems = [], dict[int, str]()
    for rows in row_blocks(len(samples), front_end.batch_size):
        values, found = samples[rows].decode(**front_end.decode_hints)
        problems |= {rows.start + i: why for i, why in found.items()}
        if len(found) < rows.stop - rows.start:
            parts.append(list(front_end.encode(values, augmentation)))
    return finish(stacked_channels(parts)) if parts else None, problems
