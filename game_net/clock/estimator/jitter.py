"""What a link's jitter is like: how wide, which way it leans, and whether both directions match.

It uses only ranks, since a real link has spikes of any size. Its shape is averaged over minutes,
since a few seconds of a real link can look like anything.
"""

from operator import add, sub
from typing import NamedTuple

RESOLUTION_MS = 1e-3  # a float holds Unix time to 0.0002 ms, so smaller differences are noise
REMEMBERED_TRIPS = 600
USUAL_WIDTHS = 3.0  # of the most crowded quarter of round trips: most of a bell is within that


class Spread(NamedTuple):
    """Of one direction's delays."""

    width: float
    """Between the quartiles."""
    below: float
    above: float
    """How far the fastest and the slowest eighth begin from the median."""

    @staticmethod
    def of(delays: list[float]) -> "Spread":
        ordered, count = sorted(delays), len(delays)
        median = (ordered[count // 2] + ordered[(count - 1) // 2]) / 2
        width = ordered[-1 - count // 4] - ordered[count // 4]
        below, above = median - ordered[count // 8], ordered[-1 - count // 8] - median
        return Spread(width + RESOLUTION_MS, below + RESOLUTION_MS, above + RESOLUTION_MS)

    @property
    def share_below(self) -> float:
        return self.below / (self.below + self.above)


class Average:
    """Of something that is measured again and again, each time from the latest trips."""

    def __init__(self, first_guess: float = 0.0) -> None:
        self.value, self._weight = first_guess, 0.0

    def add(self, value: float, trips: int, new_trips: int) -> None:
        weight = new_trips * trips  # what is seen in few trips counts for little
        self._weight += weight - self._weight * new_trips / REMEMBERED_TRIPS
        self.value += (value - self.value) * weight / self._weight


class Jitter:
    def __init__(self) -> None:
        self.up = self.down = Spread(0.0, 0.0, 0.0)
        self.trips = 0
        """How many the rest is based on."""
        self.width_mismatch, self.below_mismatch = Average(), Average()
        """The difference of the two directions' measures, over their sum."""
        self._up_share_below, self._down_share_below = Average(0.5), Average(0.5)
        self._usual_rtt, self._usual_width = Average(), Average()

    @property
    def symmetry(self) -> float:
        """The reach below the median over that above: 0.4 for a queue and 1 for a bell.

        It is more on a radio whose packets usually wait for a slot, and only now and then do not.
        This is the lower of the two directions', since a queue in either one biases an average.
        """
        share_below = min(self._up_share_below.value, self._down_share_below.value)
        return share_below / (1 - share_below)

    def measure(self, ups: list[float], downs: list[float], new_trips: int) -> None:
        """Take the latest delays, of which so many are new."""
        up, down = self.up, self.down = Spread.of(ups), Spread.of(downs)
        self.trips, counts = min(self.trips + new_trips, REMEMBERED_TRIPS), (len(ups), new_trips)
        self._up_share_below.add(up.share_below, *counts)
        self._down_share_below.add(down.share_below, *counts)
        self.width_mismatch.add((up.width - down.width) / (up.width + down.width), *counts)
        self.below_mismatch.add((up.below - down.below) / (up.below + down.below), *counts)
        width, start = _most_crowded_quarter(sorted(map(add, ups, downs)))
        if self.say_of(start) < 0.01:  # this is no passing spell, but another route
            self._usual_rtt, self._usual_width = Average(), Average()
        self._usual_rtt.add(start + width / 2, *counts)
        self._usual_width.add(width, *counts)

    def say_of(self, rtt: float) -> float:
        """From 1 for the usual round trip down to 0. An odd one is probably odd one way only."""
        reach = USUAL_WIDTHS * self._usual_width.value + RESOLUTION_MS
        return 1 / (1 + ((rtt - self._usual_rtt.value) / reach) ** 4)


def _most_crowded_quarter(ordered: list[float]) -> tuple[float, float]:
    """Its width, and where it starts."""
    return min(zip(map(sub, ordered[len(ordered) // 4 :], ordered), ordered, strict=False))
