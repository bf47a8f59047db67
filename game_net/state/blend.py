"""Blending game states.

One operation serves every need: `mix(base, start, end, amount)` is `base + (end - start) * amount`
for whatever can blend, and `base` for the rest. With `base` as `start` it interpolates, with `base`
as `end` it extrapolates, and with a prediction as `base` it adds what is left of a correction.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from game_net.state.copying import State, copy_state
from game_net.state.shapes import SCALARS, SHAPES, SPRITE_GROUPS, Kind, declared_fields

_NUMBERS = frozenset({int, float})
_COORDINATES = frozenset("xyz")

# What a field's name says of it: an angle's period, one of these, or None for nothing.
_Rule = float | None
_SMOOTH, _SWITCH, _DEGREES_IF_FLOAT = 0.0, -1.0, -2.0
_Mixer = Callable[[Any, Any, Any, float, float, _Rule], Any]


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
        self._mixers: dict[type, _Mixer] = {}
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
        if cls in _NUMBERS and type(start) in _NUMBERS and type(end) in _NUMBERS:
            mixed = _mix_numbers([base], [start], [end], amount, snap, rule)
            return base if mixed is None else mixed[0]
        if cls is not type(start) or cls is not type(end):
            return copy_state(base)
        if cls not in self._mixers:
            self._mixers[cls] = self._mixer_for(cls)
        return self._mixers[cls](base, start, end, amount, snap, rule)

    def _mixer_for(self, cls: type) -> _Mixer:
        """All that depends only on a value's class is worked out here, once."""
        kind, split, build = SHAPES[cls]
        if kind is Kind.RECORD or kind is Kind.MAPPING:
            return self._field_mixer(cls)
        if kind is Kind.SHARED or kind is Kind.OTHER:
            return lambda base, *_: copy_state(base)

        def mix_items(
            base: Any, start: Any, end: Any, amount: float, snap: float, rule: _Rule
        ) -> Any:
            parts = self._mix_items(kind, split(base), split(start), split(end), amount, snap, rule)
            return copy_state(base) if parts is None else build(parts, base)

        def mix_vector(
            base: Any, start: Any, end: Any, amount: float, snap: float, rule: _Rule
        ) -> Any:
            change = end - start
            if rule or not math.hypot(*change) <= snap:
                return mix_items(base, start, end, amount, snap, rule)
            return base + change * amount  # the engine's own arithmetic is the quickest

        return mix_vector if kind is Kind.VECTOR else mix_items

    def _field_mixer(self, cls: type) -> _Mixer:
        _, split, build = SHAPES[cls]
        rules, mixers, identity = self._rules, self._mixers, self._identity
        floats = {name for name, hint in declared_fields(cls).items() if hint in (float, "float")}

        def mix_fields(
            base: Any, start: Any, end: Any, amount: float, snap: float, rule: _Rule
        ) -> Any:
            starts, ends = split(start), split(end)
            for name in identity:
                if name in starts and starts[name] != ends.get(name):
                    return copy_state(base)

            parts = (starts if base is start else split(base)).copy()
            for name, part in parts.items():
                kind, first, last = type(part), starts.get(name), ends.get(name)
                if first is last and kind in SCALARS:
                    continue
                if kind is type(first) is type(last) and name not in rules:  # the usual cases
                    if kind is float and not rule and -snap <= (change := last - first) <= snap:
                        parts[name] = part + change * amount
                        continue
                    if kind in mixers:
                        parts[name] = mixers[kind](part, first, last, amount, snap, rule)
                        continue
                if kind in _NUMBERS and first == last:
                    continue
                if name in _COORDINATES and _leaps(first, last, snap):
                    return copy_state(base)

                own_rule = rules.get(name, rule)
                if own_rule == _DEGREES_IF_FLOAT:
                    own_rule = 360.0 if name in floats or float in (kind, type(last)) else rule
                elif own_rule is None and name in floats:  # even while it holds an int
                    own_rule = _SMOOTH
                if own_rule != _SWITCH:
                    parts[name] = self._mix(part, first, last, amount, snap, own_rule)
                elif name != SPRITE_GROUPS:
                    parts[name] = copy_state(part)
            return build(parts, base)

        return mix_fields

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


def _names(given: Iterable[str]) -> list[str]:
    return given.replace(",", " ").split() if isinstance(given, str) else list(given)
