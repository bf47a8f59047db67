"""Values that travel as something other than their insides.

A Sprite's attributes have other names in pygame-ce than in pygame, and an array has none. So each
of these has a set of fields that every machine can read.
"""

import builtins
import importlib
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any, NamedTuple

from game_net.state.shapes import SHAPES, SPRITE_GROUPS

POINT_SIZE = 4  # a NumPy array of this few floats is a position, and blends
_FACTORIES = ("bool", "dict", "float", "int", "list", "set", "str", "tuple")
_SPRITE_PRIVATE = "_Sprite__"


class Portable(NamedTuple):
    split: Callable[[Any], dict[str, Any]]
    build: Callable[[dict[str, Any]], Any]


def _split_ndarray(value: Any) -> dict[str, Any]:
    if value.dtype.kind in "OV":
        raise TypeError("cannot send an array of objects or of records: use a list")
    is_point = value.dtype.kind == "f" and value.ndim == 1 and len(value) <= POINT_SIZE
    data = tuple(value.tolist()) if is_point else value.tobytes()
    return {"dtype": value.dtype.str, "shape": value.shape, "data": data}


def _build_ndarray(fields: dict[str, Any]) -> Any:
    numpy, data, dtype = importlib.import_module("numpy"), fields["data"], fields["dtype"]
    if isinstance(data, tuple):
        return numpy.array(data, dtype)
    return numpy.frombuffer(data, dtype).reshape(fields["shape"]).copy()


def _split_defaultdict(value: defaultdict[Any, Any]) -> dict[str, Any]:
    known = (name for name in _FACTORIES if getattr(builtins, name) is value.default_factory)
    return {"factory": next(known, None), "items": dict(value)}


def _build_defaultdict(fields: dict[str, Any]) -> dict[Any, Any]:
    """Any other factory is code, which cannot travel."""
    if fields["factory"] not in _FACTORIES:
        return dict(fields["items"])
    return defaultdict(getattr(builtins, fields["factory"]), fields["items"])


def _build_random(fields: dict[str, Any]) -> Random:
    generator = Random(0)
    generator.setstate(fields["state"])
    return generator


STANDARD = {
    "Counter": Portable(lambda it: {"items": dict(it)}, lambda f: Counter(f["items"])),
    "OrderedDict": Portable(lambda it: {"items": dict(it)}, lambda f: OrderedDict(f["items"])),
    "Random": Portable(lambda it: {"state": it.getstate()}, _build_random),
    "array": Portable(
        lambda it: {"type": it.typecode, "data": it.tobytes()},
        lambda f: array(f["type"], f["data"]),
    ),
    "bytearray": Portable(lambda it: {"data": bytes(it)}, lambda f: bytearray(f["data"])),
    "defaultdict": Portable(_split_defaultdict, _build_defaultdict),
    "deque": Portable(
        lambda it: {"maxlen": it.maxlen, "items": list(it)},
        lambda f: deque(f["items"], f["maxlen"]),
    ),
    "ndarray": Portable(_split_ndarray, _build_ndarray),
}
"""By the class's name. A game need not declare these."""

_STANDARD_MODULES = ("array", "builtins", "collections", "numpy", "random")


def is_standard(cls: type) -> bool:
    return cls.__name__ in STANDARD and cls.__module__ in _STANDARD_MODULES


@cache
def portable_of(cls: type) -> Portable | None:
    """None for a class whose own fields will do."""
    if is_standard(cls):
        return STANDARD[cls.__name__]
    for base in cls.__mro__:
        if base.__name__ == "Sprite" and base.__module__ == "pygame.sprite":
            return _portable_sprite(cls, base)
    return None


def _portable_sprite(cls: type, sprite_class: Any) -> Portable:
    """It leaves its Groups behind. pygame-ce keeps `rect` and `image` in private, or None there."""

    def split(sprite: Any) -> dict[str, Any]:
        return {
            name.removeprefix(_SPRITE_PRIVATE): part
            for name, part in SHAPES[cls].split(sprite).items()
            if name != SPRITE_GROUPS and not (name.startswith(_SPRITE_PRIVATE) and part is None)
        }

    def build(fields: dict[str, Any]) -> Any:
        sprite: Any = object.__new__(cls)
        sprite_class.__init__(sprite)
        for name, part in fields.items():
            is_private = name in ("rect", "image") and hasattr(sprite_class, name)
            object.__setattr__(sprite, _SPRITE_PRIVATE + name if is_private else name, part)
        return sprite

    return Portable(split, build)
