"""Callbacks at given times."""

import heapq
import math
from collections.abc import Callable
from itertools import count


class Timer:
    """What `Session.at` returns."""

    def __init__(self, callback: Callable[[float], object]) -> None:
        self.callback: Callable[[float], object] | None = callback

    def cancel(self) -> None:
        self.callback = None


class Timers:
    def __init__(self) -> None:
        self.queue: list[tuple[float, int, Timer]] = []
        self._order = count()
        self._tidy_at = 64

    def add(self, at_ms: float, callback: Callable[[float], object]) -> Timer:
        if not math.isfinite(at_ms):
            raise ValueError(f"the time must be a finite number of milliseconds, not {at_ms!r}")
        if not callable(callback):
            raise TypeError(f"the callback must be a function of late_ms, not {callback!r}")
        if len(self.queue) >= self._tidy_at:  # cancelled timers must not pile up
            self.queue = sorted(entry for entry in self.queue if entry[2].callback)
            self._tidy_at = 2 * len(self.queue) + 64
        timer = Timer(callback)
        heapq.heappush(self.queue, (at_ms, next(self._order), timer))
        return timer

    def fire(self, now_ms: float) -> None:
        """Call those that are due, in order. One that a callback adds waits for the next call."""
        due = []
        while self.queue and self.queue[0][0] <= now_ms:
            due.append(heapq.heappop(self.queue))
        due.reverse()
        try:
            while due:
                at_ms, _, timer = due.pop()
                if timer.callback:
                    timer.callback(now_ms - at_ms)
        finally:
            for entry in due:  # a callback raised: the rest keep their turn
                heapq.heappush(self.queue, entry)
