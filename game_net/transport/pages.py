"""What a server answers to an HTTP request that does not become a connection."""

import json
import zlib
from collections.abc import Collection, Mapping
from http import HTTPStatus
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import parse_qs

from websockets.http11 import Request

from game_net.protocol.limits import KEY_CHARS
from game_net.protocol.messages import LIST_PATH, VERSION
from game_net.server.hub import Hub
from game_net.transport.crowd import Crowd

TEXT = "text/plain; charset=utf-8"
# `mimetypes` asks Windows' registry, which often has JavaScript as plain text.
TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".json": "application/json",
    ".wasm": "application/wasm",
}


class Page(NamedTuple):
    status: HTTPStatus
    body: bytes
    headers: Mapping[str, str] = {"Content-Type": TEXT}


class Pages:
    def __init__(
        self, hub: Hub, crowd: Crowd, origins: Collection[str], files: Mapping[str, bytes]
    ) -> None:
        """`files` are those of the game's own web page. No request ever reaches the disk."""
        self._hub, self._crowd, self._origins = hub, crowd, origins
        self._files = {name: _page_of(name, data) for name, data in files.items()}

    def answer(self, request: Request, room: str) -> Page | None:
        """None for a handshake that may go ahead."""
        query = parse_qs(request.path.partition("?")[2], keep_blank_values=True)
        if "Upgrade" in request.headers:
            return self._refusal(request, room, query)
        if "why" in query:  # a browser hides a refused handshake's answer, but may ask for it so
            page = self._refusal(request, room, query) or Page(HTTPStatus.OK, b"")
            return page._replace(headers={**page.headers, "Access-Control-Allow-Origin": "*"})
        if room == "health":
            return self._health()
        if not self._files:
            return Page(HTTPStatus.UPGRADE_REQUIRED, b"This is a game-net server.\n")
        page = self._files.get(room or "index.html") or Page(HTTPStatus.NOT_FOUND, b"Not found.\n")
        if page.headers.get("ETag") in request.headers.get_all("If-None-Match"):
            return Page(HTTPStatus.NOT_MODIFIED, b"", page.headers)
        return page

    def _refusal(self, request: Request, room: str, query: dict[str, list[str]]) -> Page | None:
        def refuse(status: HTTPStatus, reason: str) -> Page:
            return Page(status, f"{reason}\n".encode())

        if not all(self._allows(origin, request) for origin in request.headers.get_all("Origin")):
            return refuse(HTTPStatus.FORBIDDEN, "This origin is not allowed: see --allow-origin.")
        if "\N{REPLACEMENT CHARACTER}" in room:  # two such paths would be one room on two backends
            return refuse(HTTPStatus.BAD_REQUEST, "A room's name must be UTF-8.")
        if len(room) > KEY_CHARS:
            return refuse(
                HTTPStatus.BAD_REQUEST, f"A room's name has at most {KEY_CHARS} characters."
            )
        if room == LIST_PATH and self._hub.rooms.server_id in query.get("had", ()):
            return refuse(HTTPStatus.NOT_FOUND, "You have had this server's rooms.")
        if self._crowd.is_full:
            reason = f"The server is full: its limit is {self._crowd.most_players} connections."
            return refuse(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        return None

    def _allows(self, origin: str, request: Request) -> bool:
        hosts = [host.lower() for host in request.headers.get_all("Host")]
        is_own_page = bool(self._files) and origin.lower().partition("://")[2] in hosts
        return is_own_page or "*" in self._origins or origin.lower() in self._origins

    def _health(self) -> Page:
        rooms = self._hub.rooms
        counts = {"rooms": len(rooms.by_name), "players": len(rooms.members)}
        text = json.dumps({"status": "ok", "protocol": VERSION} | counts)
        return Page(HTTPStatus.OK, text.encode(), {"Content-Type": TYPES[".json"]})


def _page_of(name: str, data: bytes) -> Page:
    headers = {
        "Content-Type": TYPES.get(PurePosixPath(name).suffix, "application/octet-stream"),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-cache",  # a browser keeps it, but asks whether it has changed
        "ETag": f'"{len(data):x}-{zlib.crc32(data):x}"',
    }
    return Page(HTTPStatus.OK, data, headers)
