"""Follows one column of plain values from scan to scan.

A float that is on the move is stored to about a two-thousandth of its last step, so that the step
fits in two bytes whatever the unit. One that has just changed, or has come to rest, is exact.
"""

import math
from collections.abc import Sequence
from enum import Enum
from operator import is_not, ne
from typing import Any

from game_net.state.pictures.alignment import Ids, align, differing_rows, pick, replaced
from game_net.state.pictures.columns import Leaves
from game_net.state.pictures.forms import Form

_KEEP_11_BITS = 2.0**42 + 1  # Veltkamp's splitting: `c - (c - x)`, where c is x times this
NEGLIGIBLE = 2.0**-18  # of the column's pace; a speed that decays would otherwise never be silent
LARGEST = 2.0**52  # past this a float has no fraction to round; NaN is never under it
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
        self._seen: list[Any] = []  # what new values are compared with
        self._last: list[Any] = []  # the exact values of the last scan
        self._earlier: list[Any] = []  # and of the one before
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
        last, earlier, column = self._last, self._earlier, self.column
        self._last, self._earlier, self._seen, self.is_settled = values, last, values, True
        self.is_at_rest = not (rows or self._born)
        if self._born:  # most things are born moving
            self._earlier = replaced(last.copy(), self._born, [math.nan] * len(self._born))
            self._born = []
        if not rows:
            return column

        is_every_row = len(rows) == len(values)
        trail: Trail = values, last, earlier, column.values
        if not is_every_row:
            trail = [pick(each, rows) for each in trail]
        classes = {*map(type, trail[0]), *map(type, trail[3])}
        pace = self._pace_after(trail, classes) if self._follows_pace else 0.0
        results = self._rounded(trail, classes, pace)
        if pace != column.pace or any(map(is_not, results, trail[3])):
            shown = results if is_every_row else replaced(column.values.copy(), rows, results)
            self.column = Leaves(column.form, column.ids, shown, pace)
        if (
            self._rounding is Rounding.WHILE_MOVING
            and float in classes
            and any(map(ne, results, trail[0]))
        ):
            self._seen = results if is_every_row else replaced(values.copy(), rows, results)
            self.is_settled = False
        return self.column

    def _rounded(self, trail: Trail, classes: set[type], pace: float) -> list[Any]:
        """What to show of each value. One that is the same as before stays the same object."""
        values, _, _, shown = trail
        if self._rounding is Rounding.WHILE_MOVING and classes == _FLOATS:
            return _while_moving(trail, pace)
        if self._rounding is Rounding.WHILE_MOVING and float in classes:
            rows = [
                r
                for r, (a, b) in enumerate(zip(values, shown, strict=True))
                if type(a) is type(b) is float
            ]
            values = replaced(
                list(values), rows, _while_moving([pick(each, rows) for each in trail], pace)
            )
        elif not isinstance(self._rounding, Rounding) and float in classes:
            values = [_to_precision(value, 1 / self._rounding) for value in values]
        pairs = zip(values, shown, strict=True)
        return [was if type(now) is type(was) and now == was else now for now, was in pairs]

    def _pace_after(self, trail: Trail, classes: set[type]) -> float:
        """Only two steps the same way count, so that a teleport or a wrap does not."""
        pace = self.column.pace
        if classes.isdisjoint(_NUMBERS):
            return pace
        self._until_review -= 1
        least = pace * QUICKER if self._until_review else 0.0
        try:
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


def _steady_steps(trips: Any, least: float) -> list[float]:
    return [
        min(abs(step), abs(last - earlier))
        for now, last, earlier in trips
        if not -least <= (step := now - last) <= least and step * (last - earlier) > 0
    ]


def _while_moving(trail: Trail, pace: float) -> list[Any]:
    least, most, keep_11_bits, results = pace * NEGLIGIBLE, LARGEST, _KEEP_11_BITS, []
    for now, last, earlier, shown in zip(*trail, strict=True):
        step = now - shown
        if now == last or last == earlier or not -most < step < most:
            results.append(now if step else shown)
        elif step > least or step < -least:
            spread = step * keep_11_bits
            results.append(shown + (spread - (spread - step)))
        else:
            results.append(shown)
    return results


def _to_precision(value: Any, scale: float) -> Any:
    if type(value) is float and abs(value * scale) < LARGEST:
        return round(value * scale) / scale
    return value
