"""Asking a server for its list of rooms. No I/O.

An address may stand for several processes. So each request names those that have answered, which
decline it, and a proxy passes it on to the next. When all decline, the list is complete.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import urlencode, urlsplit

from game_net.client.urls import room_url
from game_net.errors import ProtocolError
from game_net.protocol.channel import GOODBYE, Channel, Driver, Failure
from game_net.protocol.messages import (
    LIST_PATH,
    VERSION,
    Farewell,
    Hello,
    Listing,
    decode_from_server,
)
from game_net.protocol.text import printable, without_queries
from game_net.state.encoding import PLAIN
from game_net.state.msgpack import encode

ANSWER_MS = 4000.0
MOST_PROCESSES = 256


@dataclass(frozen=True, slots=True)
class RoomInfo:
    """A room in a list."""

    name: str
    players: int
    """How many are in it, spectators included."""
    info: Any
    """What the game's `room_listing()` gave."""
    url: str = field(repr=False)  # its query may hold a secret
    """What to give `Session`."""
    host: str = ""
    """On the same network: what the server announces itself as."""
    needs_token: bool = False
    """On the same network: the server wants a token, and so has not said what rooms it has."""


class Enquiry:
    """A `Caller`. It calls `on_done` once, with the rooms and any problem."""

    def __init__(
        self,
        driver: Driver,
        url: str,
        token: str | None,
        on_done: Callable[[list[RoomInfo], str | None], None],
    ) -> None:
        self._driver, self._url, self._on_done = driver, url, on_done
        self._hello = encode(Hello(VERSION, token=token, notices=True, list_rooms=True))
        self._rooms: list[RoomInfo] = []
        self._answered: list[str] = []  # the servers' ids
        self._channel: Channel | None = None
        self._ask()

    def opened(self, channel: Channel) -> None:
        self._channel = channel
        channel.send([self._hello])
        self._driver.later(ANSWER_MS, partial(self._give_up_on, channel))

    def failed(self, failure: Failure) -> None:
        self._finish(None if self._answered else failure.in_full)

    def received(self, payloads: list[bytes], at_ms: float) -> None:
        try:
            if payloads:
                self._take(decode_from_server(payloads[0]))
        except ProtocolError as error:
            self._finish(f"the server is not one that we can talk to: {error}")

    def closed(self, code: int, reason: str) -> None:
        self._finish(without_queries(reason) or "the server closed the connection")

    def _ask(self) -> None:
        url = room_url(self._url, LIST_PATH)
        if self._answered:
            url += ("&" if urlsplit(url).query else "?") + urlencode({"had": self._answered}, True)
        self._driver.dial(url, self)

    def _take(self, answer: object) -> None:
        if isinstance(answer, Farewell):
            self._finish(answer.reason)
        elif not isinstance(answer, Listing):
            self._finish("the server's game-net is too old to list its rooms")
        elif answer.server in self._answered or len(self._answered) == MOST_PROCESSES:
            self._finish(None)
        else:
            self._answered.append(answer.server)
            self._rooms += [
                RoomInfo(printable(name), players, PLAIN.unpack(info), room_url(self._url, name))
                for name, players, info in answer.rooms
            ]
            self._hang_up()
            self._ask()

    def _give_up_on(self, channel: Channel) -> None:
        if channel is self._channel:
            self._finish("the server did not answer")

    def _finish(self, problem: str | None) -> None:
        self._hang_up()
        self._on_done([] if problem else self._rooms, problem and printable(problem, 300))

    def _hang_up(self) -> None:
        channel, self._channel = self._channel, None
        if channel:
            channel.close(GOODBYE, "")
