"""A class that players send to the server, an input or a command, whose types are enforced."""

import inspect
import typing
from typing import Any

import msgspec
import msgspec.inspect
from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.state.msgpack import decode_with
from game_net.state.shapes import SHAPES, Kind, declared_fields, is_foreign_number, plain_number

Values = tuple[Any, ...]
"""An input's or a command's fields, in order."""

LARGEST_NUMBER = 1e15  # squaring a larger number a few times would overflow


class Schema:
    def __init__(self, cls: type) -> None:
        self.cls, self.names = cls, tuple(declared_fields(cls))
        every_hint = typing.get_type_hints(cls, include_extras=True)
        self.hints = [every_hint[name] for name in self.names]
        row: Any = tuple[tuple(self.hints)]  # type: ignore[misc]
        self._decoder = msgspec.msgpack.Decoder(list[row], strict=False, dec_hook=_vector_from)
        kinds = [msgspec.inspect.type_info(hint) for hint in self.hints]
        self._is_self_checking = all(map(_is_bounded, kinds))
        self._numeric = [index for index, kind in enumerate(kinds) if _is_number(kind)]
        parameters = inspect.signature(cls).parameters.values()
        self._is_positional = all(each.kind is not each.KEYWORD_ONLY for each in parameters)

    def checked(self, given: Any, most_bytes: int) -> Values:
        """Its values as the server will read them. Raises if the server would refuse them."""
        values = [getattr(given, name) for name in self.names]
        for index in self._numeric:  # `dx=held[K_RIGHT]` is a number to anyone who writes it
            if type(values[index]) is bool:
                values[index] = int(values[index])
        packed = encode_rows([values])
        if len(packed) > most_bytes:
            raise ValueError(
                f"this {self.cls.__name__} is {len(packed):,} bytes and the limit is "
                f"{most_bytes:,}: use session.send() for large data"
            )
        try:
            return self.decode(packed)[0]
        except ProtocolError as error:
            cause = str(error).removeprefix("malformed message: ")
            for index, name in enumerate(self.names):
                cause = cause.replace(f"$[0][{index}]", name)
            raise ValueError(f"{given!r:.200} is not valid: {cause}") from None

    def decode(self, packed: bytes | Raw) -> list[Values]:
        rows: list[Values] = decode_with(self._decoder, packed)
        try:
            if self._is_self_checking or all(map(_is_tame, rows)):
                return rows
        except RecursionError:
            raise ProtocolError("it is nested too deeply") from None
        raise ProtocolError("it holds NaN, infinity or a huge number")

    def build(self, values: Values) -> Any:
        if self._is_positional:
            return self.cls(*values)
        return self.cls(**dict(zip(self.names, values, strict=True)))


def _as_plain(value: Any) -> Any:
    if is_foreign_number(type(value)):
        return plain_number(value)
    if SHAPES[type(value)].kind is not Kind.VECTOR:
        raise TypeError(f"an input or a command cannot hold a {type(value).__name__}")
    return list(value)


encode_rows = msgspec.msgpack.Encoder(enc_hook=_as_plain).encode


def _vector_from(cls: type, parts: Any) -> Any:
    if SHAPES[cls].kind is not Kind.VECTOR:
        raise TypeError(f"an input or a command cannot hold a {cls.__name__}")
    return cls(*map(float, parts))


def _is_number(info: Any) -> bool:
    if isinstance(info, msgspec.inspect.UnionType):
        return any(map(_is_number, info.types)) and msgspec.inspect.BoolType() not in info.types
    return isinstance(info, msgspec.inspect.FloatType | msgspec.inspect.IntType)


def _is_bounded(info: Any) -> bool:
    """Whether decoding a field of this type already rules out NaN and huge numbers."""
    if isinstance(info, msgspec.inspect.UnionType):
        return all(map(_is_bounded, info.types))
    if isinstance(info, msgspec.inspect.FloatType | msgspec.inspect.IntType):
        return info.ge is not None and info.le is not None
    return isinstance(info, msgspec.inspect.BoolType | msgspec.inspect.NoneType)


def _is_tame(value: Any) -> bool:
    cls = type(value)
    if cls is float or cls is int:
        return bool(abs(value) < LARGEST_NUMBER)
    if cls is tuple or cls is set or cls is frozenset:
        return all(map(_is_tame, value))
    kind, split, _ = SHAPES[cls]
    if kind is Kind.SHARED or kind is Kind.OTHER:
        return True
    parts = split(value)
    return all(map(_is_tame, [*parts, *parts.values()] if type(parts) is dict else parts))
