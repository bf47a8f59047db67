"""Part of a picture, for a player who may not see all of it."""

from collections import defaultdict
from collections.abc import Sequence

from game_net.state.pictures.alignment import Ids, Picker, pick, picker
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
        self.column: Column = Mixed([], [], {})
        self._source: Column | None = None
        self._inner: dict[object, Selection] = defaultdict(Selection)

    def of_items(self, whole: Collections, item_rows: Sequence[int]) -> Collections:
        """A picture of one dict, with only these of its items."""
        return self._collections(whole, whole.ids, [len(item_rows)], item_rows)

    def _part(self, name: object, source: Column, take: Picker, ids: Ids) -> Column:
        part = self._inner[name]
        if source is not part._source or ids is not part.column.ids:
            part._source, part.column = source, part._select(source, take, ids)
        return part.column

    def _select(self, source: Column, take: Picker, ids: Ids) -> Column:
        if not ids:
            return Mixed(ids, [], {})
        if isinstance(source, Leaves):
            return Leaves(source.form, ids, list(take(source.values)), source.pace)
        if isinstance(source, Records):
            fields = {}
            for name, field in source.fields.items():
                fields[name] = self._part(name, field, take, ids)
            return Records(source.form, ids, fields)
        if isinstance(source, Collections):
            item_rows = source.item_rows(take(range(len(source.ids))))
            return self._collections(source, ids, list(take(source.lengths)), item_rows)

        forms, places = list(take(source.forms)), take(source.places())
        groups: dict[Form, Group] = {}
        for form, chosen in rows_by_form(forms).items():
            is_all = len(chosen) == len(ids)
            group_ids = ids if is_all else self._same(form, list(pick(ids, chosen)))
            take_group = picker(pick(places, chosen))
            groups |= groups_of(self._part(form, source.groups[form], take_group, group_ids))
        return column_of(ids, forms, groups)

    def _collections(
        self, source: Collections, ids: Ids, lengths: list[int], item_rows: Sequence[int]
    ) -> Collections:
        take = picker(item_rows)
        item_ids = self._same(0, list(take(source.items.ids)))
        items = self._part(0, source.items, take, item_ids)
        keys = source.keys and self._part(1, source.keys, take, item_ids)
        return Collections(source.form, ids, lengths, items, keys)

    def _same(self, name: object, ids: Ids) -> Ids:
        before = self._inner[name].column.ids
        return before if before == ids else ids
