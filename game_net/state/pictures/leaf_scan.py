"""Follows one column of plain values from scan to scan.

A float that is on the move is stored to about a two-thousandth of its last step, so that the step
fits in two bytes whatever the unit. One that has just changed, or has come to rest, is exact.
"""

import math
from collections.abc import Sequence
from enum import Enum
from operator import add, eq, is_not, ne, or_, sub
from typing import Any

from game_net.state.pictures.alignment import (
    Ids,
    align,
    differing_rows,
    pick,
    picker,
    replaced,
    rows_where,
)
from game_net.state.pictures.columns import Leaves
from game_net.state.pictures.forms import Form
from game_net.state.pictures.steps import LARGEST, pack_steps, unpack_steps

QUICKER = 1.25  # a pace is raised only by this much or more, so it is seldom sent
REVIEW_SCANS, REVIEW_DECAY = 64, 0.85  # a pace that nothing keeps up halves in 10 s of motion

_NUMBERS, _FLOATS = {int, float}, {float}


Trail = Sequence[Sequence[Any]]
"""Some rows' values now, at the last scan and at the one before, and what is shown of them."""


class Rounding(Enum):
    NONE = "none"
    WHILE_MOVING = "while moving"


class LeafScan:
    def __init__(self, form: Form, rounding: Rounding | float, follows_pace: bool) -> None:
        """A float for `rounding` is a fixed precision."""
        self.column = Leaves(form, [], [])
        self.is_settled = True
        """Whether the column would stay as it is, if the values did."""
        self.is_at_rest = False
        """Whether nothing changed in the last scan, so that another like it can be skipped."""
        self._rounding, self._follows_pace = rounding, follows_pace
        self._is_for_motion = rounding is Rounding.WHILE_MOVING
        self._seen: list[Any] = []  # what new values are compared with
        self._last: list[Any] = []  # the exact values of the last scan
        self._earlier: list[Any] = []  # and of the one before
        self._published = self.column.values  # in the last picture, before any realigning
        self._born: list[int] = []  # rows that are new in this scan
        self._until_review = 1

    def changed_rows(self, values: list[Any], are_computed: bool = False) -> Sequence[int]:
        """A vector's numbers `are_computed`: they are new objects each time that they are read."""
        if are_computed:
            return () if values == self._seen else differing_rows(self._seen, values, ne)
        return differing_rows(self._seen, values) if any(map(is_not, values, self._seen)) else ()

    def realign(self, values: list[Any], ids: Ids) -> None:
        """Take up rows that have come, gone or moved."""
        column, alignment = self.column, align(self.column.ids, ids)
        shown = alignment.rearranged(column.values, values)
        self._seen = alignment.rearranged(self._seen, values)
        self._last = alignment.rearranged(self._last, values)
        self._earlier = alignment.rearranged(self._earlier)
        if not isinstance(self._rounding, Rounding):
            for row in alignment.new_rows:
                shown[row] = _to_precision(values[row], 1 / self._rounding)
        self.column = Leaves(column.form, ids, shown, column.pace)
        self._born = alignment.new_rows

    def update(self, values: list[Any], rows: Sequence[int]) -> Leaves:
        """`rows` are those that may have changed."""
        trail: Trail = values, self._last, self._earlier, self.column.values
        self._last, self._earlier, self._seen, self.is_settled = values, self._last, values, True
        self.is_at_rest = not (rows or self._born)
        if self._born:  # most things are born moving
            self._earlier = replaced(self._earlier.copy(), self._born, [math.nan] * len(self._born))
            self._born = []
        if len(rows) == len(values) > 0:
            self._show(rows, trail)
        elif rows:
            self._show(rows, list(map(picker(rows), trail)))
        self._published = self.column.values
        return self.column

    def _show(self, rows: Sequence[int], trail: Trail) -> None:
        column, (now, _, _, shown) = self.column, trail
        classes = {*map(type, now), *map(type, shown)}
        pace = self._pace_after(trail, classes) if self._follows_pace else 0.0
        if self._is_for_motion and classes == _FLOATS:
            results, packed = _while_moving(trail, pace)
        else:
            results, packed = self._rounded(trail, classes, pace), b""
        if packed or pace != column.pace or any(map(is_not, results, shown)):
            self.column = Leaves(column.form, column.ids, _with(column.values, rows, results), pace)
            self.column.made_by = (self._published, rows, packed) if packed else None
        if self._is_for_motion and float in classes and any(map(ne, results, now)):
            self._seen, self.is_settled = _with(self._last, rows, results), False

    def _rounded(self, trail: Trail, classes: set[type], pace: float) -> list[Any]:
        """What to show of each value. One that is the same as before stays the same object."""
        values, _, _, shown = trail
        if float in classes and self._is_for_motion:
            pairs = zip(values, shown, strict=True)
            rows = rows_where(type(now) is type(was) is float for now, was in pairs)
            floats, _ = _while_moving(list(map(picker(rows), trail)), pace)
            values = replaced(list(values), rows, floats)
        elif float in classes and not isinstance(self._rounding, Rounding):
            values = [_to_precision(value, 1 / self._rounding) for value in values]
        return _unless_equal(values, shown)

    def _pace_after(self, trail: Trail, classes: set[type]) -> float:
        """Only two steps the same way count, so that a teleport or a wrap does not."""
        pace = self.column.pace
        if classes.isdisjoint(_NUMBERS):
            return pace
        self._until_review -= 1
        least = pace * QUICKER if self._until_review else 0.0
        try:
            if self._until_review and max(map(abs, map(sub, trail[0], trail[1]))) <= least:
                return pace
            steady = _steady_steps(zip(*trail[:3], strict=True), least)
        except TypeError:  # not all are numbers, or were
            trips = (t for t in zip(*trail[:3], strict=True) if _NUMBERS.issuperset(map(type, t)))
            steady = _steady_steps(trips, least)
        quickest = min(max(steady, default=0.0), LARGEST)
        if self._until_review:
            return max(pace, quickest)
        self._until_review = REVIEW_SCANS
        is_close = quickest == 0 or pace / QUICKER < quickest < pace * QUICKER
        return pace if is_close else max(quickest, pace * REVIEW_DECAY)


def _with(values: list[Any], rows: Sequence[int], replacements: list[Any]) -> list[Any]:
    is_every_row = len(rows) == len(values)
    return replacements if is_every_row else replaced(values.copy(), rows, replacements)


def _steady_steps(trips: Any, least: float) -> list[float]:
    return [
        min(abs(step), abs(last - earlier))
        for now, last, earlier in trips
        if not -least <= (step := now - last) <= least and step * (last - earlier) > 0
    ]


def _while_moving(trail: Trail, pace: float) -> tuple[list[Any], bytes]:
    now, last, earlier, shown = trail
    steps = list(map(sub, now, shown))
    if not (length := math.hypot(*steps)) < LARGEST:
        return _unless_equal(now, shown), b""
    # Scaled by the pace too, so that a speed which decays for ever soon falls silent.
    packed = pack_steps(steps, max(length, pace))
    rounded = unpack_steps(packed, len(steps))
    results = list(map(add, shown, rounded))
    if all(rounded) and not any(map(eq, now, last)) and not any(map(eq, last, earlier)):
        return results, packed
    exact_rows = rows_where(map(or_, map(eq, now, last), map(eq, last, earlier)))
    return _unless_equal(replaced(results, exact_rows, pick(now, exact_rows)), shown), b""


def _unless_equal(values: Sequence[Any], shown: Sequence[Any]) -> list[Any]:
    pairs = zip(values, shown, strict=True)
    return [was if now == was and type(now) is type(was) else now for now, was in pairs]


def _to_precision(value: Any, scale: float) -> Any:
    if type(value) is float and abs(value * scale) < LARGEST:
        return round(value * scale) / scale
    return value
