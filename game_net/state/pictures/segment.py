"""The way from one picture to another: which rows blend, and which jump."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import ne, pos
from typing import Any, NamedTuple

from game_net.state.blend import COORDINATES, TELEPORT_STEPS, Blend, Rule
from game_net.state.pictures.alignment import Ids, align, differing_rows, pick, replaced, rows_where
from game_net.state.pictures.columns import Collections, Column, Group, Leaves, Mixed, Records
from game_net.state.pictures.forms import SHORT_TUPLE, Form
from game_net.state.pictures.motion import Motion, leaping_together, motion_between
from game_net.state.pictures.painter import (
    Painter,
    building,
    gathering,
    interleaving,
    originals_of,
    paint,
    still,
)
from game_net.state.shapes import Kind

SPARSE = 4  # where fewer than one in this many vectors move, copying the rest beats making them

Jumping = frozenset[int]
"""The ids of rows that are part of something which does not blend."""


_Pair = tuple[Leaves, Leaves, Rule]
"""The same column in each of the two pictures, and how it blends."""


class _Plan(NamedTuple):
    """For records of one form."""

    rules: dict[str, Rule]
    deciding: list[str]
    """The fields that show a teleport."""
    identity: list[str]
    is_point: bool


class Segment:
    """The way from one picture to another. What exists, and whatever switches, is as in `base`.

    - `scans` is how many usual intervals lie between the two, and `reach` stretches a given `snap`.
    - `first_snap` serves for numbers that have never been seen to move steadily.
    """

    def __init__(
        self,
        base: Column,
        other: Column,
        blend: Blend,
        *,
        scans: float = 1.0,
        reach: float = 1.0,
        first_snap: float = 0.0,
    ) -> None:
        self.base, self.other = base, other
        self._blend, self._scans, self._reach, self._first_snap = blend, scans, reach, first_snap
        self._judged: dict[int, Motion | None] = {}  # by the id of a column of coordinates
        self._painter = self._column(base, other, Rule.AS_TYPED, frozenset())

    def paint(self, amount: float) -> Any:
        return self._painter(amount)[0] if amount else paint(self.base)

    def _column(self, base: Column, other: Column, rule: Rule, jumping: Jumping) -> Painter:
        if base is other:
            return still(base)
        if isinstance(base, Mixed):
            groups = base.groups.values()
            return interleaving(base, [self._column(each, other, rule, jumping) for each in groups])
        twin: Any = _twin_of(base, other)
        if base.form.key:
            rule = self._blend.rule_for(base.form.key, rule)
        if twin is None or twin is base or rule is Rule.SWITCH:
            return still(base)
        if isinstance(base, Leaves):
            return self._leaves(base, twin, rule, jumping)
        if isinstance(base, Records):
            return self._records(base, twin, rule, jumping)
        return self._collections(base, twin, rule, jumping)

    def _leaves(self, base: Leaves, other: Leaves, rule: Rule, jumping: Jumping) -> Painter:
        motion = self._motion(base, other, rule, jumping)
        if motion is None:
            return still(base)
        if len(motion.rows) == len(base.values) and rule is not Rule.WHOLE_STEPS:
            return motion.at

        return lambda amount: replaced(
            base.values.copy(), motion.rows, _moved(motion, rule, amount)
        )

    def _motion(self, base: Leaves, other: Leaves, rule: Rule, jumping: Jumping) -> Motion | None:
        if id(base) in self._judged:
            motion = self._judged[id(base)]
        elif motion := motion_between(base, other, rule):
            jumping = jumping.union(pick(base.ids, motion.leaping_rows(self._limit(motion.pace))))
        if motion and jumping:
            motion = motion.keeping([id not in jumping for id in pick(base.ids, motion.rows)])
        return motion if motion and motion.rows else None

    def _records(self, base: Records, other: Records, rule: Rule, jumping: Jumping) -> Painter:
        form, fields, twins = base.form, base.fields, other.fields
        plan = _plan_for(self._blend, form, rule, *fields)
        if plan is None:
            return self._whole_objects(base, other, jumping)
        pairs = []
        for name in plan.deciding:
            pairs += _leaf_pairs(fields[name], twins.get(name), plan.rules[name])
        if pairs and (teleported := self._teleported(pairs, together=plan.is_point)):
            jumping = jumping.union(teleported)
        for name in plan.identity:
            if (twin := twins.get(name)) is not fields[name]:
                jumping = jumping.union(*map(_changed_ids, _leaf_pairs(fields[name], twin, rule)))
        if form.kind is Kind.VECTOR and (painter := self._few_vectors(base, other, pairs, jumping)):
            return painter
        painters = []
        for name, field in fields.items():
            painters.append(self._column(field, twins.get(name, field), plan.rules[name], jumping))
        return building(base, painters)

    def _few_vectors(
        self, base: Records, other: Records, pairs: list[_Pair], jumping: Jumping
    ) -> Painter | None:
        """For a long column of vectors in which most are still. None for any other."""
        size, moving = len(base.ids), [self._judged[id(column)] for column, _, _ in pairs]
        if size < SPARSE**2 or any(each and len(each.rows) * SPARSE >= size for each in moving):
            return None
        if len(pairs) < len(base.fields) or not all(
            a.ids is b.ids is base.ids for a, b, _ in pairs
        ):
            return None
        changes = (differing_rows(a.values, b.values) for a, b, _ in pairs if a is not b)
        rows = sorted(set(chain.from_iterable(changes)))
        if not (len(rows) * SPARSE < size and (originals := originals_of(base))):
            return None
        build = base.form.builder(())
        arrived = build(*[pick(column.values, rows) for _, column, _ in pairs])
        other.originals = replaced(originals.copy(), rows, arrived)  # for the segment after this
        painters = [self._leaves(*pair, jumping) for pair in pairs]

        def paint_vectors(amount: float) -> list[Any]:
            moved = build(*[pick(painter(amount), rows) for painter in painters])
            return replaced(list(map(pos, originals)), rows, moved)

        return paint_vectors

    def _whole_objects(self, base: Records, other: Records, jumping: Jumping) -> Painter:
        starts, ends = still(base)(0.0), still(other)(0.0)
        ends = align(other.ids, base.ids).rearranged(ends, starts)
        ends = [a if id in jumping else b for id, a, b in zip(base.ids, starts, ends, strict=True)]
        mix = self._blend.mix
        return lambda amount: [mix(a, a, b, amount) for a, b in zip(starts, ends, strict=True)]

    def _collections(
        self, base: Collections, other: Collections, rule: Rule, jumping: Jumping
    ) -> Painter:
        if base.form.cls in (set, frozenset):
            return still(base)
        pairs = _leaf_pairs(base.items, other.items, rule)
        culprits = self._culprits(base, pairs) if pairs else set()
        if culprits or jumping:  # each takes the rest of its collection with it
            owners = list(chain.from_iterable(map(repeat, base.ids, base.lengths)))
            owned = list(zip(base.items.ids, owners, strict=True))
            jumping = jumping.union(owner for id, owner in owned if id in culprits)
            jumping = frozenset(id for id, owner in owned if owner in jumping)
        return gathering(base, self._column(base.items, other.items, rule, jumping))

    def _culprits(self, collections: Collections, items: list[_Pair]) -> set[int]:
        """The ids of items which show that their collection is now another thing."""
        are_points = collections.keys is None and max(collections.lengths) <= SHORT_TUPLE
        deciding, culprits = [], set[int]()
        for base, other, rule in items:
            if are_points or base.form.key in COORDINATES:
                deciding.append((base, other, self._blend.rule_for(base.form.key, rule)))
            if base.form.key in self._blend.identity:
                culprits.update(_changed_ids((base, other, rule)))
        return culprits.union(self._teleported(deciding, together=False))

    def _teleported(self, pairs: list[_Pair], *, together: bool) -> list[int]:
        """The ids of rows that go too far. Coordinates share a pace: a jump is the first in y."""
        moving: list[tuple[Ids, Motion]] = []
        pace = total = 0.0
        for base, other, rule in pairs:
            self._judged[id(base)] = motion = motion_between(base, other, rule)
            pace = max(pace, motion.pace if motion else base.pace)
            if motion and motion.periods is None:
                moving.append((base.ids, motion))
                total = math.hypot(total, *motion.steps)
        if total <= (limit := self._limit(pace)):
            return []
        first_ids = moving[0][0]
        if together and len(moving) > 1 and all(ids is first_ids for ids, _ in moving):
            return list(pick(first_ids, leaping_together([each for _, each in moving], limit)))
        return [id for ids, motion in moving for id in pick(ids, motion.leaping_rows(limit))]

    def _limit(self, pace: float) -> float:
        if self._blend.snap is not None:
            return self._blend.snap * self._reach
        return TELEPORT_STEPS * pace * self._scans or self._first_snap * self._reach


@lru_cache(maxsize=1024)
def _plan_for(blend: Blend, form: Form, rule: Rule, *names: str) -> _Plan | None:
    """None for objects that blend only as a whole."""
    if form.kind is Kind.QUATERNION or form.kind is Kind.OTHER:
        return None
    is_point, rule = form.kind in (Kind.VECTOR, Kind.RECT, Kind.SEQUENCE), rule.inside(form.kind)
    return _Plan(
        {name: blend.rule_for(name, rule, name in form.float_fields) for name in names},
        [name for name in names if is_point or name in COORDINATES],
        [name for name in names if name in blend.identity],
        is_point,
    )


def _twin_of(group: Group, other: Column | None) -> Group | None:
    if isinstance(other, Mixed):
        return other.groups.get(group.form)
    return other if other and other.form is group.form else None


def _leaf_pairs(base: Column, other: Column | None, rule: Rule) -> list[_Pair]:
    if isinstance(base, Mixed):
        return [pair for group in base.groups.values() for pair in _leaf_pairs(group, other, rule)]
    if isinstance(base, Leaves) and isinstance(twin := _twin_of(base, other), Leaves):
        return [(base, twin, rule)]
    return []


def _changed_ids(pair: _Pair) -> Sequence[int]:
    base, other, _ = pair
    if base is other:
        return ()
    ends = align(other.ids, base.ids).rearranged(other.values, base.values)
    return pick(base.ids, rows_where(map(ne, base.values, ends)))


def _moved(motion: Motion, rule: Rule, amount: float) -> list[Any]:
    moved = motion.at(amount)
    if rule is Rule.WHOLE_STEPS:
        return [
            round(x) if type(start) is int else x
            for x, start in zip(moved, motion.starts, strict=True)
        ]
    return moved
