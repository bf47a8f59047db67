"""A game's own values as MessagePack.

What MessagePack lacks travels as an array that starts with a label: a tuple, a set, an engine's
vector, or one of the classes that a game has declared. Nothing else is ever built from the wire.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.state.msgpack import decode_with, encode
from game_net.state.paths import find_fault, parts_of
from game_net.state.portable import STANDARD, is_standard, portable_of
from game_net.state.privacy import Censor
from game_net.state.shapes import (
    GEOMETRY,
    NESTING,
    SCALARS,
    SHAPES,
    TOO_DEEP,
    Kind,
    build_geometry,
    declared_fields,
    geometry_kind,
    is_foreign_number,
    plain_number,
)

_ITEMS, _FIELDS = 0, 1  # extension types: the label is followed by items, or by one map of fields
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_SAME_KEYS = "between players an enum travels as its value, and so two of these keys would be one"


@dataclass(frozen=True, slots=True)
class _Label:
    form: int
    name: str


_decoder: msgspec.msgpack.Decoder[Any] = msgspec.msgpack.Decoder(
    ext_hook=lambda form, name: _Label(form, str(name, "utf-8"))
)


@lru_cache
def _label(name: str, form: int = _ITEMS) -> Raw:
    return Raw(encode(msgspec.msgpack.Ext(form, name.encode())))


class _MapKey(list[Any]):
    """A lowered dict key. Two are the same if they would arrive as the same."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(encode(self))


class Codec:
    """Packs values. With `classes`, those arrive as themselves and other classes are errors.

    Without, a dataclass or Struct arrives as a dict, and an enum as its value.
    """

    def __init__(self, classes: Iterable[type] | None = None, censor: Censor | None = None) -> None:
        self.collections = 0
        """How many lists, dicts and the like it has packed and unpacked."""
        self._strict = classes is not None
        self._shown = censor.fields if censor else lambda _, fields: fields
        self._classes = {cls.__name__: cls for cls in classes or ()}
        self._fields = {cls: tuple(declared_fields(cls)) for cls in self._classes.values()}

    @property
    def classes(self) -> list[type]:
        return list(self._fields)

    def pack(self, value: Any, name: str = "data") -> bytes:
        """`name` is what an error calls the value."""
        try:
            return encode(self._lower(value, NESTING))
        except (TypeError, ValueError, OverflowError) as error:
            raise self.explain(value, name) or error from None

    def explain(self, value: Any, name: str) -> Exception | None:
        """An error that names the part of a value which cannot be sent, if one can be found."""
        if fault := find_fault(value, self._check_alone):
            path, error = fault
            return (TypeError if isinstance(error, TypeError) else ValueError)(
                f"{name}{path}: {error}"
            )
        return None

    def check_class(self, cls: type) -> None:
        """Raise unless a game's values of this class can be sent."""
        kind = SHAPES[cls].kind
        is_built_in = cls in SCALARS or cls in _COLLECTIONS.values()
        if is_built_in or is_standard(cls) or is_foreign_number(cls):
            return
        if kind is Kind.RECORD or issubclass(cls, Enum):
            self.name_of(cls)
        elif hasattr(cls, "sprites"):
            raise TypeError(f"cannot send a {cls.__name__}: keep its sprites in a list or a dict")
        elif kind is Kind.SHARED:
            raise TypeError(
                f"cannot send a {cls.__name__}: make it a class attribute or a property, so that "
                "each side uses its own"
            )
        elif kind is Kind.OTHER:
            raise _unsendable(cls)

    def unpack(self, packed: bytes | Raw) -> Any:
        lowered = decode_with(_decoder, packed)
        try:
            return self._lift(lowered, NESTING)
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError) as error:
            raise ProtocolError(f"malformed data: {error}") from None

    def name_of(self, cls: type) -> str:
        """The name under which a record or an enum travels."""
        if cls not in self._fields:
            raise TypeError(f"cannot send a {cls.__name__}: add that class to your Game's `states`")
        return cls.__name__

    def class_named(self, name: str) -> type:
        if name not in self._classes:
            raise ProtocolError(f"{name[:40]!r} is not one of the game's states")
        return self._classes[name]

    def _check_alone(self, value: Any) -> None:
        """Raise if a value could not be sent, whatever its parts are."""
        parts = parts_of(value)
        if type(value) is int and not -(2**63) <= value < 2**64:
            raise ValueError("cannot send an int of more than 64 bits")
        if self._strict:
            self.check_class(type(value))
        if isinstance(value, dict):
            encode(self._lower(dict.fromkeys(value), NESTING))
        elif not parts or not (
            self._strict or isinstance(value, tuple | list | deque) or declared_fields(type(value))
        ):
            encode(self._lower(value, NESTING))

    def _lower(self, value: Any, depth: int) -> Any:
        cls: type = type(value)
        if cls in SCALARS:
            return value
        kind, split, _ = SHAPES[cls]
        if kind in GEOMETRY:
            is_tuple = cls.__name__ == "Color" and not self._strict  # only a game has its label
            head, items = [_label("tuple" if is_tuple else cls.__name__)], split(value)
        elif self._strict and cls is not deque and (portable := portable_of(cls)):
            name = cls.__name__ if is_standard(cls) else self.name_of(cls)
            fields = self._shown(value, portable.split(value))
            return [_label(name, _FIELDS), self._lower(fields, depth)]
        elif kind is Kind.RECORD and self._strict:
            name, parts = self.name_of(cls), self._shown(value, split(value))
            if tuple(parts) != self._fields[cls]:
                return [_label(name, _FIELDS), self._lower(parts, depth)]
            head, items = [_label(name)], parts.values()
        elif isinstance(value, tuple):
            is_named = kind is Kind.RECORD
            items = self._shown(value, split(value)).values() if is_named else value
            head = [_label("tuple")]
        elif kind is Kind.MAPPING or (kind is Kind.RECORD and declared_fields(cls)):
            return self._lower_fields(self._shown(value, split(value)), depth)
        elif cls is set or cls is frozenset:
            head = [_label(cls.__name__)]
            items = [_hashable_on_arrival(item, self._strict) for item in value]
            sent = items if self._strict else {encode(self._lower(item, depth)) for item in items}
            if len(sent) < len(items):
                raise ValueError(_SAME_KEYS)
        elif cls is deque:
            head, items = [_label("deque")], [value.maxlen, *value]
        elif kind is Kind.SEQUENCE:
            head, items = [], value
        elif isinstance(value, Enum) and self._strict:
            head, items = [_label(self.name_of(cls))], [value.value]
        else:
            return self._lower(_simplified(value), depth)
        if depth == 0:
            raise ValueError(TOO_DEEP)
        self.collections += 1
        return head + [x if type(x) in SCALARS else self._lower(x, depth - 1) for x in items]

    def _lower_fields(self, parts: dict[Any, Any], depth: int) -> dict[Any, Any]:
        if depth == 0:
            raise ValueError(TOO_DEEP)
        self.collections += 1
        lowered = {}
        for key, part in parts.items():
            plain = self._lower(_hashable_on_arrival(key, self._strict), depth - 1)
            lowered[_MapKey(plain) if type(plain) is list else plain] = self._lower(part, depth - 1)
        if len(lowered) < len(parts):
            raise ValueError(_SAME_KEYS)
        return lowered

    def _lift(self, value: Any, depth: int, hashed: bool = False) -> Any:
        cls = type(value)
        if cls in SCALARS:
            return value
        if depth == 0:
            raise ValueError(TOO_DEEP)
        self.collections += 1
        if cls is dict:
            return {
                self._lift(key, depth - 1, True): self._lift(part, depth - 1)
                for key, part in value.items()
            }
        if cls is not list and cls is not tuple:  # an array that is a dict key comes as a tuple
            raise ValueError("an extension value is out of place")
        label = value[0] if value and type(value[0]) is _Label else None
        if label and label.form == _FIELDS:
            return self._build_from_fields(label.name, self._lift(dict(value[1]), depth))
        hashing = hashed or (label is not None and label.name in ("set", "frozenset"))
        items = [
            x if type(x) in SCALARS else self._lift(x, depth - 1, hashing)
            for x in (value[1:] if label else value)
        ]
        return self._build(label.name, items, hashed) if label else cls(items)

    def _build_from_fields(self, name: str, fields: dict[str, Any]) -> Any:
        if self._strict and name in STANDARD and name not in self._classes:
            return STANDARD[name].build(fields)
        cls = self.class_named(name)
        portable = portable_of(cls)
        return portable.build(fields) if portable else SHAPES[cls].build(fields, None)

    def _build(self, name: str, items: list[Any], hashed: bool) -> Any:
        if name in self._classes:
            cls = self._classes[name]
            if issubclass(cls, Enum):
                return cls(items[0])
            return SHAPES[cls].build(dict(zip(self._fields[cls], items, strict=True)), None)
        if name == "deque" and not hashed:
            return deque(items[1:], items[0])
        if geometry_kind(name):
            return tuple(items) if hashed else build_geometry(name, items)
        return (_COLLECTIONS.get(name) or self.class_named(name))(items)


def _hashable_on_arrival(value: Any, records_survive: bool) -> Any:
    """A dict key or an item of a set, checked: a record that arrived as a dict could not be one."""
    if isinstance(value, tuple):
        for item in value:
            _hashable_on_arrival(item, records_survive)
    elif SHAPES[type(value)].kind is Kind.RECORD and not records_survive:
        raise TypeError(f"cannot send a {type(value).__name__} as a dict key or in a set")
    return value


def _simplified(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if is_foreign_number(type(value)):
        return plain_number(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    raise _unsendable(type(value))


def _unsendable(cls: type) -> TypeError:
    return TypeError(
        f"cannot send a {cls.__name__}: use numbers, text, bytes, lists, tuples, sets, "
        "dicts, enums, dataclasses, vectors and rects"
    )


PLAIN = Codec()
"""For messages between players, which never carry classes."""
