"""Snapshots as tables, and the changes between two of them.

Entities of one kind form a group, with a row for each and a *lane* for each number or other value
in them. Lanes that did not change cost a byte, numbers travel as small differences, and whole lanes
are compared and subtracted at C speed. TCP delivers in order, so each snapshot is sent as changes
to the one before it.
"""

from functools import lru_cache
from operator import add, ne, sub
from typing import Any, NamedTuple

import msgspec

from game_net.state.msgpack import decode_with

Key = int | str | tuple[int, int]
"""An entity's key in the world, or a player's id and life."""
Lane = list[Any]

INT, FIXED, SCALAR, PACKED = "#int", "#fixed", "#scalar", "#packed"


class Layout(msgspec.Struct, array_like=True, frozen=True, cache_hash=True):
    """One lane of the kinds above, or a class name and the layouts of its parts."""

    kind: str
    names: tuple[str, ...] = ()
    parts: tuple["Layout", ...] = ()


class Group(NamedTuple):
    layout: Layout
    keys: list[Key]
    lanes: list[Lane]


Table = list[Group]


class Change(msgspec.Struct, array_like=True):
    """How to make one group of the next table."""

    base: int | Layout  # a group of the last table, or the layout of a new one
    gone: list[int]  # rows of that group
    added: list[tuple[int, Key]]  # rows of the new group, in order
    lanes: list[Lane | dict[int, Any] | None]  # every row, some rows or none


_changes = msgspec.msgpack.Decoder(list[Change])


def decode_changes(packed: msgspec.Raw) -> list[Change]:
    return decode_with(_changes, packed)


def changes_between(old: Table, new: Table) -> list[Change]:
    by_layout = {group.layout: index for index, group in enumerate(old)}
    changes = []
    for group in new:
        index = by_layout.get(group.layout)
        rows = None if index is None else _row_changes(old[index].keys, group.keys)
        if index is None or rows is None:
            change = Change(group.layout, [], list(enumerate(group.keys)), [])
        else:
            change = Change(index, *rows, [])
        before = _rearranged(old, change)
        change.lanes = list(map(_lane_change, before.lanes, group.lanes, _numeric(group.layout)))
        changes.append(change)
    return changes


def apply_changes(old: Table, changes: list[Change]) -> Table:
    table = []
    for change in changes:
        layout, keys, lanes = _rearranged(old, change)
        trios = zip(lanes, change.lanes, _numeric(layout), strict=True)
        table.append(Group(layout, keys, [_changed_lane(*trio) for trio in trios]))
    return table


@lru_cache
def _numeric(layout: Layout) -> tuple[bool, ...]:
    """For each lane, whether it travels as differences."""
    if not layout.parts:
        return (layout.kind in (INT, FIXED),)
    return tuple(flag for part in layout.parts for flag in _numeric(part))


def _row_changes(old: list[Key], new: list[Key]) -> tuple[list[int], list[tuple[int, Key]]] | None:
    """The rows that went and came, or None if the rest changed order."""
    if old == new:
        return [], []
    had, has = set(old), set(new)
    if [key for key in old if key in has] != [key for key in new if key in had]:
        return None
    gone = [row for row, key in enumerate(old) if key not in has]
    return gone, [(row, key) for row, key in enumerate(new) if key not in had]


def _rearranged(old: Table, change: Change) -> Group:
    """The base group with the new rows in it, still blank."""
    base = change.base
    group = old[base] if isinstance(base, int) else Group(base, [], [[] for _ in _numeric(base)])
    if not change.gone and not change.added:
        return group
    keys, lanes = group.keys.copy(), [lane.copy() for lane in group.lanes]
    for column in (keys, *lanes):
        for row in reversed(change.gone):
            del column[row]
    for row, key in change.added:
        keys.insert(row, key)
    for lane, numeric in zip(lanes, _numeric(group.layout), strict=True):
        for row, _ in change.added:
            lane.insert(row, 0 if numeric else None)
    return Group(group.layout, keys, lanes)


def _lane_change(old: Lane, new: Lane, numeric: bool) -> Lane | dict[int, Any] | None:
    if old == new:
        return None
    values = list(map(sub, new, old)) if numeric else new
    differs = values if numeric else list(map(ne, new, old))
    if differs.count(0) * 3 < len(new) * 2:  # a row's number costs about two blanks
        return values
    return {row: values[row] for row, changed in enumerate(differs) if changed}


def _changed_lane(old: Lane, change: Lane | dict[int, Any] | None, numeric: bool) -> Lane:
    if change is None:
        return old
    if isinstance(change, list):
        if len(change) != len(old):
            raise ValueError("a lane has the wrong length")
        return list(map(add, old, change)) if numeric else change
    lane = old.copy()
    for row, value in change.items():
        lane[row] = lane[row] + value if numeric else value
    return lane
