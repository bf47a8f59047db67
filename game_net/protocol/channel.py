"""What the two state machines ask of the world. Real sockets and the stepper both provide it."""

from typing import Protocol

# WebSocket close codes.
GOODBYE = 1000
GOING_AWAY = 1001  # a server is stopping, or a proxy is: neither says that the player has left
NO_CODE = 1005  # a browser's plain `close()`
BROKEN = 1006  # no close frame came
REFUSED = 4000
TRY_AGAIN = 4001

FINAL_CODES = (REFUSED, 1002, 1003, 1007, 1009)
"""Trying again would not help. The last four are WebSocket's own, for a fault in a frame."""


class Channel(Protocol):
    """An open connection. After `close`, its listener hears nothing more from it."""

    def send(self, payloads: list[bytes]) -> None: ...
    def close(self, code: int, reason: str) -> None: ...


class Listener(Protocol):
    def received(self, payloads: list[bytes], at_ms: float) -> None:
        """Bytes came at `at_ms`. `payloads` is empty if they completed no message."""

    def closed(self, code: int, reason: str) -> None: ...
