"""ARFF's rows as samples. Dense ones are a table like any other; sparse ones stay a sparse matrix."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from selftaught.data.categories import FEW_LEVELS
from selftaught.data.messages import listing
from selftaught.data.samples import Samples
from selftaught.data.schema import Column, Mismatch, Request, Schema, check_width, match_columns, plain_name
from selftaught.data.sources import Held
from selftaught.data.values import Table
from selftaught.errors import InputError
from selftaught.reading.arff.syntax import Attribute, Relation
from selftaught.reading.sheets.arrow import text_array
from selftaught.reading.sheets.sheet import Sheet
from selftaught.reading.tables import read_sheet
from selftaught.reading.tables.files import ReadEach


def read_rows(
    path: Path, relation: Relation, columns: list[int], request: Request, read_each: ReadEach
) -> Samples:
    """The rows as samples. `columns` are the attributes that are not labels."""
    attributes = [relation.attributes[column] for column in columns]
    names = [attribute.name for attribute in attributes]
    is_text = len(columns) == 1 and attributes[0].type == "string"
    if sparse.issparse(relation.matrix) and not is_text and not request.traits.is_text:
        return _sparse_rows(path, relation, columns, request)
    if not request.kind and not request.columns and is_text:
        request = replace(request, kind="text")
    for attribute in () if request.like or request.text else attributes:  # a declared type outweighs a name
        is_feature = attribute.type != "string" and len(attribute.codes) <= FEW_LEVELS
        if is_feature and plain_name(attribute.name) in ("text", "file"):
            role = "number" if _is_number(attribute) else "category"
            request = replace(request, columns=((attribute.name, role), *request.columns))
    sheet = Sheet.of(names, iter([[_array(relation, column) for column in columns]]))
    return read_sheet(sheet, path, replace(request, label=None, labelled=False), read_each)[0]


def _array(relation: Relation, column: int) -> pa.Array:
    attribute = relation.attributes[column]
    if _is_number(attribute):
        return pa.array(relation.numbers([column])[:, 0], from_pandas=True)
    texts = text_array(relation.strings([column])[:, 0].tolist())
    return texts.dictionary_encode() if attribute.type == "nominal" else texts


def _sparse_rows(path: Path, relation: Relation, columns: list[int], request: Request) -> Samples:
    request.check_kind("table")
    attributes, like = relation.attributes, request.like
    names = [attribute.name for attribute in attributes]
    roles = {column: "number" if _is_number(attributes[column]) else "category" for column in columns}
    roles |= request.declared(names)
    if odd := sorted(set(roles.values()) - {"number", "category", "id", "ignore"}):
        raise InputError(f"is sparse, so no attribute can have the role {listing(odd)}")
    numeric, categorical = ([c for c in columns if roles[c] == role] for role in ("number", "category"))
    if like and (like.columns or like.categories):
        places = match_columns(like.columns + like.categories, names)
        numeric, categorical = places[: like.width], places[like.width :]
    elif like:
        check_width(len(numeric), like)
        categorical = []
    if wrong := [names[column] for column in numeric if not _is_number(attributes[column])]:
        raise Mismatch(f"has categories in {listing(wrong)}, where numbers are needed")
    schema = like or Schema(
        "table",
        len(numeric),
        tuple(names[column] for column in numeric),
        tuple(names[column] for column in categorical),
        layout=tuple(Column(names[column], roles[column]) for column in columns),
    )
    table = Table(relation.matrix[:, np.array(numeric, dtype=int)], relation.strings(categorical))
    return Samples(schema, Held(table, path=path.absolute()), range(len(table)))


def _is_number(attribute: Attribute) -> bool:
    return attribute.type == "numeric" or list(attribute.codes) == ["0", "1"]
