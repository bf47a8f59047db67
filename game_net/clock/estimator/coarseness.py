"""Notices a clock that moves in coarse ticks, as `time.monotonic` does on Windows: every 15.6 ms.

All that such a clock measures is a whole number of ticks. So this keeps the lengths of tick that
fit every span so far. A fine clock rules them all out in a few readings, and then costs nothing.
"""

import math

from game_net.clock.estimator.bounds import ROUNDING_MS

SHORTEST_MS, LONGEST_MS = 8.0, 20.0  # shorter ticks fit any span by chance
WINDOWS_MS = 1000 / 64
LONGEST_SPAN_MS = 10_000.0  # a longer span fits too many lengths to tell them apart
CONVINCING_SPANS = 4  # of different lengths, since even pings fit many ticks on any clock
DOUBTFUL_READINGS = 32  # a clock that has not shown that many by now is taken to be fine


class Coarseness:
    def __init__(self) -> None:
        self._fitting = [(SHORTEST_MS, LONGEST_MS)]  # ranges of tick lengths, shortest first
        self._spans: set[int] = set()
        self._last_ms: float | None = None
        self._readings = 0

    @property
    def possible_ms(self) -> float:
        """The longest tick that has not been ruled out, or 0."""
        return self._fitting[-1][1] if self._fitting else 0.0

    @property
    def likely_ms(self) -> float:
        """The clock's tick if it has shown one, or 0. Windows' is presumed until ruled out."""
        if len(self._spans) >= CONVINCING_SPANS:
            return self.possible_ms
        return WINDOWS_MS if any(low <= WINDOWS_MS <= high for low, high in self._fitting) else 0.0

    def read(self, *readings_ms: float) -> None:
        for reading_ms in readings_ms if self._fitting else ():
            last_ms, self._last_ms = self._last_ms, reading_ms
            if last_ms is not None and 0 < abs(reading_ms - last_ms) < LONGEST_SPAN_MS:
                self._keep_what_fits(abs(reading_ms - last_ms))
            self._readings += 1
            if self._readings > DOUBTFUL_READINGS and len(self._spans) < CONVINCING_SPANS:
                self._fitting = []

    def _keep_what_fits(self, span_ms: float) -> None:
        least, most = span_ms - ROUNDING_MS, span_ms + ROUNDING_MS
        self._fitting = [
            (max(low, least / ticks), min(high, most / ticks))
            for low, high in self._fitting
            for ticks in range(math.floor(most / low), max(1, math.ceil(least / high)) - 1, -1)
        ]
        if len(self._spans) < CONVINCING_SPANS:
            self._spans.add(round(span_ms / SHORTEST_MS))
