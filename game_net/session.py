"""`Session`: the client's state machine, with a thread and sockets under it."""

import atexit
from random import Random
from ssl import SSLContext
from time import perf_counter
from typing import Self

from game_net.client.core import SessionCore, make_hello
from game_net.client.events import Event
from game_net.client.urls import normalise_url, without_query
from game_net.clock.local import LocalClock
from game_net.clock.steady import Clock
from game_net.errors import SessionError
from game_net.game.game import BaseGame, PlayerInput, PlayerState, Scene
from game_net.protocol.limits import STUCK_MS
from game_net.transport.background import give_way_to_services
from game_net.transport.sockets import Sockets

ASK_S = 0.02  # between requests for an ack, while closing
LINGER_S = 2.0  # how long closing waits for a server that has gone quiet


class Session(SessionCore[PlayerState, PlayerInput]):
    """A game's connection to a room. It starts connecting at once, and reconnects by itself.

    - `url` is the server's address; its path is the room.
    - `clock` is the local timeline: a `LocalClock` by default, or `SteadyClock()` without pygame.
    - `game` is the server's `Game` class, for `play()`.
    - `ssl` is for a `wss://` server whose certificate is not signed by a public authority.
    - `clock_only` syncs the time without joining the room.
    - `identity` is a secret that the game has saved. It gets a player their own seat back.
    - With `create=False`, a room that does not exist is an error.
    """

    def __init__(
        self,
        url: str,
        clock: Clock | None = None,
        *,
        name: str = "",
        game: type[BaseGame[PlayerState, PlayerInput]] | None = None,
        token: str | None = None,
        ssl: SSLContext | None = None,
        clock_only: bool = False,
        identity: str | None = None,
        create: bool = True,
    ) -> None:
        self.url = normalise_url(url)
        hello = make_hello(name, token, game, identity, create=create, clock_only=clock_only)
        if isinstance(clock, int):
            raise TypeError(f"the port belongs in the URL: Session('{without_query(url)}:{clock}')")
        clock = LocalClock() if clock is None else clock
        if not callable(getattr(clock, "now", None)):
            raise TypeError(
                f"the second argument is a clock such as LocalClock(), not a {type(clock).__name__}"
                ": give the others by name, as in token=..."
            )
        self._sockets = Sockets(clock.now, ssl, has_token=bool(token or identity))
        self._sockets.check_scheme(self.url)
        super().__init__(self._sockets, self.url, clock, hello, game, Random())
        self._sockets.start(self._connection.dial, self._connection.end)
        atexit.register(self.close)

    def update(self) -> list[Event]:
        give_way_to_services()
        self._sockets.give_way()
        return super().update()

    def play(self, input: PlayerInput | None = None) -> Scene[PlayerState]:
        scene = super().play(input)
        self._sockets.give_way()  # so that the input leaves in this frame
        return scene

    def wait_synced(self, timeout_s: float = 5.0) -> None:
        """Block until `synced`, or raise a `SessionError` that says why not. No event is lost."""
        time = self._connection.time
        self._sockets.wait_until(lambda: time.timeline or self.ended, timeout_s)
        if time.timeline is None:
            waited = f"did not answer within {timeout_s:g} s. Check the address"
            raise SessionError(self.problem or f"{without_query(self.url)} {waited}")
        if not self.synced:
            self._catch_up()

    def close(self) -> None:
        """Leave the room, once the server has the last messages or has been quiet for 2 s."""
        atexit.unregister(self.close)
        try:
            self._linger()
        finally:
            self._sockets.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _linger(self) -> None:
        """Until the server has confirmed every message, or is getting nowhere with them."""
        sockets, connection = self._sockets, self._connection
        heard_s = progress_s = perf_counter()
        received, waiting = connection.traffic.received, connection.unconfirmed_bytes
        while sockets.is_running and sockets.alone(lambda: connection.unconfirmed_bytes):
            sockets.later(0, connection.ask_for_ack)
            sockets.wait_until(lambda: not connection.unconfirmed_bytes, ASK_S)
            now_s = perf_counter()
            if connection.traffic.received != received:
                received, heard_s = connection.traffic.received, now_s
            if connection.unconfirmed_bytes != waiting:
                waiting, progress_s = connection.unconfirmed_bytes, now_s
            # A server that answers but confirms nothing is waiting for a reader, but not for ever.
            if now_s - heard_s > LINGER_S or now_s - progress_s > STUCK_MS / 1000 + LINGER_S:
                return
