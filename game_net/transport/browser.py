"""Runs a client's state machine in a web page, on the page's WebSockets and timers.

There is one thread, so there is no lock. The page's half is `web/page/sockets.js`.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import game_net_sockets as page
from pyodide.ffi import create_once_callable, create_proxy, run_sync, to_js

from game_net.client.urls import without_query
from game_net.errors import NotInBrowserError
from game_net.protocol.channel import GOODBYE, Caller, Failure
from game_net.protocol.messages import SUBPROTOCOL
from game_net.protocol.text import close_reason, printable

LOOK_MS = 2

Result = TypeVar("Result")


class BrowserDriver:
    def __init__(self, now: Callable[[], float], tls: object, *, has_token: bool) -> None:
        if tls is not None:
            raise NotInBrowserError("a browser checks certificates itself: leave out ssl=")
        self.is_running = False
        self._now = now
        self._end: Callable[[], None] = lambda: None
        self._sockets: set[_Socket] = set()
        self._soon: list[Callable[[], None]] = []

    def check_scheme(self, url: str) -> None:
        pass

    def start(self, begin: Callable[[], None], end: Callable[[], None] = lambda: None) -> None:
        self.is_running, self._end = True, end
        begin()

    def stop(self) -> None:
        self._end()
        self.is_running, self._end = False, lambda: None
        for socket in list(self._sockets):
            socket.close(GOODBYE, "")

    def alone(self, action: Callable[..., Result], *arguments: Any) -> Result:
        return action(*arguments)

    def give_way(self) -> None:
        """Do what is due now, and not once the frame has been drawn."""
        while self._soon and self.is_running:
            self._soon.pop(0)()

    def wait_until(self, condition: Callable[[], object], timeout_s: float) -> None:
        deadline_s = time.perf_counter() + timeout_s
        while not condition() and time.perf_counter() < deadline_s:
            run_sync(page.sleep(LOOK_MS))

    def later(self, delay_ms: float, callback: Callable[[], None]) -> None:
        if delay_ms > 0:
            page.later(delay_ms, create_once_callable(partial(self._call_if_running, callback)))
            return
        self._soon.append(callback)
        if len(self._soon) == 1:
            page.soon(create_once_callable(self.give_way))

    def dial(self, url: str, caller: Caller) -> None:
        _Socket(url, caller, self._now, self._sockets)

    def _call_if_running(self, callback: Callable[[], None]) -> None:
        if self.is_running:
            callback()


class _Socket:
    """A `Channel`. The page calls the methods from `opened` on."""

    def __init__(self, url: str, caller: Caller, now: Callable[[], float], all: set["_Socket"]):
        self._address, self._caller, self._now, self._all = without_query(url), caller, now, all
        all.add(self)
        self._proxy = create_proxy(self)
        self._socket = page.dial(url, SUBPROTOCOL, self._proxy)

    def send(self, payloads: list[bytes]) -> None:
        for payload in payloads:
            self._socket.send(to_js(payload))

    def close(self, code: int, reason: str) -> None:
        if self in self._all:
            self._all.remove(self)
            self._socket.close(code, close_reason(reason))
            self._proxy.destroy()

    def opened(self) -> None:
        self._caller.opened(self)

    def received(self, data: Any) -> None:
        at_ms = self._now()
        self._caller.received([data.to_bytes()], at_ms)

    def failed(self, cause: str, advice: str, is_hopeless: bool) -> None:
        self.close(GOODBYE, "")
        self._caller.failed(Failure(printable(cause), advice, is_hopeless, self._address))

    def closed(self, code: int, reason: str) -> None:
        self.close(GOODBYE, "")
        self._caller.closed(code, reason)
