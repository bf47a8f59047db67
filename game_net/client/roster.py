"""Who is in the room, as far as the game has been told."""

from game_net.client.events import Event, Joined, Left
from game_net.protocol.text import printable


class Roster:
    def __init__(self, own_id: int | None = None) -> None:
        self.own_id = own_id
        self.names: dict[int, str] = {}
        self._last_id = 0

    def has_had(self, player: object) -> bool:
        """Whether a player has, or once had, this id."""
        return type(player) is int and 0 < player <= self._last_id

    def add(self, player: int, name: str) -> list[Event]:
        self.names[player] = printable(name)
        self._last_id = max(self._last_id, player)
        return [] if player == self.own_id else [Joined(player, self.names[player])]

    def remove(self, player: int, reason: str) -> list[Event]:
        known = self.names.pop(player, None) is not None
        return [Left(player, printable(reason))] if known and player != self.own_id else []
