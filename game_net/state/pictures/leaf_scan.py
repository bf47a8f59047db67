"""Follows one column of plain values from scan to scan.

A float that is on the move is stored to about a two-thousandth of its last step, so that the step
fits in two bytes whatever the unit. One that has just changed, or has come to rest, is exact.
"""

import math
from collections.abc import Sequence
from enum import Enum
from itertools import compress
from operator import add, is_not, ne
from typing import Any

from game_net.state.pictures.alignment import (
    Ids,
    align,
    differing_rows,
    replaced,
)
from game_net.state.pictures.columns import Leaves
from game_net.state.pictures.forms import Form
from game_net.state.pictures.steps import LARGEST, pack_steps, unpack_steps

QUICKER = 1.25  # a pace is raised only by this much or more, so it is seldom sent
REVIEW_SCANS, REVIEW_DECAY = 64, 0.85  # a pace that nothing keeps up halves in 10 s of motion

_NUMBERS = {int, float}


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
        self._scale = 0.0 if isinstance(rounding, Rounding) else 1 / rounding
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
        if self._scale:
            for row in alignment.new_rows:
                shown[row] = _to_precision(values[row], self._scale)
        self.column = Leaves(column.form, ids, shown, column.pace)
        self._born = alignment.new_rows

    def update(self, values: list[Any], rows: Sequence[int]) -> Leaves:
        """`rows` are those that may have changed."""
        self._seen, self.is_settled, self.is_at_rest = values, True, not (rows or self._born)
        if rows:
            self._show(values, rows)
        self._earlier, self._last = self._last, values
        if self._born:  # most things are born moving
            self._earlier = replaced(self._earlier.copy(), self._born, [math.nan] * len(self._born))
            self._born = []
        self._published = self.column.values
        return self.column

    def _show(self, values: list[Any], rows: Sequence[int]) -> None:
        column, last, earlier = self.column, self._last, self._earlier
        shown, rounds_motion = column.values, self._rounding is Rounding.WHILE_MOVING
        self._until_review -= 1
        quick = column.pace * QUICKER if self._until_review else 0.0
        moving, steps, set_rows, quick_rows = [], [], [], []
        slow = -quick
        for row in rows:
            now, before = values[row], last[row]
            if (
                rounds_motion
                and type(now) is float is type(before)
                and now != before != earlier[row]
            ):
                moving.append(row)
                steps.append(now - shown[row])
            else:
                set_rows.append(row)
                if type(now) not in _NUMBERS or type(before) not in _NUMBERS:
                    continue
            if not slow <= now - before <= quick:
                quick_rows.append(row)

        pace = column.pace
        if self._follows_pace and (quick_rows or not self._until_review):
            pace = self._pace_after(values, quick_rows)
        length = math.hypot(*steps)
        if not length < LARGEST:
            moving, set_rows = [], list(rows)
        # Scaled by the pace too, so that a speed which decays for ever soon falls silent.
        stepped, packed, results = _stepped(shown, moving, steps, max(length, pace))
        if moving:
            self._seen = (
                results if len(moving) == len(values) else _patched(values, moving, results)
            )
            self.is_settled = False
        if set_rows:
            results, set_rows = self._set(results, values, set_rows)
        if stepped or set_rows or pace != column.pace:
            self.column = Leaves(column.form, column.ids, results, pace)
            self.column.made_by = self._published, stepped, packed, set_rows

    def _set(
        self, shown: list[Any], values: list[Any], rows: list[int]
    ) -> tuple[list[Any], list[int]]:
        """What to show once these rows are set, and those of them that it changes."""
        shown, changed = shown.copy(), []
        for row in rows:
            now = _to_precision(values[row], self._scale) if self._scale else values[row]
            if now != shown[row] or type(now) is not type(shown[row]):
                shown[row] = now
                changed.append(row)
        return shown, changed

    def _pace_after(self, values: list[Any], quick_rows: list[int]) -> float:
        """Only two steps the same way count, so that a teleport or a wrap does not."""
        pace, quickest = self.column.pace, 0.0
        for row in quick_rows:
            now, last, earlier = values[row], self._last[row], self._earlier[row]
            if type(earlier) in _NUMBERS and (now - last) * (last - earlier) > 0:
                quickest = max(quickest, min(abs(now - last), abs(last - earlier), LARGEST))
        if self._until_review:
            return max(pace, quickest)
        self._until_review = REVIEW_SCANS
        is_close = quickest == 0 or pace / QUICKER < quickest < pace * QUICKER
        return pace if is_close else max(quickest, pace * REVIEW_DECAY)


def _stepped(
    shown: list[Any], rows: list[int], steps: list[float], reach: float
) -> tuple[list[int], bytes, list[Any]]:
    """The rows whose steps are not too small to send, those steps, and the column after them."""
    if not rows:
        return rows, b"", shown
    packed = pack_steps(steps, reach)
    rounded = unpack_steps(packed, len(steps))
    if not all(rounded):
        return _stepped(shown, list(compress(rows, rounded)), list(compress(steps, rounded)), reach)
    if len(rows) == len(shown):
        return rows, packed, list(map(add, shown, rounded))
    results = shown.copy()
    for row, step in zip(rows, rounded, strict=True):
        results[row] += step
    return rows, packed, results


def _patched(values: list[Any], rows: list[int], source: list[Any]) -> list[Any]:
    values = values.copy()
    for row in rows:
        values[row] = source[row]
    return values


def _to_precision(value: Any, scale: float) -> Any:
    if type(value) is float and abs(value * scale) < LARGEST:
        return round(value * scale) / scale
    return value
