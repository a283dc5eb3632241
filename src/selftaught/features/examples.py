"""The bounded random sample of labelled and pool data that a front end learns from."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from selftaught.data import Samples
from selftaught.execution import row_blocks, spread_blocks

Result = TypeVar("Result")


def random_rows(n_rows: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` row numbers, sorted so that large tables are read in one sweep."""
    return np.arange(n_rows) if n_rows <= most else np.sort(rng.choice(n_rows, most, replace=False))


def map_examples(
    work: Callable[[Any, np.random.Generator], Result],
    samples: Samples,
    most: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    **hints: Any,
) -> Iterator[Result]:
    """`work(value, its own generator)` for each readable one of at most `most` random samples."""
    chosen = samples[random_rows(len(samples), most, rng)]
    blocks = row_blocks(len(chosen), 8)

    def run(job: tuple[Samples, np.random.Generator]) -> list[Result]:
        some, generator = job
        return [
            work(value, generator) for i in range(len(some)) for value in some[i : i + 1].decode(**hints)[0]
        ]

    jobs = zip((chosen[rows] for rows in blocks), rng.spawn(len(blocks)), strict=True)
    for results in spread_blocks(run, jobs, n_jobs):
        yield from results
