"""An event loop on a thread of its own, so that games need neither."""

import asyncio
import atexit
import contextlib
import selectors
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from typing import Any

from game_net.errors import NotInBrowserError

STOP_S = 65.0  # a server may take a minute over its last deliveries
WATCH_S = 0.25
STARVED_S = 0.004  # later than any timer is by itself; Python hands over the GIL after 5 ms
STARVED_WATCHES = 12  # how many punctual ones it takes to stop giving way
TURN_S = 0.004  # the longest that a frame waits for this thread
TURN_PASSES = 3  # of the loop: to read, to do what that asked for, and to write
BUSY_READS_PER_S, BUSY_FOR_S, BATCH_S = 1500, 0.2, 0.002

_services: list["Background"] = []  # the servers and proxies of this process


class BatchingSelector(selectors.DefaultSelector):
    """While sockets are busy, looks at them, and at timers, only every few ms.

    Waking costs more than reading an input. A ping is then stamped up to that much late, which to
    the clock is only jitter: some still arrive just before a look.
    """

    def __init__(self) -> None:
        super().__init__()
        self._looked_s = self._backlog = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if self._backlog > BUSY_READS_PER_S * BUSY_FOR_S:
            rest_s = self._looked_s + BATCH_S - time.perf_counter()
            if rest_s > 0 and timeout == 0:  # the loop has work in hand
                return []
            if rest_s > 0:
                time.sleep(rest_s)
            timeout = 0
        ready, before_s = super().select(timeout), self._looked_s
        self._looked_s = time.perf_counter()
        backlog = self._backlog + len(ready) - (self._looked_s - before_s) * BUSY_READS_PER_S
        self._backlog = min(max(0.0, backlog), 2 * BUSY_READS_PER_S * BUSY_FOR_S)
        return ready


class _Loop(asyncio.SelectorEventLoop):
    """asyncio's own clock ticks only every 15.6 ms on Windows, before Python 3.13."""

    def __init__(self, selector: selectors.BaseSelector | None) -> None:
        super().__init__(selector)
        self._clock_resolution = time.get_clock_info("perf_counter").resolution

    def time(self) -> float:
        return time.perf_counter()


class Background:
    """Runs `main(stopping)`, which should tidy up and return once `stopping` is set."""

    def __init__(self, name: str, selector: type[selectors.BaseSelector] | None = None) -> None:
        if sys.platform == "emscripten":
            raise NotInBrowserError("a browser cannot host a game or search a network: join by URL")
        self.loop = _Loop(selector() if selector else None)
        self._name = name
        self._stopping = asyncio.Event()
        self._thread: threading.Thread | None = None
        self._starved_watches = 0
        self._turn_ended_s = 0.0

    @property
    def is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def is_current_thread(self) -> bool:
        return self._thread is threading.current_thread()

    def start(self, main: Callable[[asyncio.Event], Coroutine[Any, Any, None]]) -> None:
        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
                self._watch_for_starving(self.loop.time())
                runner.run(main(self._stopping))

        # A daemon, so that Python gets as far as `atexit`, which then stops it properly.
        self._thread = threading.Thread(target=run, name=self._name, daemon=True)
        self._thread.start()
        atexit.register(self.stop)

    def start_serving(self, service: Callable[[], AbstractAsyncContextManager[object]]) -> None:
        """Stay inside `async with service()`. Returns once inside, or raises what entering did."""
        entered: Future[None] = Future()

        async def main(stopping: asyncio.Event) -> None:
            async with contextlib.AsyncExitStack() as stack:
                try:
                    await stack.enter_async_context(service())
                except Exception as error:
                    entered.set_exception(error)
                else:
                    entered.set_result(None)
                    await stopping.wait()

        self.start(main)
        if error := entered.exception():
            self.stop()
            raise error
        _services.append(self)

    def call(self, callback: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has already closed
            self.loop.call_soon_threadsafe(callback)

    def give_way(self) -> None:
        """If the game keeps this thread from the GIL, wait while it does what is due.

        `tick_busy_loop` never lets go of it, and a thread loses it again at every system call.
        """
        if not self._starved_watches or not self.is_running:
            return
        done = threading.Event()

        def count_down(passes: int = TURN_PASSES) -> None:
            self.loop.call_soon(count_down, passes - 1) if passes else done.set()

        self.call(count_down)
        done.wait(TURN_S)

    def give_way_now_and_then(self) -> None:
        """For a thread that many sessions share, and each would otherwise wait for."""
        if self._starved_watches and time.perf_counter() - self._turn_ended_s > TURN_S / 2:
            self.give_way()
            self._turn_ended_s = time.perf_counter()

    def stop(self) -> None:
        atexit.unregister(self.stop)
        with contextlib.suppress(ValueError):
            _services.remove(self)
        self.call(self._stopping.set)
        if self._thread and not self.is_current_thread:
            self._thread.join(STOP_S)

    def _watch_for_starving(self, due_s: float) -> None:
        now_s = self.loop.time()
        is_late = now_s - due_s > STARVED_S
        self._starved_watches = STARVED_WATCHES if is_late else max(0, self._starved_watches - 1)
        self.loop.call_at(now_s + WATCH_S, self._watch_for_starving, now_s + WATCH_S)


def give_way_to_services() -> None:
    for service in _services:
        service.give_way_now_and_then()


def call_later(
    loop: asyncio.AbstractEventLoop, delay_ms: float, callback: Callable[[], None]
) -> None:
    loop.call_later(delay_ms / 1000, callback) if delay_ms > 0 else loop.call_soon(callback)
