"""A player's own state as one row of fields, if it is a plain object of numbers, text and vectors.

Most are. A picture pays for each of its columns, which is cheap for a thousand things and dear for
one, and each player has a picture of their own.
"""

from typing import Any

import msgspec
from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.state.msgpack import decode_with, encode

Row = list[Any]
"""The class's label, and then each field as it is sent."""

_BINARY = b"\xc4\xc5\xc6"  # MessagePack's marks for it. A picture's changes never start with one
_wrapping = msgspec.msgpack.Decoder(bytes)
_fields = msgspec.msgpack.Decoder(dict[int, Raw])


def changed_fields(old: object, new: Row) -> dict[int, Any]:
    if type(old) is not list or old[0] is not new[0]:
        return dict(enumerate(new))
    return {
        index: now
        for index, (was, now) in enumerate(zip(old, new, strict=True))
        if was is not now and (was != now or type(was) is not type(now))
    }


def pack_fields(fields: dict[int, Any]) -> Raw:
    return Raw(encode(encode(fields)))


def are_fields(packed: Raw) -> bool:
    return memoryview(packed)[0] in _BINARY


def with_fields(old: object, packed: Raw) -> Row:
    fields = decode_with(_fields, decode_with(_wrapping, packed))
    if 0 in fields:
        return list(fields.values())
    if type(old) is not list:
        raise ProtocolError("malformed snapshot: it changes fields that were never sent")
    return [fields.get(index, value) for index, value in enumerate(old)]
