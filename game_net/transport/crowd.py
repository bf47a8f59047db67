"""Keeps a server's open sockets within what the system allows, and players ahead of strangers."""

import sys
from collections import Counter
from typing import Protocol

SELECT_SOCKETS = 512  # past this, Windows' `select` fails and takes the whole server with it
OTHER_FILES = 24  # for the event loop, and for the game's own files
SPARE_SOCKETS = 16  # when a server is full, this many at a time are still told so
MOST_STRANGERS = 512


class OpenSocket(Protocol):
    address: str

    @property
    def is_player(self) -> bool: ...

    @property
    def is_side(self) -> bool: ...

    def abort(self) -> None: ...


class Crowd:
    """A *stranger* is a socket that has yet to be welcomed, and so has shown no token."""

    def __init__(self, connections: int) -> None:
        self._most_sockets = _most_files() - OTHER_FILES
        self.most_players = max(1, min(connections, self._most_sockets - SPARE_SOCKETS))
        self.sockets: set[OpenSocket] = set()
        self._strangers: dict[OpenSocket, None] = {}  # oldest first, with some since welcomed

    @property
    def is_full(self) -> bool:
        if len(self.sockets) <= self.most_players:
            return False
        return sum(socket.is_player for socket in self.sockets) >= self.most_players

    def add(self, socket: OpenSocket) -> None:
        if len(self.sockets) >= self._most_sockets or len(self._strangers) >= MOST_STRANGERS:
            self._strangers = {other: None for other in self._strangers if _is_stranger(other)}
        if len(self.sockets) >= self._most_sockets or len(self._strangers) >= MOST_STRANGERS:
            self.make_room()
        self.sockets.add(socket)
        self._strangers[socket] = None

    def discard(self, socket: OpenSocket) -> None:
        self.sockets.discard(socket)
        self._strangers.pop(socket, None)

    def make_room(self) -> None:
        """Drop the oldest stranger from the address that has the most."""
        strangers = [socket for socket in self._strangers if _is_stranger(socket)]
        if strangers:
            counts = Counter(stranger.address for stranger in strangers)
            dropped = max(strangers, key=lambda stranger: counts[stranger.address])
            self.discard(dropped)
            dropped.abort()


def _is_stranger(socket: OpenSocket) -> bool:
    return not (socket.is_player or socket.is_side)


def _most_files() -> int:
    if sys.platform == "win32":
        return SELECT_SOCKETS
    import resource

    most, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return sys.maxsize if most == resource.RLIM_INFINITY else most
