"""A WebSocket on asyncio, for both ends.

It drives the sans-I/O layer of `websockets` directly. That puts the timestamp first thing after the
read, sends a batch in one write, and wakes no task per message. It has no compression, which would
triple the cost of a message, and uses no proxy.
"""

import asyncio
import logging
import sys
import threading
from collections.abc import Callable
from typing import cast

from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request, Response
from websockets.protocol import Protocol, Side, State

from game_net.protocol.channel import BROKEN, Listener
from game_net.protocol.limits import SERVER_FRAME_BYTES
from game_net.protocol.text import close_reason
from game_net.transport.frames import FrameCutter, OtherFrame, frame_of
from game_net.transport.tcp import send_at_once

CLOSING_S = 1.0  # for the other end to answer a close
UNWRITTEN_BYTES = 2 * SERVER_FRAME_BYTES  # only a peer that lies in its acks gets this far
READ_BYTES = 16 * 1024  # at a time, so that one flood cannot hold up the other connections

# Its debug level prints every frame, tokens and all.
quiet_log = logging.getLogger("game_net.websockets")
quiet_log.setLevel(logging.WARNING)


class _Reading(threading.local):
    """One buffer serves all of a thread's connections, since each read is copied out at once."""

    def __init__(self) -> None:
        self.buffer = memoryview(bytearray(READ_BYTES))


_reading = _Reading()


class Wire(asyncio.BufferedProtocol):
    """A `Channel`. Subclasses do the handshake, and then set `listener`."""

    def __init__(self, websocket: Protocol, now: Callable[[], float]) -> None:
        self.listener: Listener | None = None
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._websocket, self._now = websocket, now
        self._buffer = _reading.buffer
        self._is_server = websocket.side is Side.SERVER
        self._cutter = FrameCutter(
            websocket.max_message_size or sys.maxsize, are_masked=self._is_server
        )
        self._fragments: bytearray | None = None  # while a message is coming in several frames
        self._closing = False
        self._transport: asyncio.Transport | None = None

    def handshake(self, event: Request | Response) -> None:
        raise NotImplementedError

    def send(self, payloads: list[bytes]) -> None:
        if self._websocket.state is not State.OPEN:
            return
        if self._is_server:
            is_one = len(payloads) == 1
            self._write(frame_of(payloads[0]) if is_one else b"".join(map(frame_of, payloads)))
        else:
            for payload in payloads:
                self._websocket.send_binary(payload)
            self.write()

    def close(self, code: int, reason: str) -> None:
        self.listener = None
        if self._websocket.state is State.OPEN:
            self._websocket.send_close(code, close_reason(reason))
            self.write()
            self._hang_up_soon()
        elif not self._closing:
            self.abort()

    def abort(self) -> None:
        if self._transport:
            self._transport.abort()

    def write(self) -> None:
        """Whatever `websockets` has to send."""
        chunks, transport = self._websocket.data_to_send(), self._transport
        self._write(b"".join(chunks))
        # An empty chunk asks for the end of the stream.
        if chunks and not chunks[-1] and transport and not transport.is_closing():
            self._hang_up_soon()
            # Closing outright with unread data would reset the socket and lose our last words.
            try:
                transport.write_eof() if transport.can_write_eof() else transport.close()
            except OSError:  # the other end has gone already
                transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        send_at_once(transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        at_ms, data = self._now(), bytes(self._buffer[:nbytes])
        if self._websocket.state is State.CONNECTING:
            data = self._read_handshake(data)
        pieces = self._cutter.cut(data)
        if self._fragments is not None or OtherFrame in map(type, pieces) or self._closing:
            self._read_with_care(pieces, at_ms)
        elif self.listener:
            self.listener.received(pieces, at_ms)

    def _read_handshake(self, data: bytes) -> bytes:
        """A line at a time, so that no frame behind it is taken too. Returns what is left."""
        websocket, lines = self._websocket, iter(data.splitlines(keepends=True))
        while websocket.state is State.CONNECTING and (line := next(lines, b"")):
            websocket.receive_data(line)
            for event in websocket.events_received():
                if not isinstance(event, Frame):
                    self.handshake(event)
        self._answer_and_check_closing()
        return b"".join(lines)

    def _read_with_care(self, pieces: list[bytes], at_ms: float) -> None:
        websocket, payloads, has_text = self._websocket, [], False
        for piece in pieces:
            if has_text or websocket.close_rcvd or websocket.parser_exc:
                break
            if type(piece) is OtherFrame:
                websocket.receive_data(piece)
            elif self._fragments is None:
                payloads.append(piece)
            else:
                websocket.fail(CloseCode.PROTOCOL_ERROR, "expected a continuation frame")
                break
            for frame in websocket.events_received():
                assert isinstance(frame, Frame)
                has_text = frame.opcode is Opcode.TEXT
                if frame.opcode in (Opcode.BINARY, Opcode.CONT):
                    self._fragments = self._fragments or bytearray()
                    self._fragments += frame.data
                if frame.opcode is Opcode.CONT and frame.fin:
                    payloads.append(bytes(self._fragments or b""))
                    self._fragments = None
        if self.listener:
            self.listener.received(payloads, at_ms)
        if has_text:
            websocket.fail(CloseCode.UNSUPPORTED_DATA, "game-net messages are binary, not text")
        self._answer_and_check_closing()

    def _answer_and_check_closing(self) -> None:
        self.write()
        if self._websocket.close_expected():
            self._hang_up_soon()
            self._report_close()

    def _write(self, data: bytes) -> None:
        if data and (transport := self._transport) and not transport.is_closing():
            transport.write(data)
            if transport.get_write_buffer_size() > UNWRITTEN_BYTES:
                transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.gone.done():
            self._report_close()
            # Both refer back to their owners, which would linger until a full garbage collection.
            self._websocket.parser.close()
            self._transport = None
            self.gone.set_result(None)

    def _report_close(self) -> None:
        listener, self.listener = self.listener, None
        received, sent = self._websocket.close_rcvd, self._websocket.close_sent
        if listener and received:
            listener.closed(received.code, received.reason)
        elif listener and sent:  # we found fault with a frame
            listener.closed(sent.code, sent.reason)
        elif listener:
            listener.closed(BROKEN, "the connection broke")

    def _hang_up_soon(self) -> None:
        if not self._closing:
            self._closing = True
            timer = asyncio.get_running_loop().call_later(CLOSING_S, self.abort)
            self.gone.add_done_callback(lambda _: timer.cancel())
