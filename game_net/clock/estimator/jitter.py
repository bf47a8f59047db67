"""What a link's jitter is like: how wide, which way it leans, and whether both directions match.

It uses only ranks, since a real link has spikes of any size. Its shape is averaged over minutes,
since a few seconds of a real link can look like anything.
"""

from typing import NamedTuple

RESOLUTION_MS = 1e-3  # a float holds Unix time to 0.0002 ms, so smaller differences are noise
REMEMBERED_TRIPS = 600
USUAL_SPREADS = 2.0  # from the median. On a bell that is 2.7 deviations, and clips one trip in 140


class Spread(NamedTuple):
    """Of one direction's delays."""

    median: float
    width: float
    """Between the quartiles."""
    below: float
    above: float
    """How far the fastest and the slowest eighth begin from the median."""

    @staticmethod
    def of(delays: list[float]) -> "Spread":
        ordered, count = sorted(delays), len(delays)
        median = (ordered[count // 2] + ordered[(count - 1) // 2]) / 2
        width = ordered[-1 - count // 4] - ordered[count // 4] + RESOLUTION_MS
        return Spread(
            median, width, median - ordered[count // 8], ordered[-1 - count // 8] - median
        )


class Jitter:
    def __init__(self) -> None:
        self.up = self.down = Spread(0.0, 0.0, 0.0, 0.0)
        self.trips = 0
        """How many the next two rest on."""
        self.mismatch = 0.0
        """The difference of the two directions' widths, over their sum."""
        self._share_below = 0.5
        self._weight = self._at = 0.0

    @property
    def symmetry(self) -> float:
        """The reach below the median over that above: 0.4 for a queue and 1 for a bell.

        It is more on a radio whose packets usually wait for a slot, and only now and then do not.
        """
        return self._share_below / (1 - self._share_below)

    def measure(self, ups: list[float], downs: list[float], at: float, new_trips: int) -> None:
        """Take the latest delays as they would be at that time, of which so many are new."""
        up, down = self.up, self.down = Spread.of(ups), Spread.of(downs)
        self._at, self.trips = at, min(self.trips + new_trips, REMEMBERED_TRIPS)
        weight = new_trips * len(ups)  # a shape that is seen in few trips counts for little
        self._weight += weight - self._weight * new_trips / REMEMBERED_TRIPS
        below, above = up.below + down.below + RESOLUTION_MS, up.above + down.above + RESOLUTION_MS
        mismatch, share = (up.width - down.width) / (up.width + down.width), weight / self._weight
        self._share_below += share * (below / (below + above) - self._share_below)
        self.mismatch += share * (mismatch - self.mismatch)

    def usual_offset(self, up: float, down: float, at: float, drift: float) -> float:
        """A trip's offset, once each of its delays has been brought within the usual range."""
        reach, shift = (
            USUAL_SPREADS * (self.up.width + self.down.width) / 2,
            drift * (at - self._at),
        )
        up_middle, down_middle = self.up.median + shift, self.down.median - shift
        usual_up = min(max(up, up_middle - reach), up_middle + reach)
        return (usual_up - min(max(down, down_middle - reach), down_middle + reach)) / 2
