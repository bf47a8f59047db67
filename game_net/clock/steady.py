"""What counts as a clock, and one that needs no game engine."""

import time
from typing import Protocol


class Clock(Protocol):
    """Anything with a `now()` in milliseconds that never goes backwards, from any thread."""

    def now(self) -> float: ...


class SteadyClock:
    """A monotonic clock for bots, tools and Panda3D. It counts milliseconds from `start_ms`."""

    def __init__(self, start_ms: float = 0.0) -> None:
        self._start_ms = start_ms
        self._started_s = time.perf_counter()

    def now(self) -> float:
        return self._start_ms + (time.perf_counter() - self._started_s) * 1000
