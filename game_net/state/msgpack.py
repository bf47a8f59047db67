"""MessagePack, with one error for whatever a stranger can make a decoder raise."""

from typing import TypeVar

import msgspec
from msgspec import Raw

from game_net.errors import ProtocolError

Decoded = TypeVar("Decoded")
encode = msgspec.msgpack.Encoder().encode


def decode_with(decoder: "msgspec.msgpack.Decoder[Decoded]", payload: bytes | Raw) -> Decoded:
    try:
        return decoder.decode(payload)
    except RecursionError:
        raise ProtocolError("malformed message: nested too deeply") from None
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, MemoryError) as error:
        raise ProtocolError(f"malformed message: {error}") from None
