"""The limits that both ends of every connection know."""

from typing import NamedTuple

KIB, MIB = 1024, 1024 * 1024

MESSAGE_BYTES = 256 * KIB  # of the data in one `send`
CLIENT_FRAME_BYTES = MESSAGE_BYTES + KIB  # with its envelope
SERVER_FRAME_BYTES = 16 * MIB  # a first snapshot holds the whole world
INPUTS_BYTES = 4 * KIB  # in one message, so that decoding it takes no time to speak of
COMMAND_BYTES = 16 * KIB
LISTING_BYTES = 4 * KIB  # of what a game adds to its room in a list
REASON_CHARS = 300
LATEST_BYTES = 512 * KIB  # of one player's `latest=` messages, unless the server says otherwise
NAME_CHARS = 64
KEY_CHARS = 128
TOKEN_CHARS = 16 * KIB
HOLD_MS = 20.0  # the longest that a ping may ask its pong to wait
STUCK_MS = 8000.0  # the longest that a reader who takes nothing can hold up a sender
OVERHEAD_BYTES = 128  # what keeping a message costs beyond its payload


class Rate(NamedTuple):
    per_s: float
    burst: float
    least_charge: int = 0


# A client keeps to the first of each pair. A server tolerates the second, which is enough more that
# pings, inputs and stalls never tip an honest client over. A message counts as at least 512 bytes.
BYTES_SENT, BYTES_TAKEN = Rate(MIB, 2 * MIB, 512), Rate(1.5 * MIB, 5 * MIB, 512)
COMMANDS_RUN = Rate(240, 480)  # for each player; any more wait their turn
INPUT_BYTES_PER_S = 128 * KIB
# A list or dict can take one byte to send, and far longer than a byte to check.
COLLECTIONS_SENT, COLLECTIONS_TAKEN = Rate(70_000, MESSAGE_BYTES), Rate(100_000, 3 * MESSAGE_BYTES)


class Allowance:
    """A token bucket."""

    def __init__(self, rate: Rate, now_ms: float) -> None:
        self._per_ms, self.burst, self._least = rate.per_s / 1000, rate.burst, rate.least_charge
        self._left, self._at_ms = rate.burst, now_ms

    def covers(self, amount: int, now_ms: float) -> bool:
        left = self._left + (now_ms - self._at_ms) * self._per_ms
        return min(left, self.burst) >= max(amount, self._least)

    def spend(self, amount: int, now_ms: float) -> bool:
        """Take the amount, if it is covered."""
        left = self._left + (now_ms - self._at_ms) * self._per_ms
        left = self.burst if left > self.burst else left
        left -= amount if amount > self._least else self._least
        if left < 0:
            return False
        self._left, self._at_ms = left, now_ms
        return True


class LatestSizes:
    """One player's `latest=` messages, as both ends count them against the server's limit."""

    def __init__(self) -> None:
        self.by_key: dict[str, int] = {}
        self._total = 0

    def keep(self, key: str, data_bytes: int, limit: int) -> bool:
        """Count a message in place of the last one with its key, if that is within the limit."""
        size = len(key) + data_bytes + OVERHEAD_BYTES
        total = self._total + size - self.by_key.get(key, 0)
        if total <= limit:
            self._total, self.by_key[key] = total, size
        return total <= limit
