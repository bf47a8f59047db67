"""Part of a picture, for a player who may not see all of it."""

from collections.abc import Sequence

from game_net.state.pictures.alignment import Ids, pick
from game_net.state.pictures.columns import (
    Collections,
    Column,
    Group,
    Leaves,
    Mixed,
    Records,
    column_of,
    groups_of,
    rows_by_form,
)
from game_net.state.pictures.forms import Form


class Selection:
    """Some rows of a column. Given the last selection, it shares what has not changed since."""

    __slots__ = ("_inner", "_source", "column")

    def __init__(self) -> None:
        self.column: Column | None = None
        self._source: Column | None = None
        self._inner: dict[object, Selection] = {}

    def of_items(self, whole: Collections, item_rows: Sequence[int]) -> Collections:
        """A picture of one dict, with only these of its items."""
        return self._collections(whole, whole.ids, [len(item_rows)], item_rows)

    def _rows(self, source: Column, rows: Sequence[int], ids: Ids) -> Column:
        if self.column is None or source is not self._source or ids is not self.column.ids:
            self._source = source
            self.column = self._select(source, rows, ids)
        return self.column

    def _select(self, source: Column, rows: Sequence[int], ids: Ids) -> Column:
        if not rows:
            return Mixed(ids, [], {})
        if isinstance(source, Leaves):
            return Leaves(source.form, ids, list(pick(source.values, rows)), source.pace)
        if isinstance(source, Records):
            fields = {
                n: self._part(n)._rows(field, rows, ids) for n, field in source.fields.items()
            }
            return Records(source.form, ids, fields)
        if isinstance(source, Collections):
            lengths = list(pick(source.lengths, rows))
            return self._collections(source, ids, lengths, source.item_rows(rows))
        forms, places = list(pick(source.forms, rows)), source.places()
        groups: dict[Form, Group] = {}
        for form, chosen in rows_by_form(forms).items():
            part, group_rows = self._part(form), pick(places, pick(rows, chosen))
            group_ids = ids if len(chosen) == len(ids) else part._same(list(pick(ids, chosen)))
            groups |= groups_of(part._rows(source.groups[form], group_rows, group_ids))
        return column_of(ids, forms, groups)

    def _collections(
        self, source: Collections, ids: Ids, lengths: list[int], item_rows: Sequence[int]
    ) -> Collections:
        item_ids = self._part(0)._same(list(pick(source.items.ids, item_rows)))
        items = self._part(0)._rows(source.items, item_rows, item_ids)
        keys = source.keys and self._part(1)._rows(source.keys, item_rows, item_ids)
        return Collections(source.form, ids, lengths, items, keys)

    def _part(self, name: object) -> "Selection":
        if name not in self._inner:
            self._inner[name] = Selection()
        return self._inner[name]

    def _same(self, ids: Ids) -> Ids:
        return self.column.ids if self.column and self.column.ids == ids else ids
