"""A local TCP proxy that makes a good link bad."""

import asyncio
import contextlib
import logging
import re
import selectors
from collections.abc import AsyncIterator
from functools import partial
from random import Random
from typing import Self
from urllib.parse import urlsplit

from game_net.client.urls import normalise_url
from game_net.testing.links import Link, link_named
from game_net.testing.tcp import Direction, Pipe
from game_net.transport.background import Background
from game_net.transport.tcp import NEXT_ADDRESS_S, send_at_once, system_trust

log = logging.getLogger("game_net.lag")

_HOST_HEADER = re.compile(rb"\r\nHost: [^\r]*")
_PATH_WITH_NO_QUERY = re.compile(rb"\AGET [^ ?]*(?= )")
CHUNK_BYTES = 64 * 1024
MOST_CHUNKS = 1024  # in flight each way; then the sender is made to wait


class LagProxy:
    """Serves at `proxy.url` and passes everything on to `url`, late. `link` may be changed live.

    All its connections share the one link. It changes only an HTTP request's host and query, so it
    works for any protocol over TCP.
    """

    def __init__(self, url: str, link: Link | str, port: int = 0, seed: int | None = None) -> None:
        self._target = urlsplit(normalise_url(url))
        self.link = link_named(link)
        self.port = port
        self._rng = Random(seed)
        self._writers: set[asyncio.StreamWriter] = set()

    @property
    def url(self) -> str:
        """Without the query, which may hold a secret. The proxy adds it to each request."""
        return self._target._replace(
            scheme="ws", netloc=f"127.0.0.1:{self.port}", query=""
        ).geturl()

    @property
    def is_running(self) -> bool:
        return self._background.is_running

    def cut(self) -> None:
        """Break every open connection, losing what was in flight."""
        self._background.call(self._abort_all)

    def __enter__(self) -> Self:
        # Unlike epoll, select does not round each wait up by a millisecond or two.
        self._background = Background("game-net lag", selectors.SelectSelector)
        self._background.start_serving(self._serving)
        return self

    def __exit__(self, *_: object) -> None:
        self._background.stop()

    @contextlib.asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        try:
            server = await asyncio.start_server(self._join, "127.0.0.1", self.port)
        except OSError as error:
            raise OSError(f"cannot listen on port {self.port}: {error.strerror}") from None
        self._up, self._down = self._direction(upwards=True), self._direction(upwards=False)
        self.port = server.sockets[0].getsockname()[1]
        yield
        server.close()
        self._abort_all()

    def _abort_all(self) -> None:
        for writer in self._writers:
            writer.transport.abort()

    async def _join(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = {writer}
        try:
            far = await self._reach_target()
            ends.add(far[1])
            self._writers |= ends
            for end in ends:
                send_at_once(end.transport)
            await asyncio.gather(
                self._pipe(reader, far[1], True), self._pipe(far[0], writer, False)
            )
        except (OSError, asyncio.CancelledError):
            pass  # the client finds its connection closed, as it would without us
        finally:
            self._writers -= ends
            for end in ends:
                end.transport.abort()

    async def _reach_target(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        secure = self._target.scheme == "wss"
        port = self._target.port or (443 if secure else 80)
        try:
            return await asyncio.open_connection(
                self._target.hostname,
                port,
                ssl=system_trust() if secure else None,
                happy_eyeballs_delay=NEXT_ADDRESS_S,
            )
        except OSError as error:
            log.warning("cannot reach %s: %s", self._target.netloc, error)
            raise

    def _readdressed(self, request: bytes) -> bytes:
        if query := self._target.query.encode():
            request = _PATH_WITH_NO_QUERY.sub(rb"\g<0>?" + query, request)
        # A web server in front of the game picks its site by this header.
        return _HOST_HEADER.sub(b"\r\nHost: " + self._target.netloc.encode(), request, 1)

    def _link_for(self, upwards: bool) -> Link:
        return self.link

    def _direction(self, *, upwards: bool) -> Direction:
        loop = asyncio.get_running_loop()
        return Direction(
            lambda: self._link_for(upwards),
            lambda: loop.time() * 1000,
            lambda at_ms, action: loop.call_at(at_ms / 1000, action),
            self._rng,
        )

    async def _pipe(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, upwards: bool
    ) -> None:
        pipe, room = Pipe(self._up if upwards else self._down), asyncio.Semaphore(MOST_CHUNKS)
        arrived: asyncio.Queue[bytes] = asyncio.Queue()

        async def take() -> None:
            chunk, first = b"?", upwards
            while chunk:
                await room.acquire()
                try:
                    chunk = await reader.read(CHUNK_BYTES)
                except OSError:
                    chunk = b""
                if first:
                    chunk, first = self._readdressed(chunk), False
                pipe.send(partial(arrived.put_nowait, chunk), len(chunk))

        taking = asyncio.create_task(take())
        try:
            while (chunk := await arrived.get()) and not writer.is_closing():
                writer.write(chunk)
                await writer.drain()
                room.release()
        finally:
            taking.cancel()
            writer.close()
