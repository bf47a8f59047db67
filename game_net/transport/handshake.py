"""The server's side of the WebSocket handshake, and its health page."""

import asyncio
import json
import socket
import ssl
from collections.abc import Collection, Sequence
from http import HTTPStatus
from urllib.parse import parse_qs, unquote

from websockets.http11 import Request, Response
from websockets.server import ServerProtocol
from websockets.typing import Subprotocol

from game_net.protocol.limits import CLIENT_FRAME_BYTES, KEY_CHARS
from game_net.protocol.messages import LIST_PATH, SUBPROTOCOL, VERSION
from game_net.server.hub import Hub
from game_net.server.peer import Peer
from game_net.transport.crowd import Crowd
from game_net.transport.wire import Wire, quiet_log


class _Protocol(ServerProtocol):
    def select_subprotocol(self, subprotocols: Sequence[Subprotocol]) -> Subprotocol | None:
        """A client need not offer one."""
        return Subprotocol(SUBPROTOCOL) if SUBPROTOCOL in subprotocols else None


class ServerWire(Wire):
    def __init__(self, hub: Hub, crowd: Crowd, origins: Collection[str], address: str) -> None:
        self._protocol = _Protocol(max_size=CLIENT_FRAME_BYTES, logger=quiet_log)
        super().__init__(self._protocol, hub.turns.now)
        self.address = address
        self._hub, self._crowd, self._origins = hub, crowd, origins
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
        response = self._page_for(event, room) or self._protocol.accept(event)
        if event.method == "HEAD":
            response.body = b""
        self._protocol.send_response(response)
        if response.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
            self._deadline.cancel()
            self.listener = self._hub.accept(self, room)

    def _give_up(self, accepted: socket.socket) -> None:
        accepted.close()
        self.connection_lost(None)

    def _page_for(self, request: Request, room: str) -> Response | None:
        """The answer to a request that does not become a connection."""
        page = self._protocol.reject
        if "Upgrade" not in request.headers and room == "health":
            return self._health_page()
        if "Upgrade" not in request.headers:
            return page(HTTPStatus.UPGRADE_REQUIRED, "This is a game-net server.\n")
        origins = {origin.lower() for origin in request.headers.get_all("Origin")}
        if "*" not in self._origins and not origins.issubset(self._origins):
            return page(HTTPStatus.FORBIDDEN, "This origin is not allowed: see --allow-origin.\n")
        if "\N{REPLACEMENT CHARACTER}" in room:  # two such paths would be one room on two backends
            return page(HTTPStatus.BAD_REQUEST, "A room's name must be UTF-8.\n")
        if len(room) > KEY_CHARS:
            reason = f"A room's name has at most {KEY_CHARS} characters.\n"
            return page(HTTPStatus.BAD_REQUEST, reason)
        had = parse_qs(request.path.partition("?")[2]).get("had", ()) if room == LIST_PATH else ()
        if self._hub.rooms.server_id in had:
            return page(HTTPStatus.NOT_FOUND, "You have had this server's rooms.\n")
        if self._crowd.is_full:
            reason = f"The server is full: its limit is {self._crowd.most_players} connections.\n"
            return page(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        return None

    def _health_page(self) -> Response:
        rooms = self._hub.rooms
        counts = {"rooms": len(rooms.by_name), "players": len(rooms.members)}
        text = json.dumps({"status": "ok", "protocol": VERSION} | counts)
        response = self._protocol.reject(HTTPStatus.OK, text)
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "application/json"
        return response
