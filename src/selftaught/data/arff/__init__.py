"""Weka's ARFF, dense or sparse, with labels named by Mulan's XML file or by MEKA's `-C`."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import sparse

from selftaught.data import limits
from selftaught.data.arff.series import read_series
from selftaught.data.arff.syntax import Attribute, Relation, parse
from selftaught.data.labels import are_marks, with_label_columns, with_labels
from selftaught.data.messages import listing, notice, parsing
from selftaught.data.row_ids import is_row_id
from selftaught.data.samples import Labelled, Samples
from selftaught.data.schema import Mismatch, Request, Schema, check_width, find_columns, match_columns
from selftaught.data.sources import Held
from selftaught.data.spelling import label_text
from selftaught.data.suffixes import open_text
from selftaught.data.values import Table
from selftaught.errors import InputError

_MEKA = re.compile(r":(?:.*\s)?-C\s+(-?\d{1,6})(?![\d.])")  # its options follow a colon


def read_arff(path: Path, request: Request) -> Labelled:
    with parsing("an ARFF file"), open_text(path, request.encoding) as file:
        relation = parse(limits.lines(file, limits.LINE_CHARACTERS))
    labels, multilabel = _label_columns(path, relation, request)
    label_names = [relation.attributes[column].name for column in labels]
    request.check_not_a_feature(label_names)
    others = sorted(set(range(len(relation.attributes))) - set(labels))
    if not others:
        raise InputError("has labels, but nothing to learn them from")
    if request.kind == "signal" or any(relation.attributes[own].type == "relational" for own in others):
        samples = read_series(path, relation, others, request)
    else:
        schema, items = _texts(relation, others, request) or _features(path, relation, others, request)
        samples = Samples(request.like or schema, Held(items, path=path.absolute()), range(len(items)))
    if request.label:
        samples = replace(samples, schema=replace(samples.schema, label=request.label))
    if not request.labelled or not labels:
        return samples, None
    cells = _strings(relation, labels)
    if multilabel:
        return with_label_columns(samples, cells, label_names, path)
    return with_labels(samples, cells[:, 0].astype(str), path)


def _label_columns(path: Path, relation: Relation, request: Request) -> tuple[list[int], bool]:
    names = [attribute.name for attribute in relation.attributes]
    if request.label:
        wanted = [request.label] if request.label in names else request.label.split(",")
        if request.label_may_be_absent and None in find_columns(wanted, names):
            return [], False
        return match_columns(wanted, names, owner="--label names"), len(wanted) > 1
    if listed := _mulan_labels(path, set(names)):
        return [place for place, name in enumerate(names) if name in listed], True
    if (match := _MEKA.search(relation.name)) and (count := int(match[1])):
        places = range(len(names))[:count] if count > 0 else range(len(names))[count:]
        if all(_holds_marks(relation, place) for place in places):  # Weka's own schemes have a -C too
            return list(places), True
        notice(f"{path}: the attributes that '-C {count}' points to are not 0 or 1, so they are no labels")
    named = [place for place in find_columns(["label", "class"], names) if place is not None]
    last = named[0] if named else len(names) - 1
    is_feature = request.like and names[last] in request.like.columns + request.like.categories
    return [last] if (named or relation.attributes[last].type == "nominal") and not is_feature else [], False


def _holds_marks(relation: Relation, column: int) -> bool:
    return are_marks(set(_strings(relation, [column]).ravel()))


def _mulan_labels(path: Path, attributes: set[str]) -> set[str]:
    """From an XML file beside the ARFF; one that is named like it comes first, and must fit."""
    files = sorted(path.parent.glob("*.[xX][mM][lL]"), key=lambda file: (-_shared_stem(file, path), file))
    for file in files[:20]:
        try:
            elements = ElementTree.parse(file).iter()
        except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
            if _shared_stem(file, path):
                raise InputError(f"its list of labels, {file.name}, is damaged ({error})") from None
            continue
        names = {e.attrib["name"] for e in elements if e.tag.endswith("label") and "name" in e.attrib}
        if names and names <= attributes:
            return names
        if names & attributes and _shared_stem(file, path):
            raise InputError(
                f"lacks {listing(sorted(names - attributes))}, which {file.name} lists as labels"
            )
    return set()


def _shared_stem(file: Path, arff: Path) -> int:
    return len(file.stem) if arff.name.lower().startswith(file.stem.lower()) else 0


def _texts(relation: Relation, columns: list[int], request: Request) -> tuple[Schema, list[str]] | None:
    names = [attribute.name for attribute in relation.attributes]
    if request.text:
        columns = match_columns([request.text], names, owner="--text names")
    elif len(columns) > 1 or relation.attributes[columns[0]].type != "string":
        return None
    request.check_kind("text")
    return Schema("text", columns=(names[columns[0]],)), _strings(relation, columns)[:, 0].tolist()


def _features(path: Path, relation: Relation, columns: list[int], request: Request) -> tuple[Schema, Table]:
    request.check_kind("table")
    attributes, like = relation.attributes, request.like
    names = [attribute.name for attribute in attributes]
    if like and (like.columns or like.categories):
        places = match_columns(like.columns + like.categories, names)
        numeric, categorical = places[: like.width], places[like.width :]
    else:
        dense = not sparse.issparse(relation.matrix)
        ids = [
            c for c in columns if dense and len(columns) > 1 and _is_id(attributes[c], relation.matrix[:, c])
        ]
        if ids:
            notice(f"{path}: {listing([names[c] for c in ids])} only tells rows apart, so it is left out")
        numeric = [c for c in columns if c not in ids and _is_number(attributes[c])]
        categorical = [c for c in columns if c not in ids and not _is_number(attributes[c])]
        if like:
            check_width(len(numeric), like)
            categorical = []
    if wrong := [names[c] for c in numeric if not _is_number(attributes[c])]:
        raise Mismatch(f"has categories in {listing(wrong)}, where the model has numbers")
    schema = Schema(
        "table", len(numeric), tuple(names[c] for c in numeric), tuple(names[c] for c in categorical)
    )
    return schema, Table(relation.matrix[:, np.array(numeric, dtype=int)], _strings(relation, categorical))


def _is_number(attribute: Attribute) -> bool:
    return attribute.type == "numeric" or list(attribute.codes) == ["0", "1"]


def _is_id(attribute: Attribute, values: np.ndarray) -> bool:
    return is_row_id(attribute.name, values, numeric=attribute.type == "numeric")


def _strings(relation: Relation, columns: list[int]) -> np.ndarray:
    codes = relation.matrix[:, np.array(columns, dtype=int)]
    codes = codes.toarray() if sparse.issparse(codes) else codes
    cells = np.full(codes.shape, "", dtype=object)
    for column, own, out in zip(columns, codes.T, cells.T, strict=True):
        attribute, known = relation.attributes[column], ~np.isnan(own)
        if attribute.type == "numeric":
            out[known] = [label_text(value) for value in own[known].tolist()]
        else:
            out[known] = np.array(list(attribute.codes), dtype=object)[own[known].astype(int)]
    return cells
