"""Simulated time, machines and sockets, for the stepper."""

import heapq
from functools import partial
from itertools import count
from random import Random

from game_net.protocol.channel import BROKEN, Listener
from game_net.testing.links import Link
from game_net.testing.tcp import PACKET_BYTES, Action, Direction, Pipe

CHUNK_BYTES = 16 * 1024


class Universe:
    """True time, and everything that is going to happen in it."""

    def __init__(self) -> None:
        self.now_ms = 0.0
        self._agenda: list[tuple[float, int, Action]] = []
        self._order = count()

    def at(self, at_ms: float, action: Action) -> None:
        at_ms = at_ms if at_ms > self.now_ms else self.now_ms
        heapq.heappush(self._agenda, (at_ms, next(self._order), action))

    def run_until(self, end_ms: float) -> None:
        while self._agenda and self._agenda[0][0] <= end_ms:
            self.now_ms, _, action = heapq.heappop(self._agenda)
            action()
        self.now_ms = end_ms


class Machine:
    """A process with a clock of its own. While it is frozen, what it should do piles up."""

    def __init__(self, universe: Universe, offset_ms: float, drift_ppm: float = 0.0) -> None:
        self.offset_ms = offset_ms
        self.frozen = False
        self._universe, self._rate = universe, 1 + drift_ppm / 1e6
        self._backlog: list[Action] = []

    def now(self) -> float:
        return self.offset_ms + self._universe.now_ms * self._rate

    def do(self, action: Action) -> None:
        self._backlog.append(action) if self.frozen else action()

    def later(self, delay_ms: float, action: Action) -> None:
        self._universe.at(self._universe.now_ms + delay_ms / self._rate, partial(self.do, action))

    def freeze(self, ms: float, *, clock_stops: bool = False) -> None:
        def thaw() -> None:
            self.frozen = False
            self.offset_ms -= ms * self._rate * clock_stops
            backlog, self._backlog = self._backlog, []
            for action in backlog:
                action()

        self.frozen = True
        self._universe.at(self._universe.now_ms + ms, thaw)


class Path:
    """The network between one client and the server."""

    def __init__(self, universe: Universe, link: Link, rng: Random) -> None:
        self.link, self.rng, self._universe = link, rng, universe
        self.is_calm = False
        """While it is, every packet takes just the link's delay."""
        self.up, self.down = (
            Direction(self._link_now, lambda: universe.now_ms, universe.at, rng) for _ in "ud"
        )

    def _link_now(self) -> Link:
        return Link(self.link.delay_ms) if self.is_calm else self.link

    def stall(self, ms: float) -> None:
        self.up.blocked_until_ms = self.down.blocked_until_ms = self._universe.now_ms + ms


class Socket:
    """One end of a simulated connection: a `Channel` for the state machine on `machine`."""

    other: "Socket"

    def __init__(self, direction: Direction, machine: Machine) -> None:
        self.listener: Listener | None = None
        self._direction, self._machine, self._pipe = direction, machine, Pipe(direction)

    def send(self, payloads: list[bytes]) -> None:
        size = sum(map(len, payloads))
        if size <= PACKET_BYTES or self._direction.link().kb_per_s is None:
            self._pipe.send(partial(self.other._receive, payloads), size)
            return
        for payload in payloads:  # on a narrow link, the other end hears a long message coming
            for _ in range(len(payload) // CHUNK_BYTES):
                self.after_crossing(partial(self.other._receive, []), CHUNK_BYTES)
            self.after_crossing(partial(self.other._receive, [payload]), len(payload) % CHUNK_BYTES)

    def close(self, code: int, reason: str) -> None:
        self.listener = None
        self.after_crossing(lambda: self.other._hear_close(code, reason))

    def cut(self) -> None:
        self._machine.do(lambda: self._hear_close(BROKEN, "the connection broke"))

    def after_crossing(self, action: Action, size: int = 0) -> None:
        self._pipe.send(partial(self.other._machine.do, action), size)

    def _receive(self, payloads: list[bytes]) -> None:
        if self._machine.frozen:
            self._machine.do(partial(self._receive, payloads))
        elif self.listener:
            self.listener.received(payloads, self._machine.now())

    def _hear_close(self, code: int, reason: str) -> None:
        listener, self.listener = self.listener, None
        if listener:
            listener.closed(code, reason)
