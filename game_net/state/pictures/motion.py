"""How the numbers of one column move between two pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from operator import sub
from typing import Any

from game_net.state.blend import Rule, crosses_zero, period_of, turn_between
from game_net.state.pictures.alignment import align, differing_rows, pick, rows_where
from game_net.state.pictures.columns import Leaves

_NUMBERS, _FLOATS = {int, float}, {float}


@dataclass(slots=True)
class Motion:
    """The rows that blend, with where each starts and how far it goes."""

    rows: Sequence[int]
    starts: Sequence[float]
    steps: Sequence[float]
    pace: float
    periods: Sequence[float] | None = None
    """For angles: the period of each row that has to wrap at zero, and 0 for the others."""

    def leaping_rows(self, limit: float) -> list[int]:
        if self.periods is not None or math.hypot(*self.steps) <= limit:
            return []
        if max(self.steps) <= limit and min(self.steps) >= -limit:
            return []
        return [row for row, step in zip(self.rows, self.steps, strict=True) if abs(step) > limit]

    def keeping(self, flags: list[bool]) -> "Motion":
        rows, starts = list(compress(self.rows, flags)), list(compress(self.starts, flags))
        steps = list(compress(self.steps, flags))
        periods = None if self.periods is None else list(compress(self.periods, flags))
        return Motion(rows, starts, steps, self.pace, periods)

    def at(self, amount: float) -> list[float]:
        moved = [start + step * amount for start, step in zip(self.starts, self.steps)]  # noqa: B905
        if self.periods and any(self.periods):
            return [
                x % period if period else x for x, period in zip(moved, self.periods, strict=True)
            ]
        return moved


def motion_between(base: Leaves, other: Leaves, rule: Rule) -> Motion | None:
    """None if nothing blends."""
    if base is other or rule is Rule.SWITCH:
        return None
    starts: Sequence[Any] = base.values
    ends: Sequence[Any] = other.values
    if base.ids is not other.ids:
        ends = align(other.ids, base.ids).rearranged(other.values, starts)
    rows = differing_rows(starts, ends)
    if not rows:
        return None
    if len(rows) < len(starts):
        starts, ends = pick(starts, rows), pick(ends, rows)
    pace, classes = max(base.pace, other.pace), {*map(type, starts), *map(type, ends)}
    if classes != _FLOATS:
        if float not in classes and not (int in classes and rule.blends_ints):
            return None
        pairs = zip(map(type, starts), map(type, ends), strict=True)
        blends = [{*pair} <= _NUMBERS and (rule.blends_ints or float in pair) for pair in pairs]
        rows, starts, ends = (list(compress(column, blends)) for column in (rows, starts, ends))
        pace = max(pace, 1.0) if pace and int in classes else pace
    motion = Motion(rows, starts, list(map(sub, ends, starts)), pace)
    if not math.isfinite(sum(motion.steps)):
        ends = list(compress(ends, finite := list(map(math.isfinite, motion.steps))))
        motion = motion.keeping(finite)
    if rule.is_angle:
        _turn_the_short_way(motion, ends, rule)
    return motion if motion.rows else None


def leaping_together(motions: list[Motion], limit: float) -> list[int]:
    """The rows of a point's coordinates in which the point moves further than the limit."""
    if math.hypot(*[max(max(m.steps), -min(m.steps)) for m in motions]) <= limit:
        return []
    squares: dict[int, float] = {}
    for motion in motions:
        for row, step in zip(motion.rows, motion.steps, strict=True):
            squares[row] = squares.get(row, 0.0) + step * step
    return [row for row, square in squares.items() if square > limit * limit]


def _turn_the_short_way(motion: Motion, ends: Sequence[float], rule: Rule) -> None:
    steps, periods = list(motion.steps), [0.0] * len(motion.steps)
    for index in rows_where(abs(step) > math.pi for step in steps):
        start, end = motion.starts[index], ends[index]
        period = period_of(rule, start, end, motion.pace)
        steps[index] = turn_between(start, end, period)
        periods[index] = period if crosses_zero(start, end, period) else 0.0
    motion.steps, motion.periods = steps, periods
