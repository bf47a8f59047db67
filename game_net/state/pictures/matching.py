"""Gives the items of a collection their ids, by finding each in what it held before."""

import math
from collections.abc import Iterator
from itertools import islice, repeat
from operator import is_, is_not
from typing import Any

from game_net.state.pictures.alignment import Ids, common_ends, rows_where
from game_net.state.positions import place_of
from game_net.state.shapes import SHAPES, Kind, id_of, is_frozen

MOST_SKIPPED = 3  # neighbours that may vanish in one scan


def match_keys(old: list[Any], old_ids: Ids, new: list[Any], fresh: Iterator[int]) -> Ids:
    """For the keys of a dict, or the items of a set."""
    head, tail = common_ends(old, new, is_not)
    known = dict(zip(old[head : len(old) - tail], old_ids[head:], strict=False))
    middle = list(map(known.get, new[head : len(new) - tail]))
    return old_ids[:head] + _completed(middle, fresh) + old_ids[len(old) - tail :]


def match_items(old: list[Any], old_ids: Ids, new: list[Any], fresh: Iterator[int]) -> Ids:
    """For a list: by an `id` field, else by being the very same object, else by place or index."""
    head, tail = common_ends(old, new, is_not)
    gone, gone_ids = old[head : len(old) - tail], old_ids[head : len(old) - tail]
    come = new[head : len(new) - tail]
    if not gone or not come:
        return old_ids[:head] + list(islice(fresh, len(come))) + old_ids[len(old) - tail :]

    has_ids = id_of(come[0]) is not None
    mark_of: Any = _id_or_address if has_ids else id
    unclaimed = dict(zip(map(mark_of, gone), gone_ids, strict=True))
    if len(unclaimed) < len(gone):  # as in a row of tiles, where one object stands for many
        middle = _by_index(gone_ids, len(come))
    else:
        middle = list(map(unclaimed.pop, map(mark_of, come), repeat(None)))
        if not has_ids and len(unclaimed) == len(old):  # the whole list has been made anew
            middle = _by_place(gone, gone_ids, come) or _by_index(gone_ids, len(come))
        elif not has_ids and _is_replaced_to_change(come[0]):
            free = set(unclaimed.values())
            pairs = zip(middle, _by_index(gone_ids, len(come)), strict=True)
            middle = [was if found is None and was in free else found for found, was in pairs]
    return old_ids[:head] + _completed(middle, fresh) + old_ids[len(old) - tail :]


def _id_or_address(item: Any) -> object:
    found = id_of(item)
    return (id(item),) if found is None else found


def _by_index(old_ids: Ids, size: int) -> list[int | None]:
    return [*old_ids[:size], *repeat(None, size - len(old_ids))]


def _by_place(old: list[Any], old_ids: Ids, new: list[Any]) -> list[int | None] | None:
    """Keeps their order, and skips an old item where one just after it is nearer."""
    if place_of(new[0]) is None:
        return None
    starts: list[Any] = list(map(place_of, old))
    ends: list[Any] = list(map(place_of, new))
    if None in starts or None in ends:
        return None
    if len(old) == len(new) and max(moves := list(map(math.dist, starts, ends))) <= 2 * min(moves):
        return None  # all moved alike, so none has shifted
    ids: list[int | None] = []
    row = 0
    for end in ends:
        distances = [math.dist(start, end) for start in starts[row : row + MOST_SKIPPED + 1]]
        row += distances.index(min(distances)) if distances else 0
        ids.append(old_ids[row] if distances else None)
        row += 1
    return ids


def _is_replaced_to_change(item: Any) -> bool:
    """As in `points[i] = points[i] + step`. A new bullet is not the one whose slot it took."""
    return SHAPES[type(item)].kind not in (Kind.RECORD, Kind.MAPPING) or is_frozen(type(item))


def _completed(ids: list[Any], fresh: Iterator[int]) -> Ids:
    for row in rows_where(map(is_, ids, repeat(None))):
        ids[row] = next(fresh)
    return ids
