"""`Session`: the client's state machine, with a thread and sockets under it."""

import atexit
import logging
import threading
import time
from random import Random
from ssl import SSLContext
from typing import Self

from game_net.client.core import SessionCore, make_hello
from game_net.client.events import Event, SessionError
from game_net.client.urls import normalise_url
from game_net.clock.local import LocalClock
from game_net.clock.steady import Clock
from game_net.game.game import Game
from game_net.transport.dialling import SocketDriver

log = logging.getLogger("game_net.client")

LINGER_S = 2.0  # how long `close()` waits for the last messages to be confirmed
YIELDS = 4  # the hand-overs that asyncio needs to read a reply


class Session(SessionCore):
    """A game's connection to a room. It starts connecting at once, and reconnects by itself.

    - `url` is the server's address; its path is the room.
    - `clock` is the local timeline: a `LocalClock` by default, or `SteadyClock()` without pygame.
    - `game` is the server's `Game` class, for `play()`.
    - `ssl` is for a `wss://` server whose certificate is not signed by a public authority.
    - `clock_only` syncs the time without joining the room.
    """

    def __init__(
        self,
        url: str,
        clock: Clock | None = None,
        *,
        name: str = "",
        game: type[Game] | None = None,
        token: str | None = None,
        ssl: SSLContext | None = None,
        clock_only: bool = False,
    ) -> None:
        self.url = normalise_url(url)
        hello = make_hello(name, token, game, clock_only)
        if isinstance(clock, int):
            raise TypeError(f"the port belongs in the URL: Session('{url}:{clock}')")
        clock = LocalClock() if clock is None else clock
        if not callable(getattr(clock, "now", None)):
            raise TypeError(
                f"the clock needs a now() that gives ms, as LocalClock() has: {clock!r}"
            )
        self._sockets = SocketDriver(self.url, clock.now, ssl)
        super().__init__(self._sockets, clock, hello, game, Random())
        self._has_updated = False
        self._news = threading.Condition(self._connection.lock)
        self._connection.on_news = self._hear_news
        self._sockets.start(self._connection)
        atexit.register(self.close)

    def update(self) -> list[Event]:
        if not self._has_updated:
            with self._news:
                self._has_updated = True
        if self._sockets.starving and self._connection.awaits_pong:
            # A game that never lets go of the GIL (`tick_busy_loop`) would delay its timestamp.
            for _ in range(YIELDS):
                time.sleep(0)
        return super().update()

    def wait_synced(self, timeout_s: float = 5.0) -> None:
        """Block until `synced`, or raise a `SessionError` that says why not. No event is lost."""
        connection = self._connection
        with self._news:
            self._news.wait_for(lambda: connection.timeline or connection.ended, timeout_s)
            if connection.timeline is None:
                waited = f"did not answer within {timeout_s:g} s. Check the address"
                raise SessionError(connection.problem or f"{self._sockets.address} {waited}")
            if not self.synced:
                self._catch_up()

    def close(self) -> None:
        """Leave the room, once the server has the last messages or 2 s have passed."""
        atexit.unregister(self.close)
        connection = self._connection
        try:
            if connection.unconfirmed():
                self._sockets.soon(connection.ask_for_ack)
            with self._news:
                self._news.wait_for(
                    lambda: connection.ended or not connection.unconfirmed(), LINGER_S
                )
                if not connection.ended and (lost := connection.unconfirmed()):
                    log.warning("closed with %d messages that may not have arrived", len(lost))
        finally:
            self._sockets.stop()
            self.connected = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _hear_news(self) -> None:
        # Until the game starts calling `update()`, there are no events to keep in step with.
        if not (self._has_updated or self.synced) and self._connection.timeline:
            self._catch_up()
        self._news.notify_all()
