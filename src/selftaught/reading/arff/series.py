"""Signals in ARFF: a row of numbers each, or the matrices of relational attributes."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from selftaught.data.messages import listing
from selftaught.data.samples import Samples
from selftaught.data.schema import Request, match_columns
from selftaught.data.sources import Held
from selftaught.data.values import padded
from selftaught.errors import InputError
from selftaught.reading.arff.syntax import Attribute, Relation
from selftaught.reading.items import item_samples
from selftaught.reading.row_ids import is_named_row_id

_MOMENT = re.compile(r"(att|t|time)_?\d+", re.IGNORECASE)


def read_series(path: Path, relation: Relation, columns: list[int], request: Request) -> Samples:
    """The rows as signals. `columns` are the attributes that may be used."""
    request.check_kind("signal")
    attributes, like = relation.attributes, request.like
    matrix = relation.numbers(list(range(len(attributes))))
    used = [column for column in columns if attributes[column].type == "relational"]
    names: tuple[str, ...] = ()
    if used:
        axes = (like and like.axes) or _axes([attributes[column] for column in used])
        parts = [_signals(attributes[column], matrix[:, column], axes) for column in used]
        signals = [padded([channel for part in row for channel in part]) for row in zip(*parts, strict=True)]
        if axes == "tc" and len(used) == 1:
            names = tuple(inner.name for inner in attributes[used[0]].inner)
        if names and like and like.columns:
            signals = [signal[match_columns(like.columns, names)] for signal in signals]
        each = "channel" if axes == "tc" else "moment"
        guesses = [
            f"series: {listing([attributes[column].name for column in used])}, an attribute per {each}"
        ]
    else:
        numeric = [column for column in columns if attributes[column].type == "numeric"]
        used = [c for c in numeric if not is_named_row_id(attributes[c].name, 0, len(matrix))]
        if not used:
            raise InputError("has no numeric attributes to read as a series")
        axes, signals = "", list(matrix[:, None, used])
        guesses = [f"series: {len(used):,} numeric attributes"]
    if unused := [attributes[column].name for column in sorted(set(columns) - set(used))]:
        guesses.append(f"not used: {listing(unused)}")
    samples = item_samples(Held(signals, path=path.absolute()), len(signals), "signal", request)
    schema = like or replace(samples.schema, columns=names, axes=axes)
    return replace(samples, schema=schema, guesses=tuple(guesses))


def _axes(attributes: list[Attribute]) -> str:
    """The order of the axes: "tc" for Weka's attribute per channel, "ct" for the UEA archive's reverse."""
    lines = {len(bag) for attribute in attributes for bag in attribute.bags}
    names = [inner.name for inner in attributes[0].inner]
    if len(lines) != 1 or len(names) == 1:
        return "tc"
    is_numbered = len({re.sub(r"\d+", "", name) for name in names}) == 1
    return "ct" if all(map(_MOMENT.fullmatch, names)) or (is_numbered and len(names) > max(lines)) else "tc"


def _signals(attribute: Attribute, codes: np.ndarray, axes: str) -> list[np.ndarray]:
    """A (channels, time) array for each row; NaN where the whole value is missing."""
    bags = [bag.toarray() if sparse.issparse(bag) else bag for bag in attribute.bags]
    bags = [bag.T if axes == "tc" else bag for bag in bags]
    missing = np.full((len(bags[0]) if bags else 1, 1), np.nan)
    return [missing if code != code else bags[int(code)] for code in codes.tolist()]
