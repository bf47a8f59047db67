"""Follows the offset for as long as neither clock steps: when to fit, and which fit to believe."""

import math

from game_net.clock.estimator.averages import fit_averages, symmetry
from game_net.clock.estimator.bounds import Bounds, limit_drift
from game_net.clock.estimator.curve import PPM_PER_S, Curve
from game_net.clock.estimator.edges import USUAL_SOFTNESS, EdgeFit, fit_edges
from game_net.clock.estimator.history import RESOLUTION_MS, History, Trip, lowest_rtt
from game_net.clock.sample import ClockSample

FIT_EVERY = 16  # samples; those far from an edge change little, and a fit is dear
CLOSE_DEVIATIONS = 4.0  # a trip further than this above an edge hardly pulls on it
FIT_EVERY_MS = 20_000.0  # when pings are rare, each matters and time is no object

USUAL_BEND = 0.004 * PPM_PER_S  # a room's temperature moves the drift by 1 ppm in four minutes
BEND_LASTS_MS = 250_000.0  # and is doing something else four minutes later
LONGEST_WINDOW_MS = 1_200_000.0  # by then any bend is long out of date

BELL_ODDS = 10.0  # on a bell, the edges' true variance is about this many times what they claim
SYMMETRY_POWER = 6  # so that the odds are about even for four queues in a row, and 1:5 for two


class Tracker:
    """The best curve through a run of samples that do not contradict each other."""

    def __init__(self, first: ClockSample) -> None:
        # Counting from the first sample keeps sums precise when the server gives Unix time.
        self._origin_ms, self._origin_offset_ms = first.t1, first.offset_ms
        self._history = History()
        self._curve = Curve(0.0)
        self._edges = EdgeFit(self._curve, USUAL_SOFTNESS, math.inf, math.inf)
        self._now = 0.0
        self._count = self._unfitted = 0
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
        self._unfitted += 1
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
        """After every sample at first, then more rarely as each matters less."""
        curve, _, fastest_up, fastest_down = self._edges
        since = trip.at - curve.at
        # A trip close to an edge moves it. Just after a fit only a record counts, to cap the cost.
        close = CLOSE_DEVIATIONS * math.sqrt(curve.variance) - RESOLUTION_MS
        if self._unfitted < FIT_EVERY / 4:
            close = -RESOLUTION_MS
        return (
            self._unfitted >= min(FIT_EVERY, self._count / FIT_EVERY)
            or since > FIT_EVERY_MS
            or trip.up - curve.drift * since < fastest_up + close
            or trip.down + curve.drift * since < fastest_down + close
        )

    def _fit(self) -> None:
        history, guess = self._history, self._edges.curve.moved_to(self._now)
        history.review(guess, _window_ms(guess))
        self._edges = fit_edges(history.paths, guess, self._edges.softness)
        self._curve = self._blend(self._edges.curve)
        self._unfitted = 0
        self.rtt_ms = lowest_rtt(history.paths[-1])

    def _blend(self, edges: Curve) -> Curve:
        """Lean from the edges towards the averages as far as the jitter is bell-shaped."""
        averages = fit_averages(self._history, self._curve.moved_to(edges.at))
        if averages is None:
            return edges
        odds = BELL_ODDS * symmetry(self._history, edges) ** SYMMETRY_POWER
        # Squared, because the two rest on the same samples: the worse adds little to the better.
        odds = (odds * edges.variance / averages.variance) ** 2
        share = odds / (1 + odds)
        return edges._replace(
            offset=edges.offset + share * (averages.offset - edges.offset),
            drift=limit_drift(edges.drift + share * (averages.drift - edges.drift)),
        )


def _window_ms(curve: Curve) -> float:
    """The span over which a changing bend would put a parabola out by half of what noise does."""
    bend_per_ms = max(USUAL_BEND, abs(curve.bend)) / BEND_LASTS_MS
    # The best parabola misses the end of `bend_per_ms * t³ / 6` by `bend_per_ms * span³ / 120`.
    miss = math.sqrt(curve.variance) / 2
    return min(math.cbrt(120 * miss / bend_per_ms), LONGEST_WINDOW_MS)
