"""One ping's four timestamps, and what follows from them alone."""

from dataclasses import dataclass

# A clock that counts whole ms misjudges a span by up to 1 ms, and a sample has two spans.
LEAST_RTT_MS = -2.0
# Past 2**53 a float cannot count whole ms, so this is no clock's reading.
LARGEST_TIME_MS = 2.0**53


@dataclass(frozen=True, slots=True)
class ClockSample:
    """The timestamps of one ping, in ms: two on the local clock, two on the server's."""

    t0: float
    """The client sent the ping (local time)."""
    t1: float
    """The server got it (server time)."""
    t2: float
    """The server replied (server time)."""
    t3: float
    """The client got the reply (local time)."""

    @property
    def rtt_ms(self) -> float:
        """The time spent on the network, both ways together."""
        return (self.t3 - self.t0) - (self.t2 - self.t1)

    @property
    def offset_ms(self) -> float:
        """Server time minus local time, if both ways took equally long."""
        return ((self.t1 - self.t0) + (self.t2 - self.t3)) / 2

    def check(self, ticks_ms: float = 0.0) -> None:
        """Raise `ValueError` if no ping could give these timestamps, on clocks that coarse."""
        if not all(abs(t) < LARGEST_TIME_MS for t in (self.t0, self.t1, self.t2, self.t3)):
            raise ValueError(f"{self} has a time that is not a finite number of ms")
        if self.t3 < self.t0:
            raise ValueError(f"{self} has the reply arriving (t3) before the ping was sent (t0)")
        if self.t2 < self.t1:
            raise ValueError(f"{self} has the server replying (t2) before it got the ping (t1)")
        if self.rtt_ms < LEAST_RTT_MS - ticks_ms:
            raise ValueError(f"{self} spent longer in the server than its whole round trip took")
