"""pygame's clock, made fit for timestamps.

`pygame.time.get_ticks` counts whole milliseconds, with a rounding that flips once a second. It
gives 0 before `init()` and after `quit()`, starts again from 0, and wraps at 32 bits. So the time
comes from `perf_counter`, which is tied to the ticks by a slack rope: it is pulled along only when
the two drift apart, and tied on afresh when the ticks start again.
"""

import math
import threading
import time
from collections.abc import Callable

SLACK_MS = 1.8  # clears the rounding of the ticks, so the rope is almost never taut
RESET_MS = 20.0  # ticks that are this far behind have started again
MOST_DRIFT = 0.001  # between two clocks of one machine, one of them disciplined by NTP
STOPPED_MS = 250.0


class LocalClock:
    """Milliseconds that follow `pygame.time.get_ticks`, or another `source`, with fractions.

    `now()` works on any thread and only ever increases, whatever pygame does.
    """

    def __init__(self, source: Callable[[], float] | None = None) -> None:
        self._source = source or _start_pygame_timer()
        self._lock = threading.Lock()
        self._ticks = self._source()
        self._changed_ms = _fine_ms()  # when the ticks last changed
        self._fine_offset = self._ticks - self._changed_ms
        self._ticks_offset = 0.0
        self._last = -math.inf

    def now(self) -> float:
        with self._lock:
            # The thread may be interrupted, so the ticks are read between two fine readings.
            before, ticks, after = _fine_ms(), self._source(), _fine_ms()
            lead = before + self._fine_offset - (ticks + self._ticks_offset)
            if lead > SLACK_MS and self._has_reset(ticks, lead, before):
                self._ticks_offset += lead
            elif lead > SLACK_MS:
                self._fine_offset -= lead - SLACK_MS
            elif lead + (after - before) < -SLACK_MS:
                self._fine_offset -= lead + (after - before) + SLACK_MS
            if ticks != self._ticks:
                self._ticks, self._changed_ms = ticks, before
            self._last = max(after + self._fine_offset, math.nextafter(self._last, math.inf))
            return self._last

    def _has_reset(self, ticks: float, lead: float, fine_ms: float) -> bool:
        since_ms = fine_ms - self._changed_ms
        stopped = ticks == self._ticks and since_ms > STOPPED_MS
        restarted = ticks < self._ticks or self._ticks == 0
        return stopped or restarted or lead > RESET_MS + MOST_DRIFT * since_ms


def _fine_ms() -> float:
    return time.perf_counter() * 1000


def _start_pygame_timer() -> Callable[[], float]:
    try:
        import pygame
    except ImportError:
        raise ImportError(
            "LocalClock needs pygame: install the extra game-net[pygame] or game-net[pygame-ce]. "
            "Without pygame, give the session clock=SteadyClock()"
        ) from None
    pygame.time.Clock()  # `get_ticks` gives 0 until something starts the timer
    return pygame.time.get_ticks
