"""The server's side of the WebSocket handshake."""

import asyncio
import socket
import ssl
from collections.abc import Sequence
from functools import partial
from http import HTTPStatus
from urllib.parse import unquote

from websockets.http11 import Request, Response
from websockets.server import ServerProtocol
from websockets.typing import Subprotocol

from game_net.protocol.limits import CLIENT_FRAME_BYTES
from game_net.protocol.messages import SUBPROTOCOL
from game_net.server.hub import Hub
from game_net.server.peer import Peer
from game_net.transport.download import Download
from game_net.transport.pages import Pages
from game_net.transport.wire import Wire, quiet_log


class _Protocol(ServerProtocol):
    def select_subprotocol(self, subprotocols: Sequence[Subprotocol]) -> Subprotocol | None:
        """A client need not offer one."""
        return Subprotocol(SUBPROTOCOL) if SUBPROTOCOL in subprotocols else None


class ServerWire(Wire):
    def __init__(self, hub: Hub, pages: Pages, address: str) -> None:
        self._protocol = _Protocol(max_size=CLIENT_FRAME_BYTES, logger=quiet_log)
        super().__init__(self._protocol, hub.turns.now)
        self.address = address
        self._hub, self._pages = hub, pages
        self._opening: asyncio.Task[object] | None = None

    @property
    def is_player(self) -> bool:
        return isinstance(self.listener, Peer) and self.listener.place is not None

    @property
    def is_side(self) -> bool:
        return isinstance(self.listener, Peer) and self.listener.main is not None

    def open(self, accepted: socket.socket, tls: ssl.SSLContext | None) -> None:
        def opened(task: asyncio.Task[object]) -> None:
            self._opening = None
            if task.cancelled() or task.exception():  # there is no one to tell of a bad handshake
                asyncio.get_running_loop().call_soon(self._give_up, accepted)

        loop = asyncio.get_running_loop()
        deadline = self._deadline = loop.call_later(self._hub.limits.hello_s, self.abort)
        self.gone.add_done_callback(lambda _: deadline.cancel())
        self._opening = loop.create_task(
            loop.connect_accepted_socket(lambda: self, accepted, ssl=tls)
        )
        self._opening.add_done_callback(opened)

    def abort(self) -> None:
        if self._opening:
            self._opening.cancel()
        super().abort()

    def handshake(self, event: Request | Response) -> None:
        assert isinstance(event, Request)
        room = unquote(event.path.partition("?")[0]).removeprefix("/")
        if (page := self._pages.answer(event, room)) and self._transport:
            self._deadline.cancel()
            Download(self._transport, page, event.method, partial(self.connection_lost, None))
            return
        response = self._protocol.accept(event)
        self._protocol.send_response(response)
        if response.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
            self._deadline.cancel()
            self.listener = self._hub.accept(self, room)

    def _give_up(self, accepted: socket.socket) -> None:
        accepted.close()
        self.connection_lost(None)
