"""Keeps a server's open sockets within what the system allows, and players ahead of strangers."""

import sys
from collections import Counter
from typing import Protocol

SELECT_SOCKETS = 512  # past this, Windows' `select` fails and takes the whole server with it
OTHER_FILES = 24  # for the event loop, and for the game's own files
SPARE_SOCKETS = 16  # when a server is full, this many at a time are still told so
MOST_STRANGERS = 512


class Visitor(Protocol):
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
        self.visitors: set[Visitor] = set()
        self._strangers: dict[Visitor, None] = {}  # oldest first, with some since welcomed

    @property
    def is_full(self) -> bool:
        if len(self.visitors) <= self.most_players:
            return False
        return sum(visitor.is_player for visitor in self.visitors) >= self.most_players

    def add(self, visitor: Visitor) -> None:
        if len(self.visitors) >= self._most_sockets or len(self._strangers) >= MOST_STRANGERS:
            self._strangers = {other: None for other in self._strangers if _is_stranger(other)}
        if len(self.visitors) >= self._most_sockets or len(self._strangers) >= MOST_STRANGERS:
            self.make_room()
        self.visitors.add(visitor)
        self._strangers[visitor] = None

    def discard(self, visitor: Visitor) -> None:
        self.visitors.discard(visitor)
        self._strangers.pop(visitor, None)

    def make_room(self) -> None:
        """Drop the oldest stranger from the address that has the most."""
        strangers = [visitor for visitor in self._strangers if _is_stranger(visitor)]
        if strangers:
            counts = Counter(stranger.address for stranger in strangers)
            dropped = max(strangers, key=lambda stranger: counts[stranger.address])
            self.discard(dropped)
            dropped.abort()


def _is_stranger(visitor: Visitor) -> bool:
    return not (visitor.is_player or visitor.is_side)


def _most_files() -> int:
    if sys.platform == "win32":
        return SELECT_SOCKETS
    import resource

    most, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return sys.maxsize if most == resource.RLIM_INFINITY else most
