"""Copying and comparing game states."""

import copy
from collections.abc import Iterable
from typing import Any, TypeVar

from game_net.state.shapes import SCALARS, SHAPES, SPRITE_GROUPS, Kind

State = TypeVar("State")
_KEYED = (Kind.RECORD, Kind.MAPPING)


def copy_state(state: State) -> State:
    """A deep copy that shares an engine's resources, such as Surfaces, Sounds and Groups."""
    try:
        copied: State = _copy(state)
    except RecursionError:
        raise ValueError(
            f"this {type(state).__name__} refers back to itself, so it cannot be a state: keep "
            "references to the game or to other players outside it, or store their ids"
        ) from None
    return copied


def _copy(value: Any) -> Any:
    kind, split, build = SHAPES[type(value)]
    if kind in _KEYED:
        parts = split(value).copy()
        for name, part in parts.items():
            if type(part) not in SCALARS and name != SPRITE_GROUPS:
                parts[name] = _copy(part)
        return build(parts, value)
    if kind is Kind.SHARED:
        return value
    if kind is Kind.OTHER:
        return copy.deepcopy(value)
    return build([part if type(part) in SCALARS else _copy(part) for part in split(value)], value)


def find_difference(a: Any, b: Any, tolerance: float = 0.0) -> str | None:
    """Where two states first differ, as in `.pos[0]: 1.5 against 2.0`; None if they agree."""
    if a is b:
        return None
    if isinstance(a, int | float) and isinstance(b, int | float):
        both_nan = a != a and b != b
        return None if a == b or abs(a - b) <= tolerance or both_nan else f": {a!r} against {b!r}"
    kind, split, _ = SHAPES[type(a)]
    if type(a) is not type(b) or kind is Kind.SHARED or kind is Kind.OTHER:
        return None if _comparable(a) == _comparable(b) else f": {a!r} against {b!r}"

    ours, theirs = split(a), split(b)
    names: Iterable[Any] = ours if type(ours) is dict else range(len(ours))
    if len(ours) != len(theirs) or (type(ours) is dict and ours.keys() != theirs.keys()):
        return f": {ours!r} against {theirs!r}"
    for name in names:
        if name != SPRITE_GROUPS and (
            found := find_difference(ours[name], theirs[name], tolerance)
        ):
            return f".{name}{found}" if kind is Kind.RECORD else f"[{name!r}]{found}"
    return None


def _comparable(value: Any) -> Any:
    """`==` says nothing useful of an array or a random generator, but does of its contents."""
    contents = getattr(value, "tolist", None) or getattr(value, "getstate", None)
    return contents() if contents else value
