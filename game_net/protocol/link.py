"""What the two state machines ask of the world. Real sockets and the stepper both provide it."""

from collections.abc import Callable
from typing import Protocol

# WebSocket close codes.
GOODBYE = 1000
GOING_AWAY = 1001
BROKEN = 1006  # no close frame came
REFUSED = 4000  # trying again would not help
TRY_AGAIN = 4001

Later = Callable[[float, Callable[[], None]], object]
"""Calls a function after so many milliseconds."""


class Link(Protocol):
    """An open connection. After `close`, its listener hears nothing more from it."""

    def send(self, payloads: list[bytes]) -> None: ...
    def close(self, code: int, reason: str) -> None: ...


class Listener(Protocol):
    def received(self, payloads: list[bytes], at_ms: float) -> None:
        """Bytes came at `at_ms`. `payloads` is empty if they completed no message."""

    def closed(self, code: int, reason: str) -> None: ...
