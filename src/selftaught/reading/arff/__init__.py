"""Weka's ARFF, dense or sparse, with labels named by Mulan's XML file or by MEKA's `-C`."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from selftaught.data import limits
from selftaught.data.labels import are_marks, with_label_columns, with_labels
from selftaught.data.messages import listing, notice, parsing
from selftaught.data.samples import Labelled
from selftaught.data.schema import Column, Request, find_columns, match_columns
from selftaught.data.suffixes import open_text
from selftaught.errors import InputError
from selftaught.reading.arff.rows import read_rows
from selftaught.reading.arff.series import read_series
from selftaught.reading.arff.syntax import Relation, parse
from selftaught.reading.tables.files import ReadEach

_MEKA = re.compile(r":(?:.*\s)?-C\s+(-?\d{1,6})(?![\d.])")  # its options follow a colon


def read_arff(path: Path, request: Request, read_each: ReadEach) -> Labelled:
    with parsing("an ARFF file"), open_text(path, request.encoding) as file:
        relation = parse(limits.lines(file, limits.LINE_CHARACTERS))
    names = [attribute.name for attribute in relation.attributes]
    labels, multilabel = _label_columns(path, relation, request)
    label_names = [names[column] for column in labels]
    request.check_not_a_feature(label_names)
    others = sorted(set(range(len(names))) - set(labels))
    if not others:
        raise InputError("has labels, but nothing to learn them from")
    roles = {place: role for place, role in request.declared(names).items() if place not in labels}
    if request.traits.is_signal or any(relation.attributes[at].type == "relational" for at in others):
        if set(roles.values()) - {"number", "id", "ignore"}:
            raise InputError("holds series, so --column can only leave attributes out, as id or ignore")
        roles |= {at: "ignore" for at in others if request.like and names[at] in request.like.named("ignore")}
        samples = read_series(
            path, relation, [at for at in others if roles.get(at) in (None, "number")], request
        )
        layout = [Column(names[place], "ignore") for place, role in sorted(roles.items()) if role != "number"]
    else:
        declared = tuple((names[place], role) for place, role in roles.items())
        samples = read_rows(path, relation, others, replace(request, columns=declared), read_each)
        layout = list(samples.schema.layout)
    for column in sorted(labels):
        layout.insert(column, Column(names[column], "label"))
    schema = request.like or replace(samples.schema, layout=tuple(layout))
    samples = samples.with_schema(replace(schema, label=request.label) if request.label else schema)
    if not request.labelled or not labels:
        return samples, None
    cells = relation.strings(labels)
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
    is_class = named or (relation.attributes[last].type == "nominal" and last not in request.declared(names))
    return [last] if is_class and not is_feature else [], False


def _holds_marks(relation: Relation, column: int) -> bool:
    return are_marks(set(relation.strings([column]).ravel()))


def _mulan_labels(path: Path, attributes: set[str]) -> set[str]:
    """The labels listed in an XML file beside the ARFF. One that is named like it must fit."""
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
