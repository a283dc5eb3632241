"""From what the user hands to `fit`, to a task."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from selftaught.classifier.task import DrawnPool, Labelled, Task
from selftaught.classifier.transformer import SelfTaughtFeatures
from selftaught.data import Samples, in_pieces
from selftaught.data.unlabelled import set_aside, whole_pool
from selftaught.features.decoded import KeptSamples
from selftaught.features.front_end import Options
from selftaught.features.kinds import learn_front_end
from selftaught.reading import as_samples, read


def read_task(
    X: Any,
    y: Any,
    pool: Any,
    groups: Any,
    kind: str | None,
    taught: SelfTaughtFeatures | None,
    n_jobs: int | None,
) -> tuple[Labelled, Samples | None]:
    """The labelled samples, and the pool, which the samples of `X` that have no label join."""
    like = taught and taught.schema_
    if y is None and isinstance(X, str | os.PathLike):
        samples, y = read(X, kind=kind, like=like)
    else:
        samples = as_samples(X, kind=kind, like=like, grouped=True)
    samples, y, groups = set_aside(samples, y, groups)
    pool = whole_pool(samples, None if pool is None else as_samples(pool, like=samples.schema))
    labelled = Labelled.of(KeptSamples.of(samples), y, groups, n_jobs)
    if (
        pool is not None and pool.traits.is_recording and not pool.traits.is_sound
    ):  # measuring one takes decoding it
        pool = KeptSamples.of(pool)
    return labelled, pool and in_pieces(pool, labelled.samples)


def encode_task(
    labelled: Labelled,
    pool: Samples | None,
    taught: SelfTaughtFeatures | None,
    options: Options,
    encoder: str | None,
    augment: bool,
) -> Task:
    """Learn the front end, or take the one that was `taught`, and encode each sample once."""
    seed, n_jobs, share = options.seed, options.n_jobs, 0.0
    if labelled.samples.schema.beside:
        from selftaught.kinds.text import beside as mixed

        schema, share = mixed.weigh_columns(
            labelled.samples, labelled.targets, labelled.groups, pool, options
        )
        labelled, pool = labelled.with_schema(schema, n_jobs), pool and pool.with_schema(schema)
    drawn, teachers = None if pool is None else DrawnPool.whole(pool), None
    if pool is not None and pool.traits.taught_by_pool:
        drawn = DrawnPool.checked(
            KeptSamples.of(pool), pool.traits.most_teachers, labelled.fingerprints, seed, n_jobs
        )
        teachers = drawn.samples
    if taught:
        front_end = taught.front_end_.for_labelled(labelled.samples)
    else:
        front_end = learn_front_end(labelled.samples, teachers, options, encoder)
    if share:
        front_end = mixed.with_columns(front_end, labelled.samples, options, share)
    task = Task.encode(front_end, labelled, drawn, augment, seed, n_jobs)
    if not taught:
        return task
    relearn = partial(taught._learn_alike, labelled.samples, seed, n_jobs)
    return replace(task, n_pool=task.n_pool or taught.n_pool_, relearn=relearn)
