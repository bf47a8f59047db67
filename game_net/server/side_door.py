"""Lets in players' side connections, from whatever the server's limit leaves over."""

from collections.abc import Callable
from typing import Protocol

from game_net.protocol.braid import MOST_SIDES, Braid
from game_net.protocol.channel import TRY_AGAIN, Channel
from game_net.protocol.messages import Bundle
from game_net.server.rooms import TryLater


class Main(Protocol):
    """A player's main connection."""

    room_name: str
    braid: Braid

    def take_bundle(self, bundle: Bundle, at_ms: float) -> None: ...


class SideDoor:
    def __init__(self, most_connections: int, count_players: Callable[[], int]) -> None:
        self.most_connections = most_connections
        self._count_players = count_players
        self._mains: dict[str, Main] = {}  # by key
        self._sides: dict[Channel, None] = {}

    def expect(self, key: str, main: Main) -> None:
        """A player has come. They matter more than anyone's side."""
        self._mains[key] = main
        while self._sides and self._spare() < 0:
            self._sides.popitem()[0].close(TRY_AGAIN, "the server is full")

    def admit(self, side: Channel, key: str, room_name: str) -> Main:
        main = self._mains.get(key)
        if main is None or main.room_name != room_name:  # it may just have broken
            raise TryLater("no connection has that side key")
        if len(main.braid.sides) >= MOST_SIDES or self._spare() < 1:
            raise TryLater("there is no room for another side connection")
        self._sides[side] = None
        return main

    def forget(self, key: str, connection: Channel) -> None:
        self._mains.pop(key, None)
        self._sides.pop(connection, None)

    def _spare(self) -> int:
        return self.most_connections - self._count_players() - len(self._sides)
