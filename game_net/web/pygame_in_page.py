"""What pygame needs to run an ordinary loop in a page.

A page has one thread, and draws, reads keys and hears its sockets only while Python waits. So each
of pygame's ways to wait is replaced by one that hands that thread back.
"""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import pygame
from pyodide.ffi import create_once_callable, run_sync

FPS_FRAMES = 10  # as pygame averages over
LONGEST_HOLD_MS = 12.0  # for a loop that draws but never waits
PAGE_FLAGS = pygame.FULLSCREEN | pygame.RESIZABLE | pygame.SCALED  # the page fits the canvas itself


def fit_pygame(page: Any) -> None:
    waits = _Waits(page)
    set_mode, poll = pygame.display.set_mode, pygame.event.poll

    class Clock(_Clock):
        def __init__(self) -> None:
            super().__init__(waits)

    def open_canvas(size: Any = (0, 0), flags: int = 0, *_: Any, **__: Any) -> pygame.Surface:
        width, height = map(int, size if all(size) else page.windowSize())
        surface = set_mode((width, height), flags & ~PAGE_FLAGS)
        page.showCanvas(width, height)
        return surface

    def wait_for_event(timeout: int = 0) -> pygame.event.Event:
        began_ms = _now_ms()
        while not (event := poll()) and not 0 < timeout < _now_ms() - began_ms:
            waits.until_frame(0.0, 0.0)
        return event

    replacements: dict[Any, dict[str, Any]] = {
        pygame: {"Clock": Clock},
        pygame.time: {"Clock": Clock, "wait": waits.sleep, "delay": waits.sleep},
        pygame.event: {"wait": wait_for_event},
        pygame.display: {
            "set_mode": open_canvas,
            "flip": waits.after(pygame.display.flip),
            "update": waits.after(pygame.display.update),
        },
    }
    replacements[pygame.time]["set_timer"] = _Timers(page).set_timer
    pygame.time.Clock()  # it starts the timer behind `get_ticks`
    for module, names in replacements.items():
        vars(module).update(names)


class _Waits:
    def __init__(self, page: Any) -> None:
        self._page = page
        self._woke_ms = self._drew_ms = _now_ms()

    def until_frame(self, wait_ms: float, period_ms: float) -> None:
        run_sync(self._page.frameAfter(wait_ms, period_ms))
        self._woke_ms = _now_ms()

    def sleep(self, milliseconds: float) -> int:
        began_ms = _now_ms()
        run_sync(self._page.sleep(milliseconds))
        self._woke_ms = _now_ms()
        return round(self._woke_ms - began_ms)

    def after(self, draw: Callable[..., None]) -> Callable[..., None]:
        def draw_and_show(*arguments: Any) -> None:
            draw(*arguments)
            never_waits = self._drew_ms > self._woke_ms
            if never_waits and _now_ms() - self._woke_ms > LONGEST_HOLD_MS:
                self.until_frame(0.0, 0.0)
            self._drew_ms = _now_ms()

        return draw_and_show


class _Clock:
    def __init__(self, waits: _Waits) -> None:
        self._waits, self._due_ms = waits, _now_ms()
        self._ticks = deque([self._due_ms], maxlen=FPS_FRAMES + 1)
        self._time = self._raw_time = 0

    def tick(self, framerate: float = 0) -> int:
        now_ms, last_ms = _now_ms(), self._ticks[-1]
        period_ms = 1000 / framerate if framerate > 0 else 0.0
        # Counting from when the last frame was due keeps the rate right on any display.
        self._due_ms = max(self._due_ms + period_ms, now_ms - period_ms)
        self._waits.until_frame(self._due_ms - now_ms, period_ms)
        self._ticks.append(_now_ms())
        self._raw_time, self._time = int(now_ms - last_ms), int(self._ticks[-1]) - int(last_ms)
        return self._time

    tick_busy_loop = tick

    def get_time(self) -> int:
        return self._time

    def get_rawtime(self) -> int:
        return self._raw_time

    def get_fps(self) -> float:
        span_ms = self._ticks[-1] - self._ticks[0]
        return 1000 * (len(self._ticks) - 1) / span_ms if span_ms else 0.0


class _Timers:
    """SDL's own need a thread."""

    def __init__(self, page: Any) -> None:
        self._page = page
        self._running: dict[int, object] = {}  # by the event's type

    def set_timer(self, event: int | pygame.event.Event, millis: int, loops: int = 0) -> None:
        posted = pygame.event.Event(event) if isinstance(event, int) else event
        this_timer = self._running[posted.type] = object()

        def ring(left: int) -> None:
            if self._running[posted.type] is this_timer and pygame.display.get_init():
                pygame.event.post(posted)
                if left != 1:
                    plan(left - 1)

        def plan(left: int) -> None:
            self._page.later(millis, create_once_callable(lambda: ring(left)))

        if millis > 0:
            plan(loops)


def _now_ms() -> float:
    return time.perf_counter() * 1000
