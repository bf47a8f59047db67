"""The server's clock, estimated from pings.

Theory of operation
-------------------

A sample measures each direction across the two clocks:

    t1 - t0 = delay up + offset          t3 - t2 = delay down - offset

A delay is a floor, set by the path, plus queueing that is never negative. Everything follows,
in the modules of `estimator/`:

1. Delays are positive, so `t2 - t3 <= offset <= t1 - t0`. These hard facts give the error bound,
   and expose a clock that has stepped (bounds.py). A clock that moves in coarse ticks loosens them
   by a tick (coarseness.py).
2. The fastest packets trace each direction's floor, and the offset is midway between the two.
   The directions are kept apart, because a packet that is fast one way is far more common than
   one that is fast both ways (edges.py).
3. The offset is a gentle curve, since crystals drift and their drift follows the temperature.
   Until the samples say otherwise the drift is presumed to be small (curve.py).
4. When the route changes, the floors move and the clocks do not. Each path gets floors of its
   own, under one curve (history.py).
5. Where jitter is a bell there is no floor to trace, and averages do better (averages.py). Its
   shape (jitter.py) decides how far to lean on them, and how much of the past to use (tracker.py).

No method can see a fixed difference between the two floors. It shifts the estimate by half that
difference, which the error bound covers.

This module guards the door. A sample whose hard facts rule out the present estimate is a suspect,
and changes nothing but the bound. If more samples bear it out, a clock has stepped and the history
starts again from them. If not, it was a glitch and is forgotten.

One thread may call `add_sample` and `restart` while any others read. No lock is needed, because
the estimate is one immutable value that is replaced whole.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from game_net.clock.estimator.bounds import Bounds
from game_net.clock.estimator.coarseness import Coarseness
from game_net.clock.estimator.tracker import Tracker
from game_net.clock.sample import ClockSample

SMOOTHING = 0.1  # the figures for display follow about the last ten samples
WITNESSES = 3  # one glitch can touch two pings that are in the server together
LASTING_MS = 500.0  # but two witnesses this far apart are enough, so rare pings recover quickly
MUCH_FASTER = 0.75  # a trip this much faster than any before is expected to correct the estimate


class _Estimate(NamedTuple):
    """A line through one moment on both clocks, and the bounds in one of which the truth lies."""

    local_ms: float = 0.0
    server_ms: float = 0.0
    rate: float = 1.0
    rtt_ms: float = 0.0
    bounds: tuple[Bounds, ...] = ()
    ticks_ms: float = 0.0

    def offset_at(self, local_ms: float) -> float:
        return self.server_ms - self.local_ms + (local_ms - self.local_ms) * (self.rate - 1)


class ClockSync:
    """Turns ping samples into the server's time. All times are float ms.

    Before the first sample the offset is 0, so both conversions change nothing.
    """

    def __init__(self, local_now: Callable[[], float]) -> None:
        self.local_now = local_now
        """The local clock, on which `t0` and `t3` are read."""
        self.count = 0
        """Samples accepted."""
        self.steps = 0
        """How often the history was abandoned for a new offset: a step, or a `restart()`."""
        self.smoothed_offset_ms = 0.0
        """A moving average of the samples' offsets, for display. A step starts it again."""
        self.jitter_ms = 0.0
        """A moving average of the change in RTT from one sample to the next."""
        self._last_rtt_ms = 0.0
        self._estimate = _Estimate()
        self._tracker: Tracker | None = None
        self._suspects: list[ClockSample] = []
        self._reprieved = False
        self._local_tick, self._server_tick = Coarseness(), Coarseness()

    def add_sample(self, sample: ClockSample) -> None:
        """Learn from one ping. If it cannot be true, raise `ValueError` and change nothing."""
        sample.check(self._estimate.ticks_ms)
        self._local_tick.read(sample.t0, sample.t3)
        self._server_tick.read(sample.t1, sample.t2)
        self._update_display(sample)
        tracker = self._tracker
        if tracker is None:
            tracker = self._start_from([sample])
        elif self._is_credible(sample, tracker):
            tracker.add(sample)
            self._weigh_against_suspects(sample)
        elif self._confirms_step(sample):
            tracker = self._start_from(self._suspects)
            # The step itself was no whole number of ticks, and ruled out a coarse clock.
            self._local_tick, self._server_tick = Coarseness(), Coarseness()
        bounds = (tracker.bounds, *map(Bounds.of, self._suspects))
        ticks_ms = self._local_tick.likely_ms + self._server_tick.likely_ms
        rtt_ms = max(0.0, tracker.rtt_ms)
        self._estimate = _Estimate(*tracker.line(ticks_ms), rtt_ms, bounds, ticks_ms)
        self.count += 1

    def restart(self) -> None:
        """The server is another process now. The present estimate serves until the next sample."""
        self._tracker = None
        self._suspects = []
        self._server_tick = Coarseness()

    def server_time(self, local_ms: float) -> float:
        """The best estimate of the server's time at a local time."""
        then_local, then_server, rate, _, _, _ = self._estimate
        return then_server + (local_ms - then_local) * rate

    def local_time(self, server_ms: float) -> float:
        """The inverse of `server_time`."""
        then_local, then_server, rate, _, _, _ = self._estimate
        return then_local + (server_ms - then_server) / rate

    @property
    def offset_ms(self) -> float:
        """Server time minus local time, now."""
        return self._estimate.offset_at(self.local_now())

    @property
    def drift_ppm(self) -> float:
        """How much faster the server's clock runs than the local one, in parts per million."""
        return (self._estimate.rate - 1) * 1e6

    @property
    def rtt_ms(self) -> float:
        """The lowest round-trip time on the current path; 0 before any sample."""
        return self._estimate.rtt_ms

    @property
    def error_bound_ms(self) -> float:
        """The true offset is within this of `offset_ms`; infinite before any sample.

        It assumes a drift of at most 1000 ppm, and no step since the samples that it rests on.
        While `in_doubt` it is wide enough to hold whether or not the suspects are right.
        """
        estimate, now = self._estimate, self.local_now()
        offset = estimate.offset_at(now)
        limits = [
            limit for bounds in estimate.bounds for limit in bounds.at(now, estimate.ticks_ms)
        ]
        return max([abs(limit - offset) for limit in limits], default=math.inf)

    @property
    def in_doubt(self) -> bool:
        """Whether a sample that rules out the estimate is waiting to be confirmed or refuted."""
        return bool(self._suspects)

    def _update_display(self, sample: ClockSample) -> None:
        if self.count:
            self.jitter_ms += SMOOTHING * (abs(sample.rtt_ms - self._last_rtt_ms) - self.jitter_ms)
            self.smoothed_offset_ms += SMOOTHING * (sample.offset_ms - self.smoothed_offset_ms)
        self._last_rtt_ms = sample.rtt_ms

    def _is_credible(self, sample: ClockSample, tracker: Tracker) -> bool:
        bounds = Bounds.of(sample)
        ticks_ms = self._local_tick.possible_ms + self._server_tick.possible_ms
        if not tracker.bounds.overlaps(bounds, ticks_ms):
            return False
        offset_ms = self._estimate.offset_at(sample.t3)
        fits = bounds.least_ms - ticks_ms <= offset_ms <= bounds.most_ms + ticks_ms
        return fits or sample.rtt_ms < MUCH_FASTER * tracker.rtt_ms

    def _weigh_against_suspects(self, credible: ClockSample) -> None:
        # A slow trip can fit the old offset and the new one alike, so one such settles nothing.
        self._reprieved = not self._reprieved and bool(self._suspects_agreeing_with(credible))
        if not self._reprieved:
            self._suspects = []

    def _confirms_step(self, suspect: ClockSample) -> bool:
        self._suspects = suspects = [*self._suspects_agreeing_with(suspect), suspect]
        self._reprieved = False
        return len(suspects) >= WITNESSES or suspect.t1 - suspects[0].t1 >= LASTING_MS

    def _suspects_agreeing_with(self, sample: ClockSample) -> list[ClockSample]:
        return [s for s in self._suspects if Bounds.of(s).overlaps(Bounds.of(sample))]

    def _start_from(self, samples: list[ClockSample]) -> Tracker:
        self._tracker = tracker = Tracker(samples[0])
        for sample in samples[1:]:
            tracker.add(sample)
        self._suspects = []
        self.smoothed_offset_ms = samples[-1].offset_ms
        if self.count:
            self.steps += 1  # before the estimate, so no reader sees a jump without its cause
        return tracker
