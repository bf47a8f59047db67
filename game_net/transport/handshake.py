"""The server's side of the WebSocket handshake, and its health page."""

import asyncio
import json
from collections.abc import Collection
from http import HTTPStatus
from urllib.parse import unquote

from websockets.http11 import Request, Response
from websockets.server import ServerProtocol
from websockets.typing import Subprotocol

from game_net.protocol.limits import CLIENT_FRAME_BYTES, KEY_CHARS
from game_net.protocol.messages import SUBPROTOCOL, VERSION
from game_net.server.hub import Hub
from game_net.transport.wire import Wire, quiet_log

SPARE_SOCKETS = 16  # past the limit, this many at a time are still told why they are refused


class ServerWire(Wire):
    def __init__(self, hub: Hub, wires: set["ServerWire"], origins: Collection[str]) -> None:
        self._protocol = ServerProtocol(
            select_subprotocol=lambda _, offered: _OURS if _OURS in offered else None,
            max_size=CLIENT_FRAME_BYTES,
            logger=quiet_log,
        )
        super().__init__(self._protocol, hub.now)
        self._hub, self._wires, self._origins = hub, wires, origins

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._wires.add(self)
        self._deadline = asyncio.get_running_loop().call_later(self._hub.limits.hello_s, self.abort)
        if len(self._wires) > self._hub.limits.connections + SPARE_SOCKETS:
            self.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._wires.discard(self)
        self._deadline.cancel()
        super().connection_lost(exc)

    def handshake(self, event: Request | Response) -> None:
        assert isinstance(event, Request)
        room = unquote(event.path.partition("?")[0]).removeprefix("/")
        response = self._page_for(event, room) or self._protocol.accept(event)
        self._protocol.send_response(response)
        if response.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
            self._deadline.cancel()
            self.listener = self._hub.accept(self, room)

    def _page_for(self, request: Request, room: str) -> Response | None:
        """The answer to a request that does not become a connection."""
        hub, page = self._hub, self._protocol.reject
        if "Upgrade" not in request.headers:
            if room != "health":
                return page(HTTPStatus.UPGRADE_REQUIRED, "This is a game-net server.\n")
            counts = {"rooms": len(hub.rooms), "players": len(hub.members)}
            response = page(
                HTTPStatus.OK, json.dumps({"status": "ok", "protocol": VERSION} | counts)
            )
            del response.headers["Content-Type"]
            response.headers["Content-Type"] = "application/json"
            return response
        origins = {origin.lower() for origin in request.headers.get_all("Origin")}
        if "*" not in self._origins and not origins.issubset(self._origins):
            return page(HTTPStatus.FORBIDDEN, "This origin is not allowed: see --allow-origin.\n")
        if "\N{REPLACEMENT CHARACTER}" in room:  # two such paths would be one room on two backends
            return page(HTTPStatus.BAD_REQUEST, "A room's name must be UTF-8.\n")
        if len(room) > KEY_CHARS:
            return page(
                HTTPStatus.BAD_REQUEST, f"A room's name has at most {KEY_CHARS} characters.\n"
            )
        if len(self._wires) > (most := hub.limits.connections):
            reason = f"The server is full: its limit is {most} connections.\n"
            return page(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        return None


_OURS = Subprotocol(SUBPROTOCOL)
