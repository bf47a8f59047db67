"""Cuts a large packed value into small ones, so that a server can check it a little at a time.

Each piece is some of the value's items, inside the same kinds of collection that held them. So the
pieces are all well formed exactly when the whole is.
"""

import struct
from collections.abc import Iterator

import msgspec
from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.state.msgpack import decode_with
from game_net.state.shapes import NESTING, TOO_DEEP

PIECE_BYTES = 2048  # about 2 ms of checking, if every byte is an empty list

# How MessagePack values begin.
_NIL = b"\xc0"
_SHORT_MAP, _SHORT_ARRAY, _ARRAY_16, _ARRAY_32, _MAP_16, _MAP_32 = 0x8, 0x9, 0xDC, 0xDD, 0xDE, 0xDF
_EXTENSIONS = b"\xc7\xc8\xc9\xd4\xd5\xd6\xd7\xd8"


class _FirstItem(msgspec.Struct, array_like=True):
    packed: Raw


_first_item = msgspec.msgpack.Decoder(_FirstItem)


def pieces_of(packed: bytes, depth: int = NESTING) -> Iterator[bytes]:
    """`packed` is one whole MessagePack value."""
    first = packed[0]
    is_map = first >> 4 == _SHORT_MAP or first in (_MAP_16, _MAP_32)
    is_array = first >> 4 == _SHORT_ARRAY or first in (_ARRAY_16, _ARRAY_32)
    if len(packed) <= PIECE_BYTES or not (is_map or is_array):
        yield packed
        return
    if depth == 0:
        raise ProtocolError(TOO_DEEP)
    header = {_ARRAY_16: 3, _MAP_16: 3, _ARRAY_32: 5, _MAP_32: 5}.get(first, 1)
    count = first & 0xF if header == 1 else int.from_bytes(packed[1:header])
    yield from (_map_pieces if is_map else _array_pieces)(count, packed[header:], depth - 1)


def _map_pieces(count: int, pairs: bytes, depth: int) -> Iterator[bytes]:
    for size, run in _runs(count, pairs, 2):
        if size > 1:
            yield _header(_MAP_32, size) + run
        else:
            key, value = _split(2, run, 1)
            yield from (_header(_MAP_32, 1) + piece + _NIL for piece in pieces_of(key, depth))
            yield from (_header(_MAP_32, 1) + _NIL + piece for piece in pieces_of(value, depth))


def _array_pieces(count: int, items: bytes, depth: int) -> Iterator[bytes]:
    lead = _NIL + _NIL
    if items[0] in _EXTENSIONS and count == 1:
        yield _header(_ARRAY_32, 1) + items
        return
    if items[0] in _EXTENSIONS:  # the item after a label may be special, as a deque's is
        label, items = _split(count, items, 1)
        special, items = _split(count - 1, items, 1)
        yield from (_header(_ARRAY_32, 2) + label + piece for piece in pieces_of(special, depth))
        lead, count = label + _NIL, count - 2
    for size, run in _runs(count, items, 1):
        for piece in pieces_of(run, depth) if size == 1 else [run]:
            yield _header(_ARRAY_32, size + 2) + lead + piece


def _runs(count: int, entries: bytes, values_each: int) -> Iterator[tuple[int, bytes]]:
    """Consecutive entries, halved until each run is small or a single entry."""
    if count == 1 or len(entries) <= PIECE_BYTES:
        yield count, entries
    else:
        half = count // 2
        first, second = _split(count * values_each, entries, half * values_each)
        yield from _runs(half, first, values_each)
        yield from _runs(count - half, second, values_each)


def _split(count: int, values: bytes, at: int) -> tuple[bytes, bytes]:
    """The first `at` of `count` values, and the rest. Read as one item, they are never built."""
    inner = _header(_ARRAY_32, at)
    nested = _header(_ARRAY_32, count - at + 1) + inner + values
    size = len(decode_with(_first_item, nested).packed) - len(inner)
    return values[:size], values[size:]


def _header(kind: int, count: int) -> bytes:
    return struct.pack(">BI", kind, count)
