"""Writes one HTTP answer no faster than it is read, and then closes."""

import asyncio
from collections.abc import Callable

from websockets.datastructures import Headers
from websockets.http11 import Response

from game_net.transport.pages import Page

CHUNK_BYTES = 64 * 1024
STALLED_S = 30.0


class Download(asyncio.Protocol):
    """It takes a connection over, once its request has been read."""

    def __init__(
        self, transport: asyncio.Transport, page: Page, method: str, on_gone: Callable[[], None]
    ) -> None:
        self._transport, self._on_gone = transport, on_gone
        self._loop = asyncio.get_running_loop()
        self._rest = memoryview(b"" if method == "HEAD" else page.body)
        self._is_full = False
        self._deadline = self._loop.call_later(STALLED_S, transport.abort)
        headers = Headers(
            {**page.headers, "Content-Length": str(len(page.body))}, Connection="close"
        )
        transport.set_protocol(self)
        transport.write(Response(page.status, page.status.phrase, headers).serialize())
        self._write_some()

    def pause_writing(self) -> None:
        self._is_full = True

    def resume_writing(self) -> None:
        self._is_full = False
        self._loop.call_soon(self._write_some)

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        self._on_gone()

    def _write_some(self) -> None:
        if self._is_full or self._transport.is_closing():
            return
        self._deadline.cancel()
        self._deadline = self._loop.call_later(STALLED_S, self._transport.abort)
        chunk, self._rest = self._rest[:CHUNK_BYTES], self._rest[CHUNK_BYTES:]
        self._transport.write(bytes(chunk))
        if not self._rest:
            self._transport.close()
        elif not self._is_full:
            self._loop.call_soon(self._write_some)  # the rooms have their turn in between
