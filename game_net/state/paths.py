"""Where things are inside a state: a fault, a loop, or an object that is held twice."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import force_setattr

from game_net.state.shapes import SCALARS, SHAPES, SPRITE_GROUPS, Kind

Path = tuple[Any, ...]
"""The field names, keys and indexes that lead to a part."""
Aliases = tuple[tuple[Path, Path], ...]
IsHidden = Callable[[Any, Any], bool]


def parts_of(value: Any) -> list[tuple[Any, Any]]:
    """Each part, with the name, key or index that leads to it."""
    kind, split, _ = SHAPES[type(value)]
    if kind is Kind.RECORD or kind is Kind.MAPPING:
        return [(name, part) for name, part in split(value).items() if name != SPRITE_GROUPS]
    return list(enumerate(value)) if kind is Kind.SEQUENCE else []


def step_text(holder: Any, step: Any) -> str:
    """One step of a path as Python would write it: `.pos` or `['boss']`."""
    if SHAPES[type(holder)].kind is Kind.RECORD:
        return f".{step.removeprefix('_Sprite__')}"
    return f"[{step!r:.40}]"


def find_fault(value: Any, check: Callable[[Any], object]) -> tuple[str, Exception] | None:
    """The path of the first part that refers back to itself, or for which `check` raises."""
    done: dict[int, Any] = {}  # it keeps them, so that no id is used twice
    inside: set[int] = set()

    def visit(part: Any, path: str) -> tuple[str, Exception] | None:
        if id(part) in inside:
            return path, ValueError(
                f"this {type(part).__name__} refers back to itself: keep references to the game or "
                "to other entities outside it, or store their keys"
            )
        if id(part) in done:
            return None
        try:
            check(part)
        except (TypeError, ValueError) as error:
            return path, error
        inside.add(id(part))
        for step, inner in parts_of(part):
            if fault := visit(inner, path + step_text(part, step)):
                return fault
        inside.remove(id(part))
        done[id(part)] = part
        return None

    try:
        return visit(value, "")
    except RecursionError:
        return None


def has_loop(values: list[Any]) -> bool:
    done: dict[int, Any] = {}

    def visit(value: Any, inside: frozenset[int]) -> bool:
        if id(value) in done:
            return False
        found = id(value) in inside or any(
            visit(part, inside | {id(value)}) for _, part in _inner_objects(value)
        )
        done[id(value)] = value
        return found

    return visit(values, frozenset())


def find_aliases(state: Any, is_hidden: IsHidden | None = None) -> Aliases:
    """For each object that is held more than once: where it is first, and where it is again."""
    return tuple(_aliases_in(state, (), {}, is_hidden))


def _aliases_in(
    value: Any, path: Path, seen: dict[int, tuple[Path, Any]], is_hidden: IsHidden | None
) -> Iterator[tuple[Path, Path]]:
    """`seen` keeps each object too, so that no id is used twice."""
    for step, part in _inner_objects(value):
        if is_hidden and is_hidden(value, step):
            continue
        if id(part) in seen and not isinstance(part, tuple):
            yield seen[id(part)][0], (*path, step)
        else:
            seen[id(part)] = (*path, step), part
            yield from _aliases_in(part, (*path, step), seen, is_hidden)


def link_aliases(state: Any, aliases: Aliases) -> Any:
    """The state, with one object again in the places where `find_aliases` found one."""
    for first, again in aliases:
        held = state
        for step in first:
            held = SHAPES[type(held)].split(held)[step]
        state = _with_part(state, again, held)
    return state


def _with_part(holder: Any, path: Path, part: Any) -> Any:
    if not path:
        return part
    kind, split, build = SHAPES[type(holder)]
    parts, step = split(holder), path[0]
    inner = _with_part(parts[step], path[1:], part)
    if inner is parts[step]:
        return holder
    if isinstance(holder, tuple):
        parts[step] = inner
        return build(parts, holder)
    if kind is Kind.RECORD and hasattr(holder, "__struct_fields__"):
        force_setattr(holder, step, inner)
    elif kind is Kind.RECORD:
        object.__setattr__(holder, step, inner)
    else:
        holder[step] = inner
    return holder


def _inner_objects(value: Any) -> Iterator[tuple[Any, Any]]:
    """The parts that could be changed in place, or hold some that could."""
    if type(value) in (list, tuple) and SCALARS.issuperset(map(type, value)):  # a row of tiles
        return
    for step, part in parts_of(value):
        if type(part) not in SCALARS and SHAPES[type(part)].kind is not Kind.SHARED:
            yield step, part
