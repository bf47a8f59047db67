"""Dials a server for a `Connection`, and says in plain words why that failed."""

import asyncio
import errno
import socket
import ssl
from collections.abc import Callable
from functools import cache

from websockets.client import ClientProtocol
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.typing import Subprotocol
from websockets.uri import WebSocketURI, parse_uri

from game_net.client.connection import Connection
from game_net.protocol.limits import SERVER_FRAME_BYTES, printable
from game_net.protocol.link import REFUSED
from game_net.protocol.messages import SUBPROTOCOL
from game_net.transport.background import Background
from game_net.transport.wire import CLOSING_S, Wire, quiet_log

DIAL_S = 4.0
STARVED_S = 0.004  # later than any timer is by itself; Python hands over the GIL after 5 ms
STARVED_TIMERS = 8
NOT_OURS = "is not a game-net server. Check the port, and that `game-net serve` runs there"


class DialError(Exception):
    def __init__(self, cause: str, *, hopeless: bool) -> None:
        super().__init__(cause)
        self.hopeless = hopeless


class ClientWire(Wire):
    def __init__(self, uri: WebSocketURI, now: Callable[[], float], connection: Connection) -> None:
        self._protocol = ClientProtocol(
            uri,
            subprotocols=[Subprotocol(SUBPROTOCOL)],
            max_size=SERVER_FRAME_BYTES,
            logger=quiet_log,
        )
        super().__init__(self._protocol, now)
        self.outcome: asyncio.Future[DialError | None] = asyncio.get_running_loop().create_future()
        self._connection = connection
        self._answered = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._protocol.send_request(self._protocol.connect())
        self.write()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._answered and self._protocol.handshake_exc:
            self._settle(DialError(NOT_OURS, hopeless=True))
        cause = "hung up at once. Check the port, and whether it needs wss:// or ws://"
        self._settle(DialError(cause, hopeless=False))
        super().connection_lost(exc)

    def eof_received(self) -> None:
        if self._protocol.state is State.CONNECTING:  # an HTTP answer may end only here
            self._protocol.receive_eof()
            for event in self._protocol.events_received():
                if isinstance(event, Response):
                    self.handshake(event)

    def buffer_updated(self, nbytes: int) -> None:
        self._answered = True
        super().buffer_updated(nbytes)

    def handshake(self, event: Request | Response) -> None:
        assert isinstance(event, Response)
        status = event.status_code
        if self._protocol.subprotocol == SUBPROTOCOL and not self._protocol.handshake_exc:
            if not self.outcome.done():
                self._settle(None)
                self.listener = self._connection
                self._connection.opened(self)
        elif status in (400, 403, 429, 502, 503, 504):  # from our server, or a proxy before it
            plain = "text/plain" in "".join(event.headers.get_all("Content-Type"))
            said = (
                bytes(event.body[:200]).decode(errors="replace") if plain else event.reason_phrase
            )
            cause = f"answered HTTP {status}: {printable(said)}"
            self._settle(DialError(cause, hopeless=status in (400, 403)))
        else:
            self._settle(DialError(NOT_OURS, hopeless=True))
            self.close(REFUSED, "not a game-net server")

    def _settle(self, outcome: DialError | None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)


class SocketDriver:
    """A `Driver` with a thread and real sockets."""

    def __init__(self, url: str, now: Callable[[], float], tls: ssl.SSLContext | None) -> None:
        self._uri, self._now, self._tls = parse_uri(url), now, tls
        self.address = url.partition("?")[0]
        """The URL for messages, without the query, which may hold a secret."""
        if tls and not self._uri.secure:
            raise ValueError(f"ssl= is given, but {self.address} is not encrypted: use wss://")
        self._background = Background("game-net session")
        self.starving = 0
        """Above 0 while this thread has lately had to wait for the GIL."""
        self._wires: set[ClientWire] = set()
        self._dialling: asyncio.Task[None] | None = None

    def start(self, connection: Connection) -> None:
        self._connection = connection
        self._background.start(self._run)

    def later(self, delay_ms: float, callback: Callable[[], None]) -> object:
        loop = self._background.loop
        due_s = loop.time() + delay_ms / 1000

        def fire() -> None:
            starved = loop.time() - due_s > STARVED_S
            self.starving = STARVED_TIMERS if starved else max(0, self.starving - 1)
            callback()

        return loop.call_at(due_s, fire)

    def soon(self, callback: Callable[[], None]) -> None:
        self._background.call(callback)

    def stop(self) -> None:
        self._background.stop()

    def dial(self) -> None:
        self._dialling = asyncio.create_task(self._dial())

    async def _run(self, stopping: asyncio.Event) -> None:
        self._connection.dial()
        await stopping.wait()
        self._connection.end()
        if self._dialling:
            self._dialling.cancel()
            await asyncio.wait([self._dialling])
        if self._wires:
            await asyncio.wait([wire.gone for wire in self._wires], timeout=2 * CLOSING_S)

    async def _dial(self) -> None:
        try:
            async with asyncio.timeout(DIAL_S):
                await self._open()
        # RuntimeError is asyncio refusing to look up a name once Python is exiting.
        except (DialError, OSError, RuntimeError) as error:
            failure = error if isinstance(error, DialError) else _explain(error)
            self._connection.failed(f"{self.address} {failure}", hopeless=failure.hopeless)

    async def _open(self) -> None:
        uri = self._uri
        tls = (self._tls or _default_tls()) if uri.secure else None
        _, wire = await asyncio.get_running_loop().create_connection(
            lambda: ClientWire(uri, self._now, self._connection),
            uri.host,
            uri.port,
            ssl=tls,
        )
        self._wires.add(wire)
        wire.gone.add_done_callback(lambda _: self._wires.discard(wire))
        try:
            if failure := await wire.outcome:
                raise failure
        finally:
            if wire.listener is None:
                wire.close(REFUSED, "")


@cache
def _default_tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _explain(error: Exception) -> DialError:
    if isinstance(error, socket.gaierror):
        cause = "names an unknown host. Check the spelling and your network"
        return DialError(cause, hopeless=error.errno != socket.EAI_AGAIN)
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = f"has an untrusted certificate ({error.verify_message}). For your own, pass ssl="
        return DialError(cause, hopeless=True)
    if isinstance(error, ssl.SSLError):
        return DialError("does not speak TLS. Try ws:// instead of wss://", hopeless=True)
    if isinstance(error, TimeoutError):
        cause = "did not answer. Check the address, the firewall, and ws:// against wss://"
    elif isinstance(error, ConnectionRefusedError) or str(errno.ECONNREFUSED) in str(error):
        cause = "refused the connection. Check the port, and start the server (`game-net serve`)"
    else:
        detail = str(error) or "it hung up"
        cause = f"cannot be reached ({detail}). Check the address, and ws:// against wss://"
    return DialError(cause, hopeless=False)
