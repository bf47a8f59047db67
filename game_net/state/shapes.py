"""How each kind of value in a game's state comes apart and goes back together.

Copying, comparing, blending and encoding all work on a value's *parts*, so this is the only module
that knows about dataclasses, slots or an engine's vectors. It imports no engine: it knows their
types by name.
"""

import copy
import dataclasses
import inspect
import numbers
import re
import sys
import typing
from collections import deque
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from operator import attrgetter
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import msgspec


class Kind(Enum):
    SHARED = auto()  # immutable, or an engine's resource such as a Surface
    OTHER = auto()  # mutable and with no parts that we know: sets, arrays, Random
    MAPPING = auto()  # the parts are a dict
    RECORD = auto()  # the parts are a dict of field names
    SEQUENCE = auto()  # the parts, here and below, are a list
    VECTOR = auto()
    RECT = auto()  # and Panda3D's vectors of ints: they blend in whole steps
    QUATERNION = auto()
    NUMBERS = auto()  # a matrix or a colour


class Shape(NamedTuple):
    kind: Kind
    split: Callable[[Any], Any] = list
    """A value's parts. They may be its live insides, so do not change them."""
    build: Callable[[Any, Any], Any] = lambda parts, like: like
    """A new value from parts, which it may keep, and a value to take after."""


SCALARS = frozenset({type(None), bool, int, float, str, bytes})
NESTING = 32
TOO_DEEP = f"the data is nested more than {NESTING} deep, or refers back to itself"
SPRITE_GROUPS = "_Sprite__g"  # a Sprite's links to the Groups that hold it: not part of its state

_ENGINE_MODULES = re.compile(r"(pygame|panda3d|direct)\b(?!\.examples)")
GEOMETRY = {
    Kind.VECTOR: re.compile(r"Vector[23]|L(Vector|Point|VecBase)[234][fd]"),
    Kind.RECT: re.compile(r"F?Rect|L(Vector|Point|VecBase)[234]i"),
    Kind.QUATERNION: re.compile(r"L(Quaternion|Rotation|Orientation)[fd]"),
    Kind.NUMBERS: re.compile(r"Color|LMatrix[34][fd]"),
}


@lru_cache
def geometry_kind(class_name: str) -> Kind | None:
    """The kind of the engine's class with this name, if it is a vector or the like."""
    return next((kind for kind, names in GEOMETRY.items() if names.fullmatch(class_name)), None)


def engine_of(class_name: str) -> ModuleType | None:
    """The module with that vector or the like, if this program has imported it."""
    return sys.modules.get("panda3d.core" if class_name.startswith("L") else "pygame")


def build_geometry(class_name: str, parts: Sequence[Any]) -> Any:
    """The engine's vector or the like; a tuple in a program without that engine."""
    try:
        return getattr(engine_of(class_name), class_name)(*parts)
    except (AttributeError, TypeError, ValueError, OverflowError):
        return tuple(parts)


class _Shapes(dict[type, Shape]):
    def __missing__(self, cls: type) -> Shape:
        self[cls] = _work_out(cls)
        return self[cls]


SHAPES = _Shapes()
"""The shape of any class, worked out on first use."""


def _work_out(cls: Any) -> Shape:
    if cls in SCALARS or issubclass(cls, Enum | type | ModuleType):
        return Shape(Kind.SHARED)
    if cls is dict:
        return Shape(Kind.MAPPING, lambda value: value, lambda parts, _: parts)
    if issubclass(cls, dict):
        return Shape(Kind.MAPPING, dict, _refilled)
    if hasattr(cls, "_asdict"):
        return Shape(Kind.RECORD, cls._asdict, lambda parts, _: cls(**parts))
    if cls in (list, tuple):
        return Shape(Kind.SEQUENCE, list, lambda parts, _: cls(parts))
    if cls is deque:
        return Shape(Kind.SEQUENCE, list, lambda parts, like: deque(parts, like.maxlen))
    if issubclass(cls, msgspec.Struct):
        return Shape(Kind.RECORD, msgspec.structs.asdict, lambda parts, _: cls(**parts))
    if cls is SimpleNamespace:
        return Shape(Kind.RECORD, vars, lambda parts, _: cls(**parts))
    for base in cls.__mro__:
        if _ENGINE_MODULES.match(base.__module__) and not base.__name__.endswith("Sprite"):
            return _engine_shape(cls, base)
    if cls.__new__ is object.__new__ and cls is not object:
        return _object_shape(cls)
    return Shape(Kind.OTHER)


def _refilled(parts: dict[Any, Any], like: dict[Any, Any]) -> dict[Any, Any]:
    clone = copy.copy(like)  # keeps a defaultdict's factory
    for key, part in parts.items():
        clone[key] = part
    return clone


def _engine_shape(cls: Any, engine_class: Any) -> Shape:
    kind = geometry_kind(engine_class.__name__)
    if kind is None:
        return Shape(Kind.SHARED)
    if engine_class.__name__.startswith("LMatrix"):
        return Shape(kind, _cells_of, lambda parts, _: engine_class(*parts))
    if cls is engine_class:
        return Shape(kind, list, lambda parts, _: cls(*parts))

    # A class such as `Player(pygame.Rect)` is a rect and some attributes.
    def build(parts: dict[str, Any], _: Any) -> Any:
        value = cls.__new__(cls)
        engine_class.__init__(value, *parts.pop(""))
        vars(value).update(parts)
        return value

    return Shape(Kind.RECORD, lambda value: {"": engine_class(*value), **vars(value)}, build)


def _cells_of(matrix: Any) -> list[float]:
    return [cell for row in matrix for cell in row]


def _object_shape(cls: type) -> Shape:
    new, assign = object.__new__, object.__setattr__  # these work on frozen dataclasses too

    def build_with_dict(parts: dict[str, Any], _: Any) -> Any:
        value: Any = new(cls)
        assign(value, "__dict__", parts)
        return value

    def split_slots(value: Any) -> dict[str, Any]:
        state: Any = object.__getstate__(value) or {}
        if type(state) is tuple:  # its __dict__, if it has one, and its slots
            state = state[0] | state[1] if state[0] else state[1]
        return state  # type: ignore[no-any-return]

    def build_with_slots(parts: dict[str, Any], _: Any) -> Any:
        value: Any = new(cls)
        for name, part in parts.items():
            assign(value, name, part)
        return value

    if any(vars(base).get("__slots__") for base in cls.__mro__) or not cls.__dictoffset__:
        return Shape(Kind.RECORD, split_slots, build_with_slots)
    return Shape(Kind.RECORD, attrgetter("__dict__"), build_with_dict)


@cache
def float_fields(cls: type) -> frozenset[str]:
    return frozenset(
        name for name, hint in declared_fields(cls).items() if hint in (float, "float")
    )


def is_frozen(cls: Any) -> bool:
    """Whether a record's own fields cannot be changed. What they hold may still be."""
    settings = getattr(cls, "__dataclass_params__", None) or getattr(cls, "__struct_config__", None)
    return issubclass(cls, tuple) or bool(settings and settings.frozen)


def id_of(item: Any) -> int | str | None:
    """The `id` field by which an item of a list is told from the others, if it has one."""
    found = item.get("id") if isinstance(item, dict) else getattr(item, "id", None)
    return found if isinstance(found, int | str) else None


def plain_number(value: Any) -> Any:
    """NumPy's numbers and the like as Python's own. Anything else is returned as it is."""
    if type(value) in SCALARS or isinstance(value, Enum):
        return value
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    return bool(value) if is_foreign_number(type(value)) else value


def is_foreign_number(cls: type) -> bool:
    is_number = issubclass(cls, numbers.Real) or cls.__name__ in ("bool", "bool_")
    return is_number and cls not in SCALARS and not issubclass(cls, Enum)


def hints_of(cls: type) -> dict[str, Any]:
    """A class's annotations, as types where their names can be found, and otherwise as written."""
    try:
        return typing.get_type_hints(cls, include_extras=True)
    except NameError:  # a class local to a function, or imported only for a type checker
        return {
            k: v for base in reversed(cls.__mro__) for k, v in inspect.get_annotations(base).items()
        }


def declared_fields(cls: type) -> dict[str, Any]:
    """The fields of a dataclass, Struct or NamedTuple, with their annotations as written."""
    if dataclasses.is_dataclass(cls):
        return {field.name: field.type for field in dataclasses.fields(cls)}
    if issubclass(cls, msgspec.Struct):
        return {field.name: field.type for field in msgspec.structs.fields(cls)}
    return dict.fromkeys(getattr(cls, "_fields", ()))
