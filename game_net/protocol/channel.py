"""What the two state machines ask of the world. Real sockets and the stepper both provide it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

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


class Failure(NamedTuple):
    """Why a dial failed."""

    cause: str
    """It follows the address in a sentence."""
    advice: str = ""
    """For someone who has never got through."""
    hopeless: bool = False
    address: str = "the server"

    @property
    def in_full(self) -> str:
        return f"{self.address} {self.cause}" + (f". {self.advice}" if self.advice else "")


class Caller(Listener, Protocol):
    def opened(self, channel: Channel) -> None: ...
    def failed(self, failure: Failure) -> None: ...


class Driver(Protocol):
    """A client's timers and sockets. It makes one call into the state machine at a time."""

    def dial(self, url: str, caller: Caller) -> None:
        """Open a channel, then call `opened` or `failed`."""

    def later(self, delay_ms: float, callback: Callable[[], None]) -> None:
        """Call it where channels may be used. This works from the game's thread too."""
