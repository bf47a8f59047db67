"""The way from one picture to another: which rows blend, and which jump."""

from collections.abc import Sequence
from itertools import chain, repeat
from operator import ne, pos
from typing import Any, NamedTuple

from game_net.state.blend import COORDINATES, TELEPORT_STEPS, Blend, Rule
from game_net.state.pictures.alignment import align, differing_rows, pick, replaced, rows_where
from game_net.state.pictures.columns import Collections, Column, Leaves, Mixed, Records, groups_of
from game_net.state.pictures.forms import SHORT_TUPLE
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


class _Pair(NamedTuple):
    base: Leaves
    other: Leaves
    rule: Rule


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
        others = groups_of(other)
        painters = []
        for form, group in groups_of(base).items():
            twin, own_rule = others.get(form, group), self._blend.rule_for(form.key, rule)
            if twin is group or own_rule is Rule.SWITCH:
                painters.append(still(group))
            elif isinstance(group, Leaves) and isinstance(twin, Leaves):
                painters.append(self._leaves(group, twin, own_rule, jumping))
            elif isinstance(group, Records) and isinstance(twin, Records):
                painters.append(self._records(group, twin, own_rule, jumping))
            else:
                assert isinstance(group, Collections) and isinstance(twin, Collections)
                painters.append(self._collections(group, twin, own_rule, jumping))
        return interleaving(base, painters) if isinstance(base, Mixed) else painters[0]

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
        if form.kind is Kind.QUATERNION or form.kind is Kind.OTHER:
            return self._whole_objects(base, other, jumping)
        is_point = form.kind in (Kind.VECTOR, Kind.RECT, Kind.SEQUENCE)
        rule = rule.inside(form.kind)
        rules = {n: self._blend.rule_for(n, rule, n in form.float_fields) for n in fields}
        deciding = [n for n in fields if n in twins and (is_point or n in COORDINATES)]
        pairs = [pair for n in deciding for pair in _leaf_pairs(fields[n], twins[n], rules[n])]
        jumping = jumping.union(self._teleported(pairs, together=is_point))
        for name in self._blend.identity & fields.keys() & twins.keys():
            jumping = jumping.union(
                *map(_changed_ids, _leaf_pairs(fields[name], twins[name], rule))
            )
        if form.kind is Kind.VECTOR and (painter := self._few_vectors(base, other, pairs, jumping)):
            return painter
        painters = [self._column(f, twins.get(n, f), rules[n], jumping) for n, f in fields.items()]
        return building(base, painters)

    def _few_vectors(
        self, base: Records, other: Records, pairs: list[_Pair], jumping: Jumping
    ) -> Painter | None:
        """For a long column of vectors in which most are still. None for any other."""
        if len(base.ids) < SPARSE**2 or not all(a.ids is b.ids is base.ids for a, b, _ in pairs):
            return None
        changes = (differing_rows(a.values, b.values) for a, b, _ in pairs if a is not b)
        rows = sorted(set(chain.from_iterable(changes)))
        is_sparse = len(rows) * SPARSE < len(base.ids) and len(pairs) == len(base.fields)
        if not (is_sparse and (originals := originals_of(base))):
            return None
        build = base.form.builder(())
        arrived = build(*[pick(pair.other.values, rows) for pair in pairs])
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
        are_points = base.keys is None and max(base.lengths) <= SHORT_TUPLE
        pairs = _leaf_pairs(base.items, other.items, rule)
        keyed = [_Pair(a, b, self._blend.rule_for(a.form.key, rule)) for a, b, _ in pairs]
        deciding = [pair for pair in keyed if are_points or pair.base.form.key in COORDINATES]
        culprits = set(self._teleported(deciding, together=False))
        culprits.update(
            *(_changed_ids(pair) for pair in pairs if pair.base.form.key in self._blend.identity)
        )
        if culprits or jumping:  # each takes the rest of its collection with it
            owners = list(chain.from_iterable(map(repeat, base.ids, base.lengths)))
            owned = list(zip(base.items.ids, owners, strict=True))
            jumping = jumping.union(owner for id, owner in owned if id in culprits)
            jumping = frozenset(id for id, owner in owned if owner in jumping)
        return gathering(base, self._column(base.items, other.items, rule, jumping))

    def _teleported(self, pairs: list[_Pair], *, together: bool) -> list[int]:
        """The ids of rows that go too far. Coordinates share a pace: a jump is the first in y."""
        moving: list[tuple[Leaves, Motion]] = []
        for base, other, rule in pairs:
            if motion := motion_between(base, other, rule):
                moving.append((base, motion))
            self._judged[id(base)] = motion
        if not moving:
            return []
        paces = [motion.pace for _, motion in moving] + [base.pace for base, _, _ in pairs]
        limit, ids = self._limit(max(paces)), moving[0][0].ids
        if together and len(moving) > 1 and all(base.ids is ids for base, _ in moving):
            return list(pick(ids, leaping_together([motion for _, motion in moving], limit)))
        return [id for base, motion in moving for id in pick(base.ids, motion.leaping_rows(limit))]

    def _limit(self, pace: float) -> float:
        if self._blend.snap is not None:
            return self._blend.snap * self._reach
        return TELEPORT_STEPS * pace * self._scans or self._first_snap * self._reach


def _leaf_pairs(base: Column, other: Column, rule: Rule) -> list[_Pair]:
    others = groups_of(other)
    return [
        _Pair(group, twin, rule)
        for form, group in groups_of(base).items()
        if isinstance(group, Leaves) and isinstance(twin := others.get(form), Leaves)
    ]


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
