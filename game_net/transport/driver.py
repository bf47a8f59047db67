"""Runs a `Connection` on a thread of its own, with real sockets."""

import asyncio
import ssl
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from websockets.uri import parse_uri

from game_net.client.connection import Connection
from game_net.client.urls import without_query
from game_net.protocol.channel import REFUSED
from game_net.protocol.limits import STUCK_MS
from game_net.transport.advice import Failure, explain_error, scheme_advice
from game_net.transport.background import Background, call_later
from game_net.transport.dialling import connect
from game_net.transport.wire import CLOSING_S, Wire

DIAL_S = 4.0
LOOK_S = 0.002  # between looks at the connection, for a caller who waits on it
ASK_S = 0.02  # between requests for an ack, while closing
LINGER_S = 2.0  # how long closing waits for a server that has gone quiet

Result = TypeVar("Result")


class ThreadDriver:
    """The connection has no lock, so every way into it from either thread passes through here."""

    def __init__(
        self, url: str, now: Callable[[], float], tls: ssl.SSLContext | None, *, has_token: bool
    ) -> None:
        self.address = without_query(url)
        self._uri, self._now, self._tls = parse_uri(url), now, tls
        if tls and not self._uri.secure:
            raise ValueError(f"ssl= is given, but {self.address} is not encrypted: use wss://")
        has_secret = has_token or bool(self._uri.query)
        self._scheme_advice = scheme_advice(is_secure=self._uri.secure, has_secret=has_secret)
        self._lock = threading.RLock()
        self._wires: set[Wire] = set()
        self._dialling: asyncio.Task[None] | None = None
        self._background = Background("game-net session")

    # For the game's thread.

    def start(self, connection: Connection) -> None:
        self._connection = connection
        self._background.start(self._run)

    def alone(self, action: Callable[..., Result], *arguments: Any) -> Result:
        with self._lock:
            return action(*arguments)

    def give_way(self) -> None:
        self._background.give_way()

    def wait_until(self, condition: Callable[[], object], timeout_s: float) -> None:
        deadline_s = time.perf_counter() + timeout_s
        while not self.alone(condition) and time.perf_counter() < deadline_s:
            time.sleep(LOOK_S)

    def close(self, connection: Connection) -> None:
        """Stop, once the server has confirmed every message or is getting nowhere with them."""
        try:
            self._linger(connection)
        finally:
            self._background.stop()

    # For the connection.

    def later(self, delay_ms: float, callback: Callable[[], None]) -> None:
        loop, guarded = self._background.loop, partial(self.alone, callback)
        if self._background.is_current_thread:
            call_later(loop, delay_ms, guarded)
        else:
            self._background.call(
                partial(call_later, loop, delay_ms, guarded) if delay_ms else guarded
            )

    def dial(self) -> None:
        self._dialling = asyncio.create_task(self._dial())

    # For the sockets.

    def received(self, payloads: list[bytes], at_ms: float) -> None:
        self.alone(self._connection.received, payloads, at_ms)

    def closed(self, code: int, reason: str) -> None:
        self.alone(self._connection.closed, code, reason)

    # Inside.

    def _linger(self, connection: Connection) -> None:
        heard_s = progress_s = time.perf_counter()
        received, waiting = connection.traffic.received, connection.unconfirmed_bytes
        while self._background.is_running and self.alone(lambda: connection.unconfirmed_bytes):
            self.later(0, connection.ask_for_ack)
            self.wait_until(lambda: not connection.unconfirmed_bytes, ASK_S)
            now_s = time.perf_counter()
            if connection.traffic.received != received:
                received, heard_s = connection.traffic.received, now_s
            if connection.unconfirmed_bytes != waiting:
                waiting, progress_s = connection.unconfirmed_bytes, now_s
            # A server that answers but confirms nothing is waiting for a reader, but not for ever.
            if now_s - heard_s > LINGER_S or now_s - progress_s > STUCK_MS / 1000 + LINGER_S:
                return

    async def _run(self, stopping: asyncio.Event) -> None:
        self.alone(self._connection.dial)
        await stopping.wait()
        self.alone(self._connection.end)
        if self._dialling:
            self._dialling.cancel()
            await asyncio.wait([self._dialling])
        if self._wires:
            await asyncio.wait([wire.gone for wire in self._wires], timeout=2 * CLOSING_S)
        del self._connection, self._dialling  # each refers back to us, which would delay freeing

    async def _dial(self) -> None:
        try:
            async with asyncio.timeout(DIAL_S):
                failure = await self._open()
        # RuntimeError is asyncio refusing to look up a name once Python is exiting.
        except (OSError, RuntimeError) as error:
            failure = explain_error(error, self._scheme_advice)
        if failure:
            with self._lock:
                reason = f"{self.address} {failure.cause}"
                self._connection.failed(reason, hopeless=failure.hopeless)

    async def _open(self) -> Failure | None:
        wire = await connect(self._uri, self._tls, self._now, self._opened)
        self._wires.add(wire)
        wire.gone.add_done_callback(lambda _: self._wires.discard(wire))
        try:
            outcome = await wire.outcome
        finally:
            if wire.listener is None:
                wire.close(REFUSED, "")
        if isinstance(outcome, OSError):
            return explain_error(outcome, self._scheme_advice)
        return outcome

    def _opened(self, wire: Wire) -> None:
        wire.listener = self
        self.alone(self._connection.opened, wire)
