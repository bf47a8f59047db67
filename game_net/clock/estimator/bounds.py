"""The hard facts: no packet arrives before it is sent, so each sample bounds the offset."""

from typing import NamedTuple

from game_net.clock.sample import ClockSample

MOST_DRIFT = 1e-3  # NTP gives up on a clock that is 500 ppm out, and there are two clocks
ROUNDING_MS = 1.0  # either clock may count whole ms


class Bounds(NamedTuple):
    """The least and the most that the offset can be, each with the local time when it held."""

    least_ms: float
    least_at: float
    most_ms: float
    most_at: float

    @staticmethod
    def of(sample: ClockSample) -> "Bounds":
        least, most = sample.t2 - sample.t3, sample.t1 - sample.t0
        return Bounds(least - ROUNDING_MS, sample.t3, most + ROUNDING_MS, sample.t0)

    def at(self, local_ms: float, ticks_ms: float = 0.0) -> tuple[float, float]:
        """The least and the most at another time, when the clocks may have drifted.

        `ticks_ms` is how stale a reading of each clock can be, added together.
        """
        return (
            self.least_ms - ticks_ms - MOST_DRIFT * abs(local_ms - self.least_at),
            self.most_ms + ticks_ms + MOST_DRIFT * abs(local_ms - self.most_at),
        )

    def overlaps(self, other: "Bounds", ticks_ms: float = 0.0) -> bool:
        """Whether both can be true without a step of either clock."""
        return (
            self.at(other.most_at, ticks_ms)[0] <= other.most_ms
            and self.at(other.least_at, ticks_ms)[1] >= other.least_ms
        )

    def tightened(self, other: "Bounds") -> "Bounds":
        """The better fact on each side, from now on."""
        now = max(self.least_at, other.least_at)
        (least, most), (other_least, other_most) = self.at(now), other.at(now)
        below = self if least > other_least else other
        above = self if most < other_most else other
        return Bounds(below.least_ms, below.least_at, above.most_ms, above.most_at)


def limit_drift(drift: float) -> float:
    return max(-MOST_DRIFT, min(drift, MOST_DRIFT))
