"""The table of samples to label next. Once filled in, it reads back as labelled data."""

from collections.abc import Sequence
from typing import Any

from scipy import sparse

from selftaught.data.checksums import CHECKSUM_COLUMN, checksum
from selftaught.data.samples import Samples
from selftaught.data.schema import Schema, plain_name
from selftaught.data.spelling import joined, label_text
from selftaught.data.values import Table
from selftaught.errors import InputError


def suggestion_table(pool: Samples, suggestions: Sequence[Any], multilabel: bool) -> list[list[str]]:
    """A header, then for each (index, labels, confidence) an empty label beside the model's guess."""
    features = pool.schema.columns + pool.schema.categories if pool.kind == "table" else ()
    if {"label", "labels"} & set(map(plain_name, features)):
        raise InputError("the model has a column called 'label', so answers would have no place; rename it")
    rows = [
        {"labels" if multilabel else "label": "", "suggested_label": joined(labels)}
        | {"suggested_confidence": f"{confidence:.4f}", "sample": pool.names[index]}
        | ({} if pool.groups is None else {"group": str(pool.groups[index])})
        | _content(pool[index])
        for index, labels, confidence in suggestions
    ]
    if not rows:
        raise InputError("the pool has no readable sample that is not labelled already")
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [header, *([row.get(name, "") for name in header] for row in rows)]


def _content(sample: Samples) -> dict[str, str]:
    """The sample itself where it fits in cells, or else where it is, by absolute path."""
    schema, (file, row) = sample.schema, sample.locate(0)
    if sample.kind == "text":
        text = sample.decode()[0][0]
        return {"text": str(text)} | (
            _cells(text.row, schema.beside) if schema.beside and schema.takes_beside else {}
        )
    if sample.kind == "table" and (schema.columns or schema.categories):
        return _cells(sample.decode()[0], schema)
    place = {"file": str(file)} | ({} if row is None else {"pool_row": str(row)})
    return place | {CHECKSUM_COLUMN: checksum(sample)}


def _cells(row: Table, schema: Schema) -> dict[str, str]:
    from selftaught.data.sheets.times import as_text  # Arrow is slow to import

    numbers: Any = row.numbers
    values, dates = (
        (numbers.toarray() if sparse.issparse(numbers) else numbers)[0].tolist(),
        schema.named("time"),
    )
    cells = {
        name: "" if value != value else as_text(value) if name in dates else label_text(value)
        for name, value in zip(schema.columns, values, strict=True)
    }
    return cells | dict(zip(schema.categories, row.categories[0], strict=True))
