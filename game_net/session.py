"""`Session`: the client's state machine, with a thread and sockets under it."""

import atexit
from random import Random
from ssl import SSLContext
from typing import Self

from game_net.client.core import SessionCore, make_hello
from game_net.client.events import Event
from game_net.client.urls import normalise_url, without_query
from game_net.clock.local import LocalClock
from game_net.clock.steady import Clock
from game_net.errors import SessionError
from game_net.game.game import BaseGame, PlayerInput, PlayerState, Scene
from game_net.transport.background import give_way_to_services
from game_net.transport.driver import ThreadDriver


class Session(SessionCore[PlayerState, PlayerInput]):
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
        game: type[BaseGame[PlayerState, PlayerInput]] | None = None,
        token: str | None = None,
        ssl: SSLContext | None = None,
        clock_only: bool = False,
    ) -> None:
        self.url = normalise_url(url)
        hello = make_hello(name, token, game, clock_only)
        if isinstance(clock, int):
            raise TypeError(f"the port belongs in the URL: Session('{without_query(url)}:{clock}')")
        clock = LocalClock() if clock is None else clock
        if not callable(getattr(clock, "now", None)):
            raise TypeError(
                f"the second argument is a clock such as LocalClock(), not a {type(clock).__name__}"
                ": give the others by name, as in token=..."
            )
        self._sockets = ThreadDriver(self.url, clock.now, ssl, has_token=bool(token))
        super().__init__(self._sockets, clock, hello, game, Random())
        self._sockets.start(self._connection)
        atexit.register(self.close)

    def update(self) -> list[Event]:
        give_way_to_services()
        self._sockets.give_way()
        return super().update()

    def play(self, input: PlayerInput) -> Scene[PlayerState]:
        scene = super().play(input)
        self._sockets.give_way()  # so that the input leaves in this frame
        return scene

    def wait_synced(self, timeout_s: float = 5.0) -> None:
        """Block until `synced`, or raise a `SessionError` that says why not. No event is lost."""
        time = self._connection.time
        self._sockets.wait_until(lambda: time.timeline or self.ended, timeout_s)
        if time.timeline is None:
            waited = f"did not answer within {timeout_s:g} s. Check the address"
            raise SessionError(self.problem or f"{self._sockets.address} {waited}")
        if not self.synced:
            self._catch_up()

    def close(self) -> None:
        """Leave the room, once the server has the last messages or has been quiet for 2 s."""
        atexit.unregister(self.close)
        self._sockets.close(self._connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
