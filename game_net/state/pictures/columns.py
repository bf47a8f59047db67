"""The columns that a picture is made of. A picture itself is a column of one row."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain, count, repeat
from operator import is_
from typing import Any

from game_net.state.pictures.alignment import Ids, pick, rows_where
from game_net.state.pictures.forms import Form, Layout

ROOT: Ids = [0]


Recipe = tuple[list[Any], list[int], bytes, list[int]]
"""The values before, the rows that moved, how far (packed), and the rows that were set."""


class _Column:
    __slots__ = ("ids", "painter")
    ids: Ids
    painter: Callable[[float], list[Any]] | None
    """Remembered by `painter.py`."""


class Leaves(_Column):
    """Values with no parts: numbers, text, enums and so on."""

    __slots__ = ("form", "made_by", "pace", "values")

    def __init__(self, form: Form, ids: Ids, values: list[Any], pace: float = 0.0) -> None:
        self.form, self.ids, self.values, self.painter = form, ids, values, None
        self.pace = pace
        """How far the quickest of these numbers steadily moves between two scans, or 0."""
        self.made_by: Recipe | None = None
        """How the scanner got these from the column before, if that is worth remembering."""


class Records(_Column):
    """Objects of one class, vectors or short tuples. Each field has the same rows as they do."""

    __slots__ = ("fields", "form", "originals")

    def __init__(self, form: Form, ids: Ids, fields: dict[str, "Column"]) -> None:
        self.form, self.ids, self.fields, self.painter = form, ids, fields, None
        self.originals: list[Any] | None = None
        """Vectors to copy from, remembered by `painter.py`."""


class Collections(_Column):
    """Lists, dicts or sets. All their items stand end to end, and so do a dict's keys."""

    __slots__ = ("form", "items", "keys", "lengths")

    def __init__(
        self, form: Form, ids: Ids, lengths: list[int], items: "Column", keys: "Column | None"
    ) -> None:
        self.form, self.ids, self.lengths, self.painter = form, ids, lengths, None
        self.items, self.keys = items, keys

    def item_rows(self, rows: Sequence[int]) -> list[int]:
        starts = [0, *accumulate(self.lengths)]
        return list(chain.from_iterable([range(starts[row], starts[row + 1]) for row in rows]))


class Mixed(_Column):
    """Values of several forms, or no values at all. Each form's rows are a group of their own."""

    __slots__ = ("_places", "forms", "groups")

    def __init__(self, ids: Ids, forms: list[Form], groups: dict[Form, "Group"]) -> None:
        self.ids, self.forms, self.groups, self.painter = ids, forms, groups, None
        self._places: list[int] | None = None

    def places(self) -> list[int]:
        """For each row, its row in its group."""
        if self._places is None:
            counters = {form: count() for form in self.groups}
            self._places = list(map(next, map(counters.__getitem__, self.forms)))
        return self._places


Group = Leaves | Records | Collections
Column = Group | Mixed


def empty_group(form: Form) -> Group:
    if form.layout is Layout.LEAF:
        return Leaves(form, [], [])
    if form.layout is Layout.RECORD:
        return Records(form, [], {})
    return Collections(form, [], [], Mixed([], [], {}), None)


def groups_of(column: Column | None) -> dict[Form, Group]:
    if column is None:
        return {}
    return column.groups if isinstance(column, Mixed) else {column.form: column}


def forms_of(column: Column) -> list[Form]:
    """Each row's."""
    return column.forms if isinstance(column, Mixed) else [column.form] * len(column.ids)


def rows_by_form(forms: list[Form]) -> dict[Form, list[int]]:
    return {form: rows_where(map(is_, forms, repeat(form))) for form in dict.fromkeys(forms)}


def column_of(ids: Ids, forms: list[Form], groups: dict[Form, Group]) -> Column:
    return next(iter(groups.values())) if len(groups) == 1 else Mixed(ids, forms, groups)


def ids_at(ids: Ids, rows: Sequence[int], before: Ids) -> Ids:
    """These rows' ids: as the very list `before` if they are equal, which saves aligning them."""
    picked = ids if len(rows) == len(ids) else list(pick(ids, rows))
    return before if picked is not ids and picked == before else picked
