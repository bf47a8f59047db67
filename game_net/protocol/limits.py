"""The limits that both ends of every connection know."""

MESSAGE_BYTES = 256 * 1024  # of the data in one `send`
CLIENT_FRAME_BYTES = MESSAGE_BYTES + 1024  # with its envelope
SERVER_FRAME_BYTES = 16 * 1024 * 1024  # a first snapshot holds the whole world
NESTING = 32
NAME_CHARS = 64
KEY_CHARS = 128
HOLD_MS = 20.0  # the longest that a ping may ask its pong to wait

_MIB = 1024 * 1024
_LEAST_CHARGE = 512  # so that one allowance limits both bytes and messages


class Allowance:
    """A token bucket."""

    def __init__(self, per_s: float, burst: float, least_charge: int, now_ms: float) -> None:
        self._per_ms, self._burst, self._least_charge = per_s / 1000, burst, least_charge
        self._left, self._at_ms = burst, now_ms

    @classmethod
    def for_sending(cls, now_ms: float) -> "Allowance":
        """The pace that a client keeps: 1 MiB, or 2,048 messages, a second."""
        return cls(_MIB, 2 * _MIB, _LEAST_CHARGE, now_ms)

    @classmethod
    def for_receiving(cls, now_ms: float) -> "Allowance":
        """What a server tolerates: enough more that pings and stalls never tip a client over."""
        return cls(1.5 * _MIB, 5 * _MIB, _LEAST_CHARGE, now_ms)

    @classmethod
    def for_decoding(cls, now_ms: float) -> "Allowance":
        """Lists and dicts, which can take a byte each to send and far longer to check."""
        return cls(100_000, 300_000, 0, now_ms)

    def spend(self, amount: int, now_ms: float) -> bool:
        left = min(self._burst, self._left + (now_ms - self._at_ms) * self._per_ms)
        charge = max(amount, self._least_charge)
        self._left, self._at_ms = left - charge if left >= charge else left, now_ms
        return left >= charge


def printable(text: str, most_chars: int = 200) -> str:
    """A stranger's text, made safe for a log line or a font."""
    return "".join(char if char.isprintable() else " " for char in text[:most_chars]).strip()
