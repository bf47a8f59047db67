"""What blends, and blending two live states.

One operation serves every need: `mix(base, start, end, amount)` is `base + (end - start) * amount`
for whatever can blend, and `base` for the rest. With `base` as `start` it interpolates, and with a
prediction as `base` it adds what is left of a correction. Pictures follow the same rules.
"""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import chain
from typing import Any

from game_net.state.copying import State, copy_state, find_difference
from game_net.state.shapes import SCALARS, SHAPES, SPRITE_GROUPS, Kind, float_fields, id_of

COORDINATES = frozenset("xyz")
TELEPORT_STEPS = 6.0  # a dash or a knock is up to this many times the quickest steady step
FIRST_SNAP = 200.0  # right for pixels, and used only until something has been seen to move

_NUMBERS = frozenset({int, float})
_UNBLENDED, _NAMED = (Kind.SHARED, Kind.OTHER), (Kind.RECORD, Kind.MAPPING)
_ANGLE_NAMES = ("angle", "heading", "rotation")
_RADIANS_REACH = math.tau * 1.001


class Rule(Enum):
    """What a field's name or declared type says of the numbers in it."""

    AS_TYPED = auto()  # floats blend and ints switch
    SMOOTH = auto()  # ints blend too
    WHOLE_STEPS = auto()  # ints blend, and stay ints
    SWITCH = auto()
    DEGREES = auto()
    RADIANS = auto()
    ANGLE = auto()  # in whichever unit the values suggest
    ANGLE_IF_FLOAT = auto()

    def __init__(self, _: int) -> None:
        self.is_angle = self.name in ("DEGREES", "RADIANS", "ANGLE", "ANGLE_IF_FLOAT")
        self.blends_ints = self.name not in ("AS_TYPED", "SWITCH", "ANGLE_IF_FLOAT")

    def inside(self, kind: Kind) -> "Rule":
        return Rule.WHOLE_STEPS if kind is Kind.RECT else self


class Blend:
    """Says how states blend. Each argument but `snap` names fields or dict keys, at any depth.

    Floats, vectors, rects and quaternions blend; ints and everything else switch.

    - `degrees`, `radians`: angles, which turn the short way round.
    - `smooth`: ints that should blend. `switch`: floats that should not.
    - `identity`: when one of these changes, its object is another thing and jumps into place.
    - `snap`: a move longer than this, in the game's own units, is a teleport and also jumps. By
      default it follows how fast things have been moving.
    """

    def __init__(
        self,
        *,
        degrees: Iterable[str] = (),
        radians: Iterable[str] = (),
        smooth: Iterable[str] = (),
        switch: Iterable[str] = (),
        identity: Iterable[str] = (),
        snap: float | None = None,
    ) -> None:
        if not (snap is None or snap > 0):
            raise ValueError(f"snap must be above 0, not {snap!r}")
        self.snap = snap
        self.identity = frozenset({"id", *_names(identity)})
        self._rules: dict[Any, Rule] = {
            **dict.fromkeys(_ANGLE_NAMES, Rule.ANGLE_IF_FLOAT),
            **dict.fromkeys(("hpr", *_names(degrees)), Rule.DEGREES),
            **dict.fromkeys(_names(radians), Rule.RADIANS),
            **dict.fromkeys(_names(smooth), Rule.SMOOTH),
            **dict.fromkeys((SPRITE_GROUPS, *_names(switch)), Rule.SWITCH),
        }
        self.names = frozenset({*self._rules, *self.identity, *COORDINATES})
        """Every name that makes a difference."""

    def rule_for(self, name: Any, outer: Rule, is_declared_float: bool = False) -> Rule:
        rule = self._rules.get(name, outer)
        if not is_declared_float:
            return rule
        if rule is Rule.AS_TYPED:  # even while it holds an int
            return Rule.SMOOTH
        return Rule.ANGLE if rule is Rule.ANGLE_IF_FLOAT else rule

    def mix(
        self, base: State, start: Any, end: Any, amount: float, usual_snap: float = FIRST_SNAP
    ) -> State:
        """A new state: `base`, moved by `amount` of the way from `start` to `end`.

        `usual_snap` is the caller's estimate, for a `Blend` that was given no `snap`.
        """
        mixed: State = self._mix(base, start, end, amount, self.snap or usual_snap, Rule.AS_TYPED)
        return mixed

    def _mix(self, base: Any, start: Any, end: Any, amount: float, snap: float, rule: Rule) -> Any:
        cls = type(base)
        if cls in _NUMBERS and type(start) in _NUMBERS and type(end) in _NUMBERS:
            is_near = rule.is_angle or abs(end - start) <= snap
            return _mix_number(base, start, end, amount, rule) if is_near else base
        kind, split, build = SHAPES[cls]
        if not cls is type(start) is type(end) or kind in _UNBLENDED:
            return copy_state(base)
        if kind is Kind.VECTOR and not rule.is_angle:  # the engine's arithmetic is the quickest
            change = end - start
            return base + change * amount if math.hypot(*change) <= snap else copy_state(base)
        mix_parts = self._mix_fields if kind in _NAMED else self._mix_items
        parts = mix_parts(cls, split(base), split(start), split(end), amount, snap, rule)
        return copy_state(base) if parts is None else build(parts, base)

    def _mix_fields(
        self,
        cls: type,
        bases: dict[Any, Any],
        starts: dict[Any, Any],
        ends: dict[Any, Any],
        amount: float,
        snap: float,
        rule: Rule,
    ) -> Any:
        """The blended fields, or None if the whole object jumps."""
        parts, floats = bases.copy(), float_fields(cls)
        for name, part in bases.items():
            first, last = starts.get(name), ends.get(name)
            if first is last and type(part) in SCALARS:
                continue
            if name in self.identity and find_difference(first, last):
                return None
            if name in COORDINATES and _leaps(first, last, snap):
                return None
            own_rule = self.rule_for(name, rule, name in floats)
            if own_rule is not Rule.SWITCH:
                parts[name] = self._mix(part, first, last, amount, snap, own_rule)
            elif name != SPRITE_GROUPS:
                parts[name] = copy_state(part)
        return parts

    def _mix_items(
        self,
        cls: type,
        bases: list[Any],
        starts: list[Any],
        ends: list[Any],
        amount: float,
        snap: float,
        rule: Rule,
    ) -> Any:
        """The blended items, or None if they switch."""
        kind = SHAPES[cls].kind
        if kind is Kind.QUATERNION:
            return _mix_quaternions(bases, starts, ends, amount)
        if kind is not Kind.SEQUENCE:
            return _mix_numbers(bases, starts, ends, amount, snap, rule.inside(kind))
        are_scalars = SCALARS.issuperset(map(type, chain(bases, starts, ends)))
        if are_scalars and starts == ends:  # a row of tiles
            return bases
        if bases and id_of(bases[0]) is not None:  # a list of entities, which come and go
            ids = list(map(id_of, bases))
            starts, ends = _in_order(ids, starts), _in_order(ids, ends)
        if not len(bases) == len(starts) == len(ends):
            return None
        if len(bases) <= 3 and _NUMBERS.issuperset(map(type, bases + starts + ends)):  # a point
            return _mix_numbers(bases, starts, ends, amount, snap, rule)
        trios = zip(bases, starts, ends, strict=True)
        return [self._mix(base, start, end, amount, snap, rule) for base, start, end in trios]


def period_of(rule: Rule, start: float, end: float, pace: float = 0.0) -> float:
    """A whole turn, in this angle's unit. `pace` is its usual step, if that is known.

    The two units differ only when an angle goes most of the way from one end of the radians' range
    to the other. Radians do that when they wrap; degrees only if they are turning that fast.
    """
    if rule is Rule.DEGREES or rule is Rule.RADIANS:
        return 360.0 if rule is Rule.DEGREES else math.tau
    if pace:
        wraps = abs(end - start) > 1.5 * pace
    else:
        wraps = abs(end - start) > 1.5 * math.pi and bool(start % 1 or end % 1)
    return math.tau if wraps and max(abs(start), abs(end)) < _RADIANS_REACH else 360.0


def turn_between(start: float, end: float, period: float) -> float:
    """The short way round."""
    return math.remainder(end - start, period)


def crosses_zero(start: float, end: float, period: float) -> bool:
    """Whether an angle that is kept from 0 to a whole turn wraps on the way."""
    return abs(end - start) > period / 2 and min(start, end) >= 0


def _mix_numbers(
    bases: list[Any], starts: list[Any], ends: list[Any], amount: float, snap: float, rule: Rule
) -> list[Any] | None:
    """Numbers that move together, or None if they teleport."""
    if not rule.is_angle and not math.dist(starts, ends) <= snap:
        return None
    return [_mix_number(*trio, amount, rule) for trio in zip(bases, starts, ends, strict=True)]


def _mix_number(base: float, start: float, end: float, amount: float, rule: Rule) -> float:
    if start == end or (type(start) is type(end) is int and not rule.blends_ints):
        return base
    if not rule.is_angle:
        mixed = base + (end - start) * amount
        return round(mixed) if rule is Rule.WHOLE_STEPS and type(base) is int else mixed
    if not math.isfinite(end - start):
        return base
    period = period_of(rule, start, end)
    angle = base + turn_between(start, end, period) * amount
    return angle % period if crosses_zero(start, end, period) else angle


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


def _in_order(ids: list[Any], items: list[Any]) -> list[Any]:
    by_id = {id_of(item): item for item in items}
    return [by_id.get(item_id) for item_id in ids]


def _names(given: Iterable[str]) -> list[str]:
    return given.replace(",", " ").split() if isinstance(given, str) else list(given)
