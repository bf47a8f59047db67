"""Follows the offset for as long as neither clock steps: when to fit, and which fit to believe."""

import math

from game_net.clock.estimator.averages import fit_averages, least_variance
from game_net.clock.estimator.bounds import Bounds, limit_drift
from game_net.clock.estimator.curve import CLOCK_PAIRS, Curve
from game_net.clock.estimator.edges import USUAL_SOFTNESS, EdgeFit, fit_edges
from game_net.clock.estimator.history import History, Trip, lowest_rtt
from game_net.clock.estimator.jitter import RESOLUTION_MS
from game_net.clock.sample import ClockSample

FIT_EVERY = 16  # samples; those far from an edge change little, and a fit is dear
SOON_MS = 800.0  # a burst of pings says less than as many that are spread out
FIT_EVERY_MS = 20_000.0  # when pings are rare, each matters and time is no object

BEND_LASTS_MS = 250_000.0  # a room's temperature is doing something else four minutes later
# The edges claim too small a variance where there is no edge. These put the odds at about even for
# three queues in a row, and well in favour of the averages for a bell.
BELL_ODDS, SYMMETRY_POWER = 40.0, 6


class Tracker:
    """The best curve through a run of samples that do not contradict each other."""

    def __init__(self, first: ClockSample) -> None:
        # Counting from the first sample keeps sums precise when the server gives Unix time.
        self._origin_ms, self._origin_offset_ms = first.t1, first.offset_ms
        self._history = History()
        self._curve = Curve(0.0)
        self._edges = EdgeFit(self._curve, USUAL_SOFTNESS, math.inf, math.inf)
        self._now = 0.0
        self._count = 0
        self.bounds = Bounds.of(first)
        self.rtt_ms = math.inf
        self.add(first)

    def add(self, sample: ClockSample) -> None:
        trip = Trip(
            at=(sample.t1 + sample.t2) / 2 - self._origin_ms,
            up=sample.t1 - sample.t0 - self._origin_offset_ms,
            down=sample.t3 - sample.t2 + self._origin_offset_ms,
        )
        self.bounds = self.bounds.tightened(Bounds.of(sample))
        self.rtt_ms = min(self.rtt_ms, sample.rtt_ms)
        self._history.add(trip, self._edges.curve)
        self._now = max(self._now, trip.at)
        self._count += 1
        if self._fit_is_due(trip):
            self._fit()

    def line(self, ticks_ms: float) -> tuple[float, float, float]:
        """A local time, the server time then, and server ms per local ms."""
        curve = self._curve
        server_ms = self._origin_ms + self._now
        offset = self._origin_offset_ms + curve.offset + curve.drift * (self._now - curve.at)
        least, most = self.bounds.at(server_ms - offset, ticks_ms)
        return server_ms - max(least, min(offset, most)), server_ms, 1 / (1 - curve.drift)

    def _fit_is_due(self, trip: Trip) -> bool:
        """Often at first, then more rarely as each sample matters less. A record moves an edge."""
        curve, _, fastest_up, fastest_down = self._edges
        since, news = trip.at - curve.at, self._history.unreviewed
        return (
            news >= min(FIT_EVERY, self._count / (8 if since > SOON_MS else 3))
            or since > FIT_EVERY_MS
            or trip.up - curve.drift * since < fastest_up - RESOLUTION_MS
            or trip.down + curve.drift * since < fastest_down - RESOLUTION_MS
        )

    def _fit(self) -> None:
        history, guess = self._history, self._edges.curve.moved_to(self._now)
        history.review(guess, _window_ms(guess))
        self._edges = fit_edges(history.paths, guess, self._edges.softness)
        self._curve = self._blend(self._edges.curve)
        self.rtt_ms = lowest_rtt(history.paths[-1])

    def _blend(self, edges: Curve) -> Curve:
        """Lean from the edges towards the averages as far as the jitter is bell-shaped."""
        history, jitter = self._history, self._history.jitter
        doubt = BELL_ODDS * jitter.symmetry**SYMMETRY_POWER * edges.variance
        # But an edge is no vaguer than about twice the width of its cloud.
        doubt = min(doubt, 4 * jitter.up.width * jitter.down.width)
        if doubt < least_variance(jitter, self._count) / 10:  # their share would be under 1%
            return edges
        averages = fit_averages(history, self._curve.moved_to(edges.at))
        if averages is None:
            return edges
        # Squared, because the two rest on the same samples: the worse adds little to the better.
        odds = (doubt / averages.variance) ** 2
        share = odds / (1 + odds)
        return edges._replace(
            offset=edges.offset + share * (averages.offset - edges.offset),
            drift=limit_drift(edges.drift + share * (averages.drift - edges.drift)),
        )


def _window_ms(curve: Curve) -> float:
    """The span over which a changing bend would put a parabola out by half of what noise does."""
    bend_per_ms = max(CLOCK_PAIRS[1].bend, abs(curve.bend)) / BEND_LASTS_MS
    # The best parabola misses the end of `bend_per_ms * t³ / 6` by `bend_per_ms * span³ / 120`.
    miss = math.sqrt(curve.variance) / 2
    return math.cbrt(120 * miss / bend_per_ms)
