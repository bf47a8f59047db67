"""Runs a client's state machine on a thread of its own, with real sockets."""

import asyncio
import ssl
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from websockets.uri import parse_uri

from game_net.client.urls import without_query
from game_net.protocol.channel import GOODBYE, REFUSED, Caller, Failure
from game_net.transport.advice import explain_error, scheme_advice
from game_net.transport.background import Background, call_later
from game_net.transport.dialling import connect
from game_net.transport.wire import CLOSING_S, Wire

DIAL_S = 4.0
LOOK_S = 0.002  # between looks at the state machine, for a caller who waits on it

Result = TypeVar("Result")


class ThreadDriver:
    """A state machine has no lock, so every way into it from either thread passes through here."""

    def __init__(
        self, now: Callable[[], float], tls: ssl.SSLContext | None, *, has_token: bool
    ) -> None:
        self._now, self._tls, self._has_token = now, tls, has_token
        self._lock = threading.RLock()
        self._wires: set[Wire] = set()
        self._dials: set[asyncio.Task[None]] = set()
        self._background = Background("game-net session")

    # For the game's thread.

    @property
    def is_running(self) -> bool:
        return self._background.is_running

    def check_scheme(self, url: str) -> None:
        if self._tls and not url.startswith("wss:"):
            raise ValueError(
                f"ssl= is given, but {without_query(url)} is not encrypted: use wss://"
            )

    def start(self, begin: Callable[[], None], end: Callable[[], None] = lambda: None) -> None:
        self._background.start(partial(self._run, begin, end))

    def stop(self) -> None:
        self._background.stop()

    def alone(self, action: Callable[..., Result], *arguments: Any) -> Result:
        with self._lock:
            return action(*arguments)

    def give_way(self) -> None:
        self._background.give_way()

    def wait_until(self, condition: Callable[[], object], timeout_s: float) -> None:
        deadline_s = time.perf_counter() + timeout_s
        while not self.alone(condition) and time.perf_counter() < deadline_s:
            time.sleep(LOOK_S)

    # For the state machine.

    def later(self, delay_ms: float, callback: Callable[[], None]) -> None:
        loop, guarded = self._background.loop, partial(self.alone, callback)
        if self._background.is_current_thread:
            call_later(loop, delay_ms, guarded)
        else:
            self._background.call(
                partial(call_later, loop, delay_ms, guarded) if delay_ms else guarded
            )

    def dial(self, url: str, caller: Caller) -> None:
        self._dials.add(task := asyncio.create_task(self._dial(url, caller)))
        task.add_done_callback(self._dials.discard)

    # Inside.

    async def _run(
        self, begin: Callable[[], None], end: Callable[[], None], stopping: asyncio.Event
    ) -> None:
        self.alone(begin)
        await stopping.wait()
        self.alone(end)
        for task in self._dials:
            task.cancel()
        for wire in self._wires:
            wire.close(GOODBYE, "")
        if unfinished := [*self._dials, *(wire.gone for wire in self._wires)]:
            await asyncio.wait(unfinished, timeout=2 * CLOSING_S)

    async def _dial(self, url: str, caller: Caller) -> None:
        outcome: Failure | Exception | None
        try:
            async with asyncio.timeout(DIAL_S):
                outcome = await self._open(url, caller)
        # RuntimeError is asyncio refusing to look up a name once Python is exiting.
        except (OSError, RuntimeError) as error:
            outcome = error.with_traceback(None)
        if isinstance(outcome, Exception):
            has_secret = self._has_token or "?" in url
            advice = scheme_advice(is_secure=url.startswith("wss:"), has_secret=has_secret)
            outcome = explain_error(outcome, advice)
        if outcome:
            self.alone(caller.failed, outcome._replace(address=without_query(url)))

    async def _open(self, url: str, caller: Caller) -> Failure | OSError | None:
        def opened(wire: Wire) -> None:
            wire.listener = _Guarded(caller, self._lock)
            self.alone(caller.opened, wire)

        wire = await connect(parse_uri(url), self._tls, self._now, opened)
        self._wires.add(wire)
        wire.gone.add_done_callback(lambda _: self._wires.discard(wire))
        try:
            return await wire.outcome
        finally:
            if wire.listener is None:
                wire.close(REFUSED, "")


class _Guarded:
    def __init__(self, caller: Caller, lock: "threading.RLock") -> None:
        self._caller, self._lock = caller, lock

    def received(self, payloads: list[bytes], at_ms: float) -> None:
        with self._lock:
            self._caller.received(payloads, at_ms)

    def closed(self, code: int, reason: str) -> None:
        with self._lock:
            self._caller.closed(code, reason)
