"""Finding rooms: those of one server, or of every host on the same network."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from ssl import SSLContext
from typing import Self

from game_net.client.enquiry import Enquiry, RoomInfo
from game_net.client.urls import normalise_url
from game_net.errors import SessionError
from game_net.game.game import BaseGame
from game_net.game.rules import rules_of
from game_net.protocol.text import check_token
from game_net.transport.nearby import Neighbour, Search
from game_net.transport.sockets import Sockets

REFRESH_MS = 2000.0
LOOK_S = 0.002
SEARCH_S = 2.0  # how long `list_rooms` listens for hosts on the same network


class RoomList:
    """`rooms` is kept up to date in the background, so a menu can read it every frame.

    With a `url` it has that server's listed rooms. Without, it has those of the hosts on the same
    network that announce themselves, and `game` leaves out the hosts of other games.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        ssl: SSLContext | None = None,
        game: type[BaseGame] | None = None,
    ) -> None:
        self.rooms: list[RoomInfo] = []
        self.problem: str | None = None
        """Why the server's last answer is missing."""
        self.is_ready = False
        """Whether there has been an answer, or a problem."""
        check_token(token)
        url = None if url is None else normalise_url(url)
        self._sockets = Sockets(lambda: 0.0, ssl, has_token=bool(token))
        self._search: Search | None = None
        self._found: dict[Neighbour, dict[str, list[RoomInfo]]] = {}  # by host, then address
        if url is None:
            self._game = game and rules_of(game).fingerprint
            self._search = Search(lambda hosts: self._sockets.later(0, partial(self._see, hosts)))
            self._sockets.start(self._search.start)
        else:
            self._sockets.check_scheme(url)
            self._sockets.start(partial(self._keep_asking, url, token, self._show, lambda: True))

    def close(self) -> None:
        self._sockets.stop()
        if self._search:
            self._search.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep_asking(
        self,
        url: str,
        token: str | None,
        show: Callable[[list[RoomInfo], str | None], None],
        is_wanted: Callable[[], bool],
    ) -> None:
        def ask() -> None:
            if is_wanted():
                Enquiry(self._sockets, url, token, answered)

        def answered(rooms: list[RoomInfo], problem: str | None) -> None:
            if is_wanted():
                show(rooms, problem)
                self._sockets.later(REFRESH_MS, ask)

        ask()

    def _show(self, rooms: list[RoomInfo], problem: str | None) -> None:
        self.rooms = sorted(rooms, key=lambda room: (room.host, room.name))
        self.problem, self.is_ready = problem, True

    def _see(self, hosts: set[Neighbour]) -> None:
        hosts = {host for host in hosts if self._game in (None, host.game)}
        known, self._found = self._found, {host: self._found.get(host, {}) for host in hosts}
        for host in hosts - known.keys():
            for url in host.urls:  # a machine has several, and only some can be reached
                self._ask_neighbour(host, url)
        self._show_neighbours()

    def _ask_neighbour(self, host: Neighbour, url: str) -> None:
        answers = self._found[host]

        def show(rooms: list[RoomInfo], problem: str | None) -> None:
            if problem:
                answers.pop(url, None)
            else:
                itself = RoomInfo("", 0, None, url, needs_token=host.needs_token)
                answers[url] = [replace(room, host=host.name) for room in rooms or [itself]]
            self._show_neighbours()

        # Never with a token: anyone on the network could announce a server to collect them.
        self._keep_asking(url, None, show, lambda: self._found.get(host) is answers)

    def _show_neighbours(self) -> None:
        first_answers = (next(iter(answers.values()), []) for answers in self._found.values())
        self._show([room for rooms in first_answers for room in rooms], None)


def list_rooms(
    url: str | None = None,
    *,
    token: str | None = None,
    ssl: SSLContext | None = None,
    game: type[BaseGame] | None = None,
) -> list[RoomInfo]:
    """What a `RoomList` would hold. It waits for the answer, or raises `SessionError`."""
    with RoomList(url, token=token, ssl=ssl, game=game) as found:
        if url is None:
            time.sleep(SEARCH_S)
            return found.rooms
        while not found.is_ready:  # every step of an enquiry has a time limit
            time.sleep(LOOK_S)
        if found.problem:
            raise SessionError(found.problem)
        return found.rooms
