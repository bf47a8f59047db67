"""The limits that both ends of every connection know."""

from typing import NamedTuple

MESSAGE_BYTES = 256 * 1024  # of the data in one `send`
CLIENT_FRAME_BYTES = MESSAGE_BYTES + 1024  # with its envelope
SERVER_FRAME_BYTES = 16 * 1024 * 1024  # a first snapshot holds the whole world
NESTING = 32
NAME_CHARS = 64
KEY_CHARS = 128
HOLD_MS = 20.0  # the longest that a ping may ask its pong to wait

_MIB = 1024 * 1024


class Rate(NamedTuple):
    per_s: float
    burst: float
    least_charge: int = 0


# A client keeps to the first of each pair. A server tolerates the second, which is enough more that
# pings and stalls never tip an honest client over. A message counts as at least 512 bytes.
BYTES_SENT, BYTES_TAKEN = Rate(_MIB, 2 * _MIB, 512), Rate(1.5 * _MIB, 5 * _MIB, 512)
# A list or dict can take one byte to send, and far longer than a byte to check.
COLLECTIONS_SENT, COLLECTIONS_TAKEN = Rate(70_000, MESSAGE_BYTES), Rate(100_000, 3 * MESSAGE_BYTES)


class Allowance:
    """A token bucket."""

    def __init__(self, rate: Rate, now_ms: float) -> None:
        self._per_ms, self._burst, self._least = rate.per_s / 1000, rate.burst, rate.least_charge
        self._left, self._at_ms = rate.burst, now_ms

    def spend(self, amount: int, now_ms: float) -> bool:
        left = min(self._burst, self._left + (now_ms - self._at_ms) * self._per_ms)
        charge = max(amount, self._least)
        self._left, self._at_ms = left - charge if left >= charge else left, now_ms
        return left >= charge


def printable(text: str, most_chars: int = 200) -> str:
    """A stranger's text, made safe for a log line or a font."""
    return "".join(char if char.isprintable() else " " for char in text[:most_chars]).strip()
