"""Which columns give labels and groups, and which hold the samples: files, texts or series.

`columns.py` settles the rest. The caller's word comes first, then the model's, then a column's name, and
its looks last.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from selftaught.data.checksums import CHECKSUM_COLUMN
from selftaught.data.row_ids import are_whole
from selftaught.data.schema import SHORTEST_SERIES, Request, find_columns, match_columns, plain_name
from selftaught.data.sheets import cells, vectors
from selftaught.data.sheets.sheet import Sheet
from selftaught.data.suffixes import suffix
from selftaught.data.tables import looks
from selftaught.data.tables.stretches import span_columns
from selftaught.errors import InputError

_OF_SUGGESTIONS = ["suggested_label", "suggested_confidence", "sample", "pool_row", CHECKSUM_COLUMN]
_OF_ANNOTATORS = ["annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"]


@dataclass
class Roles:
    sheet: Sheet
    found: dict[int, str] = field(default_factory=dict)
    labels: list[int] = field(default_factory=list)
    series: list[int] = field(default_factory=list)  # columns with a series in each cell
    forms: dict[int, str] = field(default_factory=dict)  # as in `Column`
    suggested: bool = False  # the table came from `suggest`

    def of(self, role: str) -> list[int]:
        return [column for column, own in self.found.items() if own == role]

    @property
    def open(self) -> list[int]:
        return [column for column in range(len(self.sheet.names)) if column not in self.found]

    def give(self, role: str, names: list[str]) -> None:
        """To the columns of these names that have no role yet."""
        for column in find_columns(names, self.sheet.names):
            if column is not None:
                self.found.setdefault(column, role)


def find_roles(sheet: Sheet, request: Request, path: Path | None) -> Roles:
    """Its `sheet` has the columns of vectors spread out."""
    sheet = _named(sheet, request, path)
    roles = _by_name(sheet, request)
    sizes = _vector_sizes(roles, request) if request.kind in (None, "table", "text") else {}
    if any(sizes.values()):
        spread = vectors.spread_out(sheet, sizes)
        declared = [own for own in request.columns if find_columns(own[:1], spread.names) != [None]]
        roles = _by_name(spread, replace(request, columns=tuple(declared)))
    if request.kind != "table" or roles.suggested:
        _find_content(roles, request, path)
    if roles.of("file"):
        roles.give("ignore", request.like.named("ignore") if request.like else [])
        roles.found = span_columns(roles.sheet, roles.open, roles.found) | roles.found
    return roles


def _named(sheet: Sheet, request: Request, path: Path | None) -> Sheet:
    """A table without names takes the model's, if it has as many columns."""
    if sheet.named:
        return sheet
    layout = request.like.layout if request.like and request.like.kind != "signal" else ()
    for columns in layout, [column for column in layout if column.role != "label"]:
        if len(columns) == len(sheet.names):
            sheet.names, sheet.named = [column.name for column in columns], True
            return sheet
    is_archive = request.kind == "signal" or (
        not request.kind and path and suffix(path.name) in (".tsv", ".txt")
    )
    if is_archive and not request.label and not request.columns and _starts_with_labels(sheet, request):
        sheet.names = ["label", *sheet.names[1:]]
    return sheet


def _starts_with_labels(sheet: Sheet, request: Request) -> bool:
    """As in the UCR archive, where a class number comes before each series."""
    like = request.like
    if len(sheet.names) <= SHORTEST_SERIES or (like and like.width > 1):
        return False
    if like and like.layout and len(sheet.names) in (len(like.layout), len(like.named("number"))):
        return len(sheet.names) > len(like.named("number")) and like.layout[0].role == "label"
    first, *rest = (cells.numbers(column, None)[0] for column in sheet.head[: SHORTEST_SERIES + 1])
    distinct, points = len(np.unique(first)), np.concatenate(rest)
    are_classes = are_whole(first) and (1 < distinct < len(first) or len(first) <= 2)
    return are_classes and not are_whole(points[~np.isnan(points)])


def _by_name(sheet: Sheet, request: Request) -> Roles:
    roles, like = Roles(sheet, request.declared(sheet.names)), request.like
    roles.suggested = find_columns(["suggested_label"], sheet.names) != [None]
    roles.labels = _labels(roles, request)
    roles.found |= dict.fromkeys(roles.labels, "label")
    roles.give("ignore", _OF_SUGGESTIONS if roles.suggested else ["pool_row", CHECKSUM_COLUMN])
    if request.text and not roles.suggested:
        roles.found[match_columns([request.text], sheet.names, owner="--text names")[0]] = "text"
    if not roles.of("group"):
        roles.give("group", like.named("group") if like else [])
    own = like and (like.beside or like)
    if not roles.of("group") and not (own and "group" in map(plain_name, own.columns + own.categories)):
        roles.give("group", ["group"])
    if like is None and find_columns(_OF_ANNOTATORS[:1], sheet.names) != [None]:
        roles.give("ignore", _OF_ANNOTATORS)  # they tell of the labelling, not of the sample
    return roles


def _labels(roles: Roles, request: Request) -> list[int]:
    names = roles.sheet.names
    if request.label and not roles.suggested:
        single = find_columns([request.label], names)[0] is not None
        wanted = [request.label] if single else [name.strip() for name in request.label.split(",")]
        if not request.label_may_be_absent or None not in find_columns(wanted, names):
            return match_columns(wanted, names, owner="--label names")
    places = find_columns(["label", "labels"], names)
    found = [
        place for place in places if place is not None and roles.found.get(place, "category") == "category"
    ]
    if len(found) > 1 and request.labelled:
        raise InputError("has both 'label' and 'labels'; choose one with --label")
    return found


def _vector_sizes(roles: Roles, request: Request) -> dict[int, int]:
    sheet, like = roles.sheet, request.like and (request.like.beside or request.like)
    columns = roles.open + roles.of("number")
    if like and (like.columns or like.categories):
        known = Counter(plain_name(name.rpartition("[")[0]) for name in like.columns if name.endswith("]"))
        plain = set(map(plain_name, like.columns + like.categories)) if known else set()
        names = {column: plain_name(sheet.names[column]) for column in columns if known}
        return {column: known[name] for column, name in names.items() if name and name not in plain}
    lists = [column for column in columns if vectors.holds_vectors(sheet.head[column])]
    return {column: vectors.common_length(sheet.head[column], sheet.names[column]) for column in lists}


def _find_content(roles: Roles, request: Request, path: Path | None) -> None:
    sheet, like, kind = roles.sheet, request.like, request.kind
    if like and not roles.of("file") and not roles.of("text"):
        roles.give("file", like.named("file"))
        roles.give("text", list(like.columns) if like.kind == "text" else [])
    if roles.of("file") or (roles.of("text") and (like or request.text or request.columns)):
        return
    file, text = (
        place if place in roles.open else None for place in find_columns(["file", "text"], sheet.names)
    )
    lists = [
        column for column in roles.open + roles.of("number") if vectors.holds_vectors(sheet.head[column])
    ]
    wants_text = kind in (None, "text") and text is not None
    if file is not None and (not wants_text or looks.names_files(sheet, file, ("image", "audio"))):
        roles.found[file] = "file"
    elif kind == "table":
        return
    elif not wants_text and (file := looks.file_column(sheet, roles.open, kind, path)) is not None:
        roles.found[file] = "file"
    elif text is not None and (wants_text or kind != "signal"):
        roles.found |= dict.fromkeys(
            sorted([text, *([] if like else looks.prose_columns(sheet, roles.open, False))]), "text"
        )
    elif lists and (
        kind in ("signal", "image") or (not kind and looks.stand_alone(sheet, roles.open, lists))
    ):
        roles.series = lists
        roles.found |= dict.fromkeys(lists, "number")
    elif kind == "text" and len(roles.open) == 1:
        roles.found[roles.open[0]] = "text"
    elif kind in (None, "text"):
        prose = looks.prose_columns(sheet, roles.open, kind == "text")
        roles.found |= dict.fromkeys(prose if not like or len(prose) == 1 else (), "text")
