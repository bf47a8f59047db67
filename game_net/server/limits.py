"""The limits that a server's owner chooses."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Limits:
    connections: int = 1000
    """Players, counting those who are away."""
    rooms: int = 500
    players: int = 256
    """In one room."""
    hello_s: float = 5.0
    """From opening a socket to saying hello."""
    grace_s: float = 30.0
    """How long a player who lost their connection keeps their place."""
    outbox_bytes: int = 8 * 1024 * 1024
    """Messages waiting for one player. Past this, their senders are slowed."""
    latest_bytes: int = 512 * 1024
    """One player's `latest=` messages, kept for late joiners."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int | float):
                raise TypeError(f"the limit {name} must be a number, not {value!r}")
            if not (value > 0 or (name == "grace_s" and value == 0)):
                raise ValueError(f"the limit {name} must be above 0, not {value!r}")
