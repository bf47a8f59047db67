"""Gives the items of a collection their ids, by finding each in what it held before."""

from collections.abc import Iterator
from itertools import islice, repeat
from operator import is_, is_not
from typing import Any

from game_net.state.pictures.alignment import Ids, common_ends, rows_where
from game_net.state.shapes import SHAPES, Kind, id_of, is_frozen


def match_keys(old: list[Any], old_ids: Ids, new: list[Any], fresh: Iterator[int]) -> Ids:
    """For the keys of a dict, or the items of a set."""
    head, tail = common_ends(old, new, is_not)
    known = dict(zip(old[head : len(old) - tail], old_ids[head:], strict=False))
    middle = list(map(known.get, new[head : len(new) - tail]))
    return old_ids[:head] + _completed(middle, fresh) + old_ids[len(old) - tail :]


def match_items(old: list[Any], old_ids: Ids, new: list[Any], fresh: Iterator[int]) -> Ids:
    """For a list: by an `id` field, else by being the very same object, else by position."""
    head, tail = common_ends(old, new, is_not)
    gone, gone_ids = old[head : len(old) - tail], old_ids[head : len(old) - tail]
    come = new[head : len(new) - tail]
    if not gone or not come:
        return old_ids[:head] + list(islice(fresh, len(come))) + old_ids[len(old) - tail :]

    has_ids = id_of(come[0]) is not None
    mark_of: Any = (
        (lambda item: (id_of(item) or 0, id_of(item) is None and id(item))) if has_ids else id
    )
    unclaimed = dict(zip(map(mark_of, gone), gone_ids, strict=True))
    if len(unclaimed) < len(gone):  # as in a row of tiles, where one object stands for many
        middle = [*gone_ids[: len(come)], *repeat(None, len(come) - len(gone))]
    else:
        middle = list(map(unclaimed.pop, map(mark_of, come), repeat(None)))
        # A new bullet is not the one whose place it took, unless the whole list is made anew.
        is_rebuilt = len(unclaimed) == len(old)
        if not has_ids and (is_rebuilt or _is_replaced_to_change(come[0])):
            free = set(unclaimed.values())
            pairs = zip(middle, [*gone_ids, *repeat(None, len(come))], strict=False)
            middle = [was if found is None and was in free else found for found, was in pairs]
    return old_ids[:head] + _completed(middle, fresh) + old_ids[len(old) - tail :]


def _is_replaced_to_change(item: Any) -> bool:
    """As in `points[i] = points[i] + step`, or `grid[y] = row`."""
    return SHAPES[type(item)].kind not in (Kind.RECORD, Kind.MAPPING) or is_frozen(type(item))


def _completed(ids: list[Any], fresh: Iterator[int]) -> Ids:
    for row in rows_where(map(is_, ids, repeat(None))):
        ids[row] = next(fresh)
    return ids
