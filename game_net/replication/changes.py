"""The changes from any picture to any other, as plain MessagePack data. protocol.md has the format.

A column that the two share costs nothing, and so neither does anything inside it.
"""

import struct
from itertools import pairwise, repeat, zip_longest
from operator import is_not, ne, sub
from typing import Any

import msgspec
from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.protocol.limits import SERVER_FRAME_BYTES
from game_net.replication.leaf_changes import LeafChanges, read_rows, write_rows
from game_net.state.encoding import Codec
from game_net.state.msgpack import decode_with, encode
from game_net.state.pictures.alignment import Ids, align, pick, replaced, rows_where
from game_net.state.pictures.columns import (
    ROOT,
    Collections,
    Column,
    Group,
    Leaves,
    Mixed,
    Records,
    column_of,
    empty_group,
    forms_of,
    groups_of,
    ids_at,
    rows_by_form,
)
from game_net.state.pictures.forms import LEAF, form_named, name_of
from game_net.state.pictures.leaf_scan import Rounding

NOTHING = Mixed([], [], {})
"""The picture before the first."""

NO_CHANGE = Raw(encode(None))
_FORMS = 0  # in a change of forms, the key of the rows whose form is new
_NEW_IDS = 2**60  # added to a new id, to keep it apart from every old row's number
_decoder: msgspec.msgpack.Decoder[Any] = msgspec.msgpack.Decoder()


class Changes:
    def __init__(self, codec: Codec, rounding: Rounding | float) -> None:
        self._codec, self._leaves = codec, LeafChanges(codec, rounding)

    def between(self, old: Column, new: Column) -> Raw:
        return NO_CHANGE if old is new else Raw(encode(self._column_change(old, new)))

    def applied(self, old: Column, packed: Raw) -> Column:
        if packed == NO_CHANGE and old is not NOTHING:
            return old
        change = decode_with(_decoder, packed)
        try:
            return self._column(old, change, ROOT)
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
            struct.error,
        ) as error:
            raise ProtocolError(f"malformed snapshot: {error}") from None

    # Writing.

    def _column_change(self, old: Column, new: Column) -> Any:
        if old is new:
            return None
        if not isinstance(old, Mixed) and not isinstance(new, Mixed):
            if old.form is new.form and _has_same_fields(old, new):
                return self._group_change(old, new) or None
        elif _has_same_groups(old, new):
            pairs = zip(groups_of(old).values(), groups_of(new).values(), strict=True)
            changes = [None if a is b else self._group_change(a, b) for a, b in pairs]
            return _trimmed(changes) or None
        return self._change_of_forms(old, new)

    def _change_of_forms(self, old: Column, new: Column) -> dict[Any, Any]:
        olds, change = groups_of(old), {}
        for form, group in groups_of(new).items():
            was = olds.get(form) or empty_group(form)
            names = None if _names(was) == _names(group) else _names(group)
            change[name_of(form)] = [names, self._group_change(was, group)]
        if len(change) > 1:
            before = align(old.ids, new.ids).rearranged(forms_of(old))
            rows = rows_where(map(is_not, before, forms_of(new)))
            numbers = {form: number for number, form in enumerate(groups_of(new))}
            forms = [numbers[form] for form in pick(forms_of(new), rows)]
            return {**change, _FORMS: [write_rows(rows, len(new.ids)), forms]}
        return change

    def _group_change(self, old: Any, new: Group) -> list[Any]:
        """`old` has the same form."""
        if isinstance(new, Leaves):
            return self._leaves.between(old, new)
        if isinstance(new, Records):
            olds, changes = old.fields, []
            for name, field in new.fields.items():
                was = olds.get(name, NOTHING)
                changes.append(None if was is field else self._column_change(was, field))
            return _trimmed(changes)
        items = self._column_change(old.items, new.items)
        keys = new.keys and self._column_change(old.keys or NOTHING, new.keys)
        if old.ids is new.ids and old.items.ids is new.items.ids and old.lengths == new.lengths:
            return _trimmed([items, keys])
        lengths = self._leaves.between(_lengths_of(old), _lengths_of(new))
        return _trimmed([items, keys, lengths, _write_ids(old.items.ids, new.items.ids)])

    # Reading.

    def _column(self, old: Column, change: Any, ids: Ids) -> Column:
        if change is None and ids is old.ids:
            return old
        if isinstance(change, dict):
            return self._with_new_forms(old, change, ids)
        if not isinstance(old, Mixed):
            return self._group(old, change or [], ids)
        if ids != old.ids:
            raise ValueError("a column's rows changed, but not its forms")
        changes = _padded(change or [], len(old.groups))
        groups = {
            form: self._group(group, its, group.ids) if its else group
            for (form, group), its in zip(old.groups.items(), changes, strict=True)
        }
        return Mixed(ids, old.forms, groups)

    def _with_new_forms(self, old: Column, change: dict[Any, Any], ids: Ids) -> Column:
        named = {
            form_named(name, self._codec.class_named): its
            for name, its in change.items()
            if name != _FORMS
        }
        if len(named) > 1:
            where, numbers = change[_FORMS]
            forms = align(old.ids, ids).rearranged(forms_of(old))
            replaced(forms, read_rows(where, len(ids), []), pick(list(named), numbers))
        else:
            forms = list(named) * len(ids)
        if len(forms) != len(ids):
            raise ValueError("some rows have no form")
        olds, groups = groups_of(old), {}
        for form, rows in rows_by_form(forms).items():
            was, (names, its_change) = olds.get(form) or empty_group(form), named[form]
            groups[form] = self._group(was, its_change, ids_at(ids, rows, was.ids), names)
        return column_of(ids, forms, groups)

    def _group(self, old: Group, change: list[Any], ids: Ids, names: Any = None) -> Group:
        if isinstance(old, Leaves):
            return self._leaves.applied(old, change, ids)
        if isinstance(old, Records):
            fields = {}
            for name, its in zip_longest(old.fields if names is None else names, change):
                if type(name) is not str:
                    raise ValueError("it changes a field that has no name")
                was = old.fields.get(name, NOTHING)
                fields[name] = (
                    was if its is None and ids is was.ids else self._column(was, its, ids)
                )
            return Records(old.form, ids, fields)
        items_change, keys_change, lengths_change, runs = _padded(change, 4)
        lengths = old.lengths
        if lengths_change or ids is not old.ids:
            lengths = self._leaves.applied(_lengths_of(old), lengths_change or [], ids).values
        item_ids = _read_ids(old.items.ids, runs) if runs else old.items.ids
        if sum(lengths) != len(item_ids):
            raise ValueError("the lengths do not add up")
        items = self._column(old.items, items_change, item_ids)
        has_keys = old.form.cls is dict
        keys = self._column(old.keys or NOTHING, keys_change, item_ids) if has_keys else None
        return Collections(old.form, ids, lengths, items, keys)


def _names(group: Group) -> list[str]:
    return list(group.fields) if isinstance(group, Records) else []


def _has_same_fields(old: Any, new: Group) -> bool:
    """`old` has the same form."""
    return not isinstance(new, Records) or [*old.fields] == [*new.fields]


def _has_same_groups(old: Column, new: Column) -> bool:
    if not (isinstance(old, Mixed) and isinstance(new, Mixed) and old.ids is new.ids):
        return False
    same_forms = old.forms is new.forms or old.forms == new.forms
    return same_forms and all(_has_same_fields(old.groups[f], g) for f, g in new.groups.items())


def _lengths_of(column: Collections) -> Leaves:
    return Leaves(LEAF, column.ids, column.lengths)


def _write_ids(old: Ids, new: Ids) -> list[int] | None:
    """The counts kept at each end, then `skip, length` of old rows, `first, -length` of new."""
    alignment = align(old, new)
    if alignment.head == len(old) == len(new):
        return None
    head, runs, cursor = alignment.head, [alignment.head, alignment.tail], alignment.head
    new_ids = [_NEW_IDS + new[row] for row in alignment.new_rows]
    marks = replaced(alignment.sources.copy(), [row - head for row in alignment.new_rows], new_ids)
    starts = rows_where(map(ne, map(sub, marks, [-2, *marks]), repeat(1)))
    for start, end in pairwise([*starts, len(marks)]):
        if marks[start] >= _NEW_IDS:
            runs += marks[start] - _NEW_IDS, start - end
        else:
            runs += marks[start] - cursor, end - start
            cursor = marks[start] + end - start
    return runs


def _read_ids(old: Ids, runs: list[int]) -> Ids:
    (cursor, tail), ids = runs[:2], old[: runs[0]]
    for start, length in zip(runs[2::2], runs[3::2], strict=True):
        if len(ids) + abs(length) > SERVER_FRAME_BYTES:
            raise ValueError("it has more rows than a snapshot could hold")
        if length < 0:
            ids += range(start, start - length)
        else:
            cursor += start + length
            ids += old[cursor - length : cursor]
    return ids + old[len(old) - tail :]


def _trimmed(changes: list[Any]) -> list[Any]:
    while changes and not changes[-1] and not isinstance(changes[-1], dict):
        changes.pop()
    return changes


def _padded(changes: list[Any], size: int) -> list[Any]:
    return changes + [None] * (size - len(changes))
