"""WebSocket frames of the one kind that a game sends: whole, binary and with no extension.

`websockets` takes several times as long over each, since it allows for every kind. So those are cut
and wrapped here, and any other frame is handed to it.
"""

import struct

from websockets.frames import apply_mask  # type: ignore[attr-defined]

WHOLE_BINARY, MASKED = 0x82, 0x80
TWO_BYTE_LENGTH, EIGHT_BYTE_LENGTH = 126, 127
_SHORT_HEADS = [bytes([WHOLE_BINARY, length]) for length in range(TWO_BYTE_LENGTH)]


class OtherFrame(bytes):
    """A whole frame for `websockets` to deal with, or the start of one that is too long."""


class FrameCutter:
    def __init__(self, longest_bytes: int, *, are_masked: bool) -> None:
        self._longest_bytes, self._mask_bit = longest_bytes, MASKED if are_masked else 0
        self._unfinished = bytearray()
        self._needed_bytes = 0

    def cut(self, data: bytes) -> list[bytes]:
        """The payload of each frame that is now complete, or an `OtherFrame`."""
        if self._unfinished:
            self._unfinished += data
            if len(self._unfinished) < self._needed_bytes:
                return []
            data, self._unfinished = bytes(self._unfinished), bytearray()
        pieces: list[bytes] = []
        start, size = 0, len(data)
        while start < size:
            second = data[start + 1] if start + 1 < size else 0
            length, mask_bit, body = second & ~MASKED, second & MASKED, start + 2
            if length >= TWO_BYTE_LENGTH:
                body += 2 if length == TWO_BYTE_LENGTH else 8
                length = int.from_bytes(data[start + 2 : body]) if body <= size else 0
            body += 4 if mask_bit else 0
            if length > self._longest_bytes:
                return [*pieces, OtherFrame(data[start:])]
            if (end := body + length) > size:
                self._unfinished, self._needed_bytes = bytearray(data[start:]), end - start
                break
            if data[start] != WHOLE_BINARY or mask_bit != self._mask_bit:
                pieces.append(OtherFrame(data[start:end]))
            elif mask_bit:
                pieces.append(apply_mask(data[body:end], data[body - 4 : body]))
            else:
                pieces.append(data[body:end])
            start = end
        return pieces


def frame_of(payload: bytes) -> bytes:
    """As a server sends it, with no mask."""
    if (length := len(payload)) < TWO_BYTE_LENGTH:
        return _SHORT_HEADS[length] + payload
    if length < 2**16:
        return struct.pack("!BBH", WHOLE_BINARY, TWO_BYTE_LENGTH, length) + payload
    return struct.pack("!BBQ", WHOLE_BINARY, EIGHT_BYTE_LENGTH, length) + payload
