"""The server's clock, estimated from pings."""

import math
from collections import deque
from collections.abc import Callable

from game_net.clock.sample import ClockSample

MOST_DRIFT = 1e-3
ROUNDING_MS = 1.0
SMOOTHING = 0.1
WITNESSES = 3


def _agree(a: ClockSample, b: ClockSample) -> bool:
    slack = 2 * ROUNDING_MS + MOST_DRIFT * (max(a.t3, b.t3) - min(a.t0, b.t0))
    return abs(a.offset_ms - b.offset_ms) <= (a.rtt_ms + b.rtt_ms) / 2 + slack


class ClockSync:
    """Turns ping samples into the server's time."""

    def __init__(self, local_now: Callable[[], float]) -> None:
        self.local_now = local_now
        self.count = 0
        self.steps = 0
        self.jitter_ms = 0.0
        self.smoothed_offset_ms = 0.0
        self.drift_ppm = 0.0
        self._last_rtt = 0.0
        self._recent: deque[ClockSample] = deque(maxlen=64)
        self._doubts: list[ClockSample] = []
        self._best: ClockSample | None = None

    def add_sample(self, sample: ClockSample) -> None:
        sample.check()
        if self.count:
            self.jitter_ms += SMOOTHING * (abs(sample.rtt_ms - self._last_rtt) - self.jitter_ms)
            self.smoothed_offset_ms += SMOOTHING * (sample.offset_ms - self.smoothed_offset_ms)
        else:
            self.smoothed_offset_ms = sample.offset_ms
        self._last_rtt = sample.rtt_ms
        self.count += 1
        if self._best and self._recent and not _agree(self._best, sample):
            self._doubts = [*(s for s in self._doubts if _agree(s, sample)), sample]
            if len(self._doubts) < WITNESSES:
                return
            self._recent.clear()
        if self._best and not self._recent:
            self.steps += 1
        self._recent.append(sample)
        self._best = min(self._recent, key=lambda s: s.rtt_ms)
        self._doubts = []

    def restart(self) -> None:
        self._recent.clear()
        self._doubts = []

    def server_time(self, local_ms: float) -> float:
        return local_ms + self.offset_ms

    def local_time(self, server_ms: float) -> float:
        return server_ms - self.offset_ms

    @property
    def in_doubt(self) -> bool:
        return bool(self._doubts)

    @property
    def offset_ms(self) -> float:
        return self._best.offset_ms if self._best else 0.0

    @property
    def rtt_ms(self) -> float:
        return max(0.0, self._best.rtt_ms) if self._best else 0.0

    @property
    def error_bound_ms(self) -> float:
        if not (best := self._best):
            return math.inf
        return best.rtt_ms / 2 + ROUNDING_MS + MOST_DRIFT * abs(self.local_now() - best.t0)
