"""What `Session.update()` returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Connected:
    """We are in the room as player `id`; `resumed` if as the same player as before."""

    id: int
    resumed: bool


@dataclass(frozen=True, slots=True)
class Synced:
    """`server_now()` works from here on. It happens once."""


@dataclass(frozen=True, slots=True)
class Joined:
    """Another player came, or was there when we did."""

    player: int
    name: str


@dataclass(frozen=True, slots=True)
class Left:
    player: int
    reason: str


@dataclass(frozen=True, slots=True)
class Away:
    """Nothing has come from another player for a few seconds. `Back` or `Left` follows."""

    player: int


@dataclass(frozen=True, slots=True)
class Back:
    player: int


@dataclass(frozen=True, slots=True)
class CommandRefused:
    """The game raised `Refused` for one of our commands."""

    command: Any
    reason: str


@dataclass(frozen=True, slots=True)
class Message:
    """Another player's `send`. Both times are server times: when it was sent and when it came."""

    sender: int
    data: Any
    server_ms: float
    arrived_ms: float


@dataclass(frozen=True, slots=True)
class GameEvent:
    """What the server's game passed to `emit`, and when."""

    data: Any
    server_ms: float


@dataclass(frozen=True, slots=True)
class ClockJump:
    """`server_now()` has just jumped: this machine slept, or the server's clock changed."""

    jump_ms: float


@dataclass(frozen=True, slots=True)
class Disconnected:
    """There is no connection. Unless `reconnecting`, the session is over."""

    reason: str
    reconnecting: bool


@dataclass(frozen=True, slots=True)
class SessionLost:
    """Our place in the room is gone. If the session connects again, it is as a new player.

    `undelivered` holds the data of each `send`, and each command, that the server never confirmed.
    """

    reason: str
    undelivered: list[Any]


Event = (
    Connected
    | Synced
    | Joined
    | Left
    | Away
    | Back
    | CommandRefused
    | Message
    | GameEvent
    | ClockJump
    | Disconnected
    | SessionLost
)
