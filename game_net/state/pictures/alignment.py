"""Which rows of one picture are the same things as which rows of another."""

from collections.abc import Callable, Sequence
from itertools import compress, count, repeat
from operator import eq, is_not, itemgetter, ne
from typing import Any, TypeVar

Ids = list[int]
"""A number for each row of a column, which stays with that thing for as long as it lasts."""

NEW = -1
FEW = 8  # with under one row in this many, searching for each is quicker than walking them all
Item = TypeVar("Item")
Picker = Callable[[Sequence[Any]], Sequence[Any]]


def pick(values: Sequence[Item], rows: Sequence[int]) -> Sequence[Item]:
    if type(rows) is range:
        return values[rows.start : rows.stop]
    return itemgetter(*rows)(values) if len(rows) > 1 else [values[row] for row in rows]


def picker(rows: Sequence[int]) -> Picker:
    """As `pick`, for several columns."""
    if len(rows) > 1:
        return itemgetter(*rows)
    return itemgetter(slice(rows[0], rows[0] + 1) if rows else slice(0))


def replaced(values: list[Any], rows: Sequence[int], replacements: Sequence[Any]) -> list[Any]:
    """The same list, with these rows replaced."""
    for row, value in zip(rows, replacements, strict=True):
        values[row] = value
    return values


def rows_where(flags: Any) -> list[int]:
    return list(compress(count(), flags))


def differing_rows(old: Sequence[Any], new: Sequence[Any], differ: Any = is_not) -> Sequence[int]:
    """Rows that hold another object, or with `ne` another value. Both are of one length."""
    if len(old) == 1:
        return range(int(differ(old[0], new[0])))
    flags = bytes(map(differ, old, new))
    changed = flags.count(1)
    if changed == len(flags):
        return range(changed)
    if changed * FEW > len(flags):
        return rows_where(flags)
    row = -1
    return [row := flags.index(1, row + 1) for _ in range(changed)]


def common_ends(old: list[Any], new: list[Any], differ: Any = ne) -> tuple[int, int]:
    """How many items at the start, and then how many at the end, two lists have in common."""
    most = min(len(old), len(new))
    head = next(compress(count(), map(differ, old, new)), most)
    tail = next(compress(count(), map(differ, reversed(old), reversed(new))), most)
    return head, min(tail, most - head)


class Alignment:
    """The first `head` rows and the last `tail` are as they were. The middle has `sources`."""

    __slots__ = ("head", "new_rows", "old_size", "sources", "tail")

    def __init__(self, old: Ids, new: Ids) -> None:
        self.head, self.tail = head, tail = common_ends(old, new)
        self.old_size = len(old)
        old_rows = dict(zip(old[head : len(old) - tail], count(head)))
        self.sources = list(map(old_rows.get, new[head : len(new) - tail], repeat(NEW)))
        """For each row of the middle, its old row or NEW."""
        self.new_rows = list(compress(count(head), map(eq, self.sources, repeat(NEW))))

    def rearranged(self, old: list[Any], fill: Sequence[Any] | None = None) -> list[Any]:
        """A column in the new order. New rows take their value from `fill`, or are None."""
        middle = pick(old, self.sources) if old else [None] * len(self.sources)
        column = [*old[: self.head], *middle, *old[self.old_size - self.tail :]]
        for row in self.new_rows:
            column[row] = None if fill is None else fill[row]
        return column


_latest: list[tuple[Ids, Ids, Alignment]] = []


def align(old: Ids, new: Ids) -> Alignment:
    """Every field of a record asks for the same one in turn, so the latest is remembered."""
    for known_old, known_new, alignment in _latest:
        if known_old is old and known_new is new:
            return alignment
    alignment = Alignment(old, new)
    _latest[:] = [(old, new, alignment)]
    return alignment
