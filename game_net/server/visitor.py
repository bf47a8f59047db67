"""Who a hello says that its sender is."""

import hashlib
import secrets
from typing import NamedTuple, Self

from game_net.protocol.messages import Hello
from game_net.protocol.text import printable


class Visitor(NamedTuple):
    name: str
    identity: str
    """A digest, so that no log, save or state can give away the secret itself."""
    plays: bool
    takes_notices: bool
    wants_only_time: bool

    @classmethod
    def of(cls, hello: Hello) -> Self:
        secret = hello.identity or secrets.token_hex()
        identity = hashlib.sha256(f"game-net identity {secret}".encode()).hexdigest()[:32]
        plays = hello.game is not None
        return cls(printable(hello.name), identity, plays, hello.notices, hello.clock_only)

    def is_same_as(self, other: "Visitor") -> bool:
        """And can be sent the same messages, so that either could take the other's place."""
        return self._replace(name="") == other._replace(name="")
