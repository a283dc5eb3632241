"""The other columns of a table of texts, as table rows of their own."""

from dataclasses import dataclass, replace

import numpy as np

from selftaught.data.samples import Samples
from selftaught.data.schema import Column
from selftaught.data.sources import Fetched, Source
from selftaught.data.values import Table


def rows_beside(texts: Samples) -> Samples:
    assert texts.schema.beside is not None
    return Samples(texts.schema.beside, _Beside(texts), range(len(texts)))


def texts_alone(samples: Samples) -> Samples:
    """The samples without any columns that stand beside their texts."""
    schema = samples.schema
    if schema.beside is None:
        return samples
    names = set(schema.beside.columns + schema.beside.categories)
    layout = tuple(
        Column(column.name, "ignore") if column.name in names else column for column in schema.layout
    )
    return samples.with_schema(replace(schema, beside=None, layout=layout))


@dataclass
class _Beside(Source):
    texts: Samples

    def fetch(self, rows: np.ndarray) -> Fetched:
        records, problems = self.texts[rows].fetch()
        schema = self.texts.schema.beside
        assert schema is not None
        return Table.beside(records, schema.width, len(schema.categories)), problems
