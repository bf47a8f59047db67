"""Copying and comparing game states."""

import copy
from collections.abc import Iterable
from operator import is_not
from typing import TYPE_CHECKING, Any

from game_net.state.shapes import SCALARS, SHAPES, SPRITE_GROUPS, Kind

if TYPE_CHECKING:  # with a default, so that `Interpolator()` needs no annotation
    from typing_extensions import TypeVar

    State = TypeVar("State", default=Any)
else:
    from typing import TypeVar

    State = TypeVar("State")

# Looking up an enum's member is slow, and a frame makes many copies.
_SHARED, _OTHER, _SEQUENCE = Kind.SHARED, Kind.OTHER, Kind.SEQUENCE
_RECORD, _MAPPING, _VECTOR = Kind.RECORD, Kind.MAPPING, Kind.VECTOR
_NUMBER = int, float


def copy_state(state: State) -> State:
    """A deep copy that shares an engine's resources, such as Surfaces, Sounds and Groups.

    An object that is held in two places is one object in the copy too.
    """
    try:
        copied: State = _copy(state, {})
    except RecursionError:
        raise ValueError(
            f"this {type(state).__name__} refers back to itself, so it cannot be a state: keep "
            "references to the game or to other players outside it, or store their ids"
        ) from None
    return copied


def _copy(value: Any, copies: dict[int, tuple[Any, Any]]) -> Any:
    """`copies` keeps each original too, so that no id is used twice."""
    kind, split, build = SHAPES[cls := type(value)]
    if kind is _SHARED or (cls is tuple and SCALARS.issuperset(map(type, value))):
        return value
    if id(value) in copies:
        return copies[id(value)][0]
    if kind is _RECORD or kind is _MAPPING:
        parts = split(value).copy()
        for name, part in parts.items():
            if type(part) not in SCALARS and name != SPRITE_GROUPS:
                parts[name] = _copy(part, copies)
        copied = build(parts, value)
    elif kind is _VECTOR:
        copied = cls(value)
    elif kind is _OTHER:
        copied = copy.deepcopy(value)
    elif kind is not _SEQUENCE or SCALARS.issuperset(map(type, value)):
        copied = build(split(value), value)
    else:
        copied = build([_copy(part, copies) for part in value], value)
    copies[id(value)] = copied, value
    return copied


def find_difference(a: Any, b: Any, tolerance: float | None = 0.0) -> str | None:
    """Where two states first differ, as in `.pos[0]: 1.5 against 2.0`; None if they agree.

    With a `tolerance` of None, the types of numbers and the order of keys count too.
    """
    if a is b:
        return None
    if isinstance(a, _NUMBER) and isinstance(b, _NUMBER):
        is_close = tolerance is not None and abs(a - b) <= tolerance
        is_same = (a == b or (a != a and b != b)) and (tolerance is not None or type(a) is type(b))
        return None if is_close or is_same else f": {a!r} against {b!r}"
    kind, split, _ = SHAPES[type(a)]
    if type(a) is not type(b) or kind is _SHARED or kind is _OTHER:
        is_same = _comparable(a) == _comparable(b) and (tolerance is not None or type(a) is type(b))
        return None if is_same else f": {a!r} against {b!r}"

    ours, theirs = split(a), split(b)
    if kind is _VECTOR and ours == theirs:
        return None
    names: Iterable[Any] = ours if type(ours) is dict else range(len(ours))
    if len(ours) != len(theirs) or (type(ours) is dict and ours.keys() != theirs.keys()):
        return f": {ours!r} against {theirs!r}"
    if kind is _MAPPING and tolerance is None and list(ours) != list(theirs):
        return f": the order {list(ours)!r} against {list(theirs)!r}"
    if type(ours) is list and not any(map(is_not, ours, theirs)):  # a row of tiles
        return None
    for name in names:
        part, other = ours[name], theirs[name]
        if type(part) is type(other) in SCALARS and part == other:
            continue
        if name != SPRITE_GROUPS and (found := find_difference(part, other, tolerance)):
            return f".{name}{found}" if kind is _RECORD else f"[{name!r}]{found}"
    return None


def _comparable(value: Any) -> Any:
    """`==` says nothing useful of an array or a random generator, but does of its contents."""
    contents = getattr(value, "tolist", None) or getattr(value, "getstate", None)
    return contents() if contents else value
