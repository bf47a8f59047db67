"""An event loop on a thread of its own, so that games need neither."""

import asyncio
import atexit
import contextlib
import selectors
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from typing import Any

STOP_S = 5.0


class Background:
    """Runs `main(stopping)`, which should tidy up and return once `stopping` is set."""

    def __init__(self, name: str, selector: selectors.BaseSelector | None = None) -> None:
        self.loop = asyncio.SelectorEventLoop(selector)
        self._name = name
        self._stopping = asyncio.Event()
        self._thread: threading.Thread | None = None

    def start(self, main: Callable[[asyncio.Event], Coroutine[Any, Any, None]]) -> None:
        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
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

    def call(self, callback: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has already closed
            self.loop.call_soon_threadsafe(callback)

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self.call(self._stopping.set)
        if self._thread and self._thread is not threading.current_thread():
            self._thread.join(STOP_S)
