"""A player's place in a room, which outlives any one connection."""

import secrets
from typing import TYPE_CHECKING

from game_net.protocol.messages import Relay, decode_from_server
from game_net.protocol.stream import Key, Stream

if TYPE_CHECKING:
    from game_net.server.peer import Peer
    from game_net.server.room import Room


class Member:
    def __init__(self, room: "Room", id: int, name: str) -> None:
        self.room, self.id, self.name = room, id, name
        self.token = secrets.token_urlsafe(24)
        self.knock: str | None = None
        """From the client's hello, until it shows that it got our welcome."""
        self.first_roster: list[tuple[int, str]] = []
        """The room as it was on joining. The joins and leaves since then are in `stream`."""
        self.stream = Stream(room.hub.limits.outbox_bytes, _replacement_key_of)
        self.peer: Peer | None = None
        self.joined_ms = room.hub.now()
        self.away_since_ms = 0.0
        self.doom: str | None = None
        """Why this player must go. Acted on at the next flush, when no loop is in progress."""
        self.latest_sizes: dict[str, int] = {}
        self.latest_bytes = 0

    def post(self, payload: bytes, key: Key | None = None) -> None:
        if not self.stream.put(payload, key):
            self.condemn("fell too far behind in reading messages")
        self.room.hub.to_flush[self] = None

    def condemn(self, reason: str) -> None:
        self.doom = self.doom or reason
        self.room.hub.to_flush[self] = None


def replacement_key(message: Relay) -> Key | None:
    return None if message.latest is None else (message.sender, message.latest)


def _replacement_key_of(payload: bytes) -> Key | None:
    message = decode_from_server(payload)
    return replacement_key(message) if isinstance(message, Relay) else None
