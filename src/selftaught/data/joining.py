"""Several sources as one."""

from collections.abc import Sequence

import numpy as np

from selftaught.data.labels import common_spellings, label_sets, with_label_sets
from selftaught.data.samples import Labelled, Samples
from selftaught.data.sources import Joined


def join(parts: Sequence[Labelled], prefixes: Sequence[str]) -> Labelled:
    """The parts share one schema. The whole has labels only if each part does."""
    if len(parts) == 1:
        return parts[0]
    sets = [samples for samples, _ in parts]
    rows = range(sum(map(len, sets)))
    whole = Samples(sets[0].schema, Joined(sets, prefixes), rows, _groups(sets), encoding=sets[0].encoding)
    if any(y is None for _, y in parts):
        return whole, None
    filled = [(samples.label_names, y) for samples, y in parts if y is not None and len(y)]
    single, types = all(y.ndim == 1 for _, y in filled), {y.dtype.kind for _, y in filled}
    if single and len(types) == 1 and "U" not in types:
        return whole, np.concatenate([y for _, y in filled])
    by_part = [label_sets(y, names) for names, y in filled]
    spelling = common_spellings([{label for own in part for label in own} for part in by_part])
    labels = [[spelling[label] for label in own] for part in by_part for own in part]
    if single:
        return whole, np.array([own[0] for own in labels])
    declared = [spelling.get(name, name) for names, _ in filled for name in names or ()]
    return with_label_sets(whole, labels, also=declared)


def _groups(sets: Sequence[Samples]) -> np.ndarray | None:
    """A sample from a source without groups is a group by itself."""
    if all(samples.groups is None for samples in sets):
        return None
    alone = ([f"source {i}, sample {j}" for j in range(len(samples))] for i, samples in enumerate(sets))
    groups = [
        own if samples.groups is None else samples.groups for samples, own in zip(sets, alone, strict=True)
    ]
    return np.concatenate([np.asarray(own, dtype=str) for own in groups])
