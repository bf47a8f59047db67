"""Blending game states.

One operation serves every need: `mix(base, start, end, amount)` is `base + (end - start) * amount`
for whatever can blend, and `base` for the rest. With `base` as `start` it interpolates, with `base`
as `end` it extrapolates, and with a prediction as `base` it adds what is left of a correction.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from game_net.netcode.shapes import SHAPES, SPRITE_GROUPS, Kind, Shape, declared_fields
from game_net.netcode.states import State, copy_state

_NUMBERS = frozenset({int, float})
_NEVER_BLEND = frozenset({type(None), bool, str, bytes})
_COORDINATES = frozenset("xyz")

# What a field's name says of it: an angle's period, one of these, or None for nothing.
_Rule = float | None
_SMOOTH, _SWITCH, _DEGREES_IF_FLOAT = 0.0, -1.0, -2.0


class Blend:
    """Says how states blend. Each argument but `snap` names fields or dict keys, at any depth.

    Floats, vectors, rects and quaternions blend; ints and everything else switch.

    - `degrees`, `radians`: angles, which turn the short way round.
    - `smooth`: ints that should blend. `switch`: floats that should not.
    - `identity`: when one of these changes, its object is another thing and jumps into place.
    - `snap`: a move longer than this, in the game's own units, is a teleport and also jumps.
    """

    def __init__(
        self,
        *,
        degrees: Iterable[str] = (),
        radians: Iterable[str] = (),
        smooth: Iterable[str] = (),
        switch: Iterable[str] = (),
        identity: Iterable[str] = (),
        snap: float = 200.0,
    ) -> None:
        if not snap > 0:
            raise ValueError(f"snap must be above 0, not {snap!r}")
        self.snap = snap
        self._identity = ("id", *_names(identity))
        self._rules: dict[Any, _Rule] = {
            # Harmless if they hold radians, which never differ by 180.
            **dict.fromkeys(("angle", "heading", "rotation"), _DEGREES_IF_FLOAT),
            **dict.fromkeys(("hpr", *_names(degrees)), 360.0),
            **dict.fromkeys(_names(radians), math.tau),
            **dict.fromkeys(_names(smooth), _SMOOTH),
            **dict.fromkeys((SPRITE_GROUPS, *_names(switch)), _SWITCH),
        }

    def mix(self, base: State, start: Any, end: Any, amount: float, reach: float = 1.0) -> State:
        """A new state: `base`, moved by `amount` of the way from `start` to `end`.

        `reach` stretches `snap`, for states that are far apart in time.
        """
        mixed: State = self._mix(base, start, end, amount, self.snap * reach, None)
        return mixed

    def _mix(self, base: Any, start: Any, end: Any, amount: float, snap: float, rule: _Rule) -> Any:
        cls = type(base)
        if cls is type(start) is type(end):
            shape = SHAPES[cls]
            kind = shape.kind
            if kind is Kind.RECORD or kind is Kind.MAPPING:
                return self._mix_fields(shape, base, start, end, amount, snap, rule)
            if kind is not Kind.SHARED and kind is not Kind.OTHER:
                parts = self._mix_items(
                    kind,
                    shape.split(base),
                    shape.split(start),
                    shape.split(end),
                    amount,
                    snap,
                    rule,
                )
                return copy_state(base) if parts is None else shape.build(parts, base)
        if _NUMBERS.issuperset((cls, type(start), type(end))):
            mixed = _mix_numbers([base], [start], [end], amount, snap, rule)
            return base if mixed is None else mixed[0]
        return copy_state(base)

    def _mix_fields(
        self, shape: Shape, base: Any, start: Any, end: Any, amount: float, snap: float, rule: _Rule
    ) -> Any:
        _, split, build = shape
        starts, ends, rules = split(start), split(end), self._rules
        for name in self._identity:
            if starts.get(name) != ends.get(name):
                return copy_state(base)

        parts = split(base).copy()
        for name, part in parts.items():
            cls = type(part)
            if cls in _NEVER_BLEND:
                continue
            first, last = starts.get(name), ends.get(name)
            if cls is float and type(first) is type(last) is float and name not in rules:
                change = last - first  # the usual case, kept out of a call
                if -snap <= change <= snap:
                    parts[name] = part + change * amount
                elif name in _COORDINATES:
                    return copy_state(base)
            elif cls not in _NUMBERS or first != last:
                own_rule = rules.get(name, rule)
                declared_float = cls is int and name in _float_fields(base.__class__)
                if own_rule == _DEGREES_IF_FLOAT:
                    own_rule = 360.0 if declared_float or float in (cls, type(last)) else rule
                elif own_rule is None and declared_float:
                    own_rule = _SMOOTH
                if own_rule == _SWITCH:
                    parts[name] = part if name == SPRITE_GROUPS else copy_state(part)
                elif name in _COORDINATES and _leaps(first, last, snap):
                    return copy_state(base)
                else:
                    parts[name] = self._mix(part, first, last, amount, snap, own_rule)
        return build(parts, base)

    def _mix_items(
        self,
        kind: Kind,
        bases: list[Any],
        starts: list[Any],
        ends: list[Any],
        amount: float,
        snap: float,
        rule: _Rule,
    ) -> list[Any] | None:
        """The blended items, or None if they switch."""
        if kind is Kind.VECTOR:
            return _mix_numbers(bases, starts, ends, amount, snap, rule)
        if kind is Kind.QUATERNION:
            return _mix_quaternions(bases, starts, ends, amount)
        if kind is Kind.RECT:
            mixed = _mix_numbers(bases, starts, ends, amount, snap, _SMOOTH)
            return [round(side) for side in mixed] if mixed and type(bases[0]) is int else mixed

        if bases and _id_of(bases[0]) is not None:  # a list of entities, which come and go
            ids = list(map(_id_of, bases))
            starts, ends = _in_order(ids, starts), _in_order(ids, ends)
        if not len(bases) == len(starts) == len(ends):
            return None
        if len(bases) <= 3 and _NUMBERS.issuperset(map(type, bases + starts + ends)):  # a point
            return _mix_numbers(bases, starts, ends, amount, snap, rule)
        trios = zip(bases, starts, ends, strict=True)
        return [self._mix(base, start, end, amount, snap, rule) for base, start, end in trios]


def _mix_numbers(
    bases: list[Any], starts: list[Any], ends: list[Any], amount: float, snap: float, rule: _Rule
) -> list[Any] | None:
    """Numbers that move together, or None if they teleport."""
    trios = zip(bases, starts, ends, strict=True)
    if rule:
        return [_mix_angle(base, start, end, amount, rule) for base, start, end in trios]
    if not math.dist(starts, ends) <= snap:
        return None
    return [
        base if rule is None and type(start) is type(end) is int else base + (end - start) * amount
        for base, start, end in trios
    ]


def _mix_angle(base: float, start: float, end: float, amount: float, period: float) -> float:
    if not math.isfinite(end - start):
        return base
    turn = (end - start + period / 2) % period - period / 2
    angle = base + turn * amount
    crosses_zero = abs(end - start) > period / 2 and min(start, end) >= 0
    return angle % period if crosses_zero else angle


def _mix_quaternions(
    base: Sequence[float], start: Sequence[float], end: Sequence[float], amount: float
) -> list[float]:
    w, *axis = _multiply([start[0], -start[1], -start[2], -start[3]], end)
    sine = math.hypot(*axis)
    half_turn = math.copysign(math.atan2(sine, abs(w)), w) * amount  # the short way round
    scale = math.sin(half_turn) / sine if sine else 0.0
    return _multiply(base, [math.cos(half_turn), *(part * scale for part in axis)])


def _multiply(p: Sequence[float], q: Sequence[float]) -> list[float]:
    return [
        p[0] * q[0] - p[1] * q[1] - p[2] * q[2] - p[3] * q[3],
        p[0] * q[1] + p[1] * q[0] + p[2] * q[3] - p[3] * q[2],
        p[0] * q[2] - p[1] * q[3] + p[2] * q[0] + p[3] * q[1],
        p[0] * q[3] + p[1] * q[2] - p[2] * q[1] + p[3] * q[0],
    ]


def _leaps(start: Any, end: Any, snap: float) -> bool:
    return type(start) in _NUMBERS and type(end) in _NUMBERS and abs(end - start) > snap


def _id_of(item: Any) -> int | str | None:
    found = item.get("id") if isinstance(item, dict) else getattr(item, "id", None)
    return found if isinstance(found, int | str) else None


def _in_order(ids: list[Any], items: list[Any]) -> list[Any]:
    by_id = {_id_of(item): item for item in items}
    return [by_id.get(item_id) for item_id in ids]


@cache
def _float_fields(cls: type) -> frozenset[str]:
    """Fields declared `float` blend even while they hold ints."""
    declared = declared_fields(cls)
    return frozenset(name for name in declared if declared[name] in (float, "float"))


def _names(given: Iterable[str]) -> list[str]:
    return given.replace(",", " ").split() if isinstance(given, str) else list(given)
