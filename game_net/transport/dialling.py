"""The client's side of the WebSocket handshake."""

import asyncio
import ssl
from collections.abc import Callable

from websockets.client import ClientProtocol
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.typing import Subprotocol
from websockets.uri import WebSocketURI

from game_net.protocol.channel import Failure
from game_net.protocol.limits import KIB, SERVER_FRAME_BYTES
from game_net.protocol.messages import SUBPROTOCOL
from game_net.transport.advice import NOT_OURS, explain_response
from game_net.transport.tcp import NEXT_ADDRESS_S, system_trust
from game_net.transport.wire import Wire, quiet_log


class ClientWire(Wire):
    def __init__(
        self, uri: WebSocketURI, now: Callable[[], float], on_open: Callable[[Wire], None]
    ) -> None:
        self._protocol = ClientProtocol(
            uri,
            subprotocols=[Subprotocol(SUBPROTOCOL)],
            max_size=SERVER_FRAME_BYTES + KIB,  # with a bundle around it
            logger=quiet_log,
        )
        super().__init__(self._protocol, now)
        self.outcome: asyncio.Future[Failure | OSError | None] = asyncio.Future()
        self._on_open = on_open
        self._answered = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._protocol.send_request(self._protocol.connect())
        self.write()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._answered and self._protocol.handshake_exc:
            self._settle(NOT_OURS)
        self._settle(ConnectionResetError("it hung up at once"))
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
        if self._protocol.subprotocol != SUBPROTOCOL or self._protocol.handshake_exc:
            self._settle(explain_response(event))
        elif not self.outcome.done():
            self._settle(None)
            self._on_open(self)

    def _settle(self, outcome: Failure | OSError | None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)


async def connect(
    uri: WebSocketURI,
    tls: ssl.SSLContext | None,
    now: Callable[[], float],
    on_open: Callable[[Wire], None],
) -> ClientWire:
    """A socket whose handshake has begun. `on_open` is called before any message is read."""
    _, wire = await asyncio.get_running_loop().create_connection(
        lambda: ClientWire(uri, now, on_open),
        uri.host,
        uri.port,
        ssl=(tls or system_trust()) if uri.secure else None,
        happy_eyeballs_delay=NEXT_ADDRESS_S,
    )
    return wire
