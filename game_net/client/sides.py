"""A client's side connections: dialled while they are wanted, and forgotten when they break."""

from collections.abc import Callable

from game_net.client.line import Line, Traffic
from game_net.protocol.braid import MOST_SIDES, Braid
from game_net.protocol.channel import GOODBYE, Channel, Driver, Failure
from game_net.protocol.messages import VERSION, Hello
from game_net.state.msgpack import encode

SILENT_MS = 4000.0
APART_MS = 600.0  # one at a time, so that a narrow link shows itself before it is flooded
FIRST_RETRY_MS, LONGEST_RETRY_MS = 500.0, 60_000.0

Receive = Callable[[list[bytes], float], None]


class Sides:
    """For one main connection. What they bring is given to `receive`."""

    def __init__(
        self,
        driver: Driver,
        url: str,
        key: str,
        braid: Braid,
        traffic: Traffic,
        now: Callable[[], float],
        receive: Receive,
    ) -> None:
        self.braid, self.traffic, self.now, self.receive = braid, traffic, now, receive
        self.hello = encode(Hello(VERSION, side=key))
        self._driver, self._url = driver, url
        self._sides: list[_Side] = []
        self._retry_ms, self._next_dial_ms = FIRST_RETRY_MS, now()

    def keep_open(self) -> None:
        """Call it now and then."""
        now_ms = self.now()
        for side in [side for side in self._sides if side.is_silent(now_ms)]:
            self.drop(side)
        if len(self._sides) < MOST_SIDES and now_ms >= self._next_dial_ms:
            self._next_dial_ms = now_ms + APART_MS
            self._sides.append(side := _Side(self))
            self._driver.dial(self._url, side)

    def close(self) -> None:
        for side in list(self._sides):
            self.drop(side)

    def has(self, side: "_Side") -> bool:
        return side in self._sides

    def drop(self, side: "_Side") -> None:
        if side not in self._sides:
            return
        self._sides.remove(side)
        has_worked = side.line in self.braid.sides
        self._retry_ms = FIRST_RETRY_MS if has_worked else min(2 * self._retry_ms, LONGEST_RETRY_MS)
        self._next_dial_ms = self.now() + self._retry_ms
        if side.line:
            self.braid.remove(side.line)
            side.line.close(GOODBYE, "")


class _Side:
    """A `Caller`. It joins the braid once the server has answered."""

    def __init__(self, sides: Sides) -> None:
        self.line: Line | None = None
        self._sides = sides

    def is_silent(self, now_ms: float) -> bool:
        return self.line is not None and now_ms - self.line.heard_ms > SILENT_MS

    def opened(self, channel: Channel) -> None:
        sides = self._sides
        if sides.has(self):
            self.line = Line(channel, sides.traffic, sides.now())
            self.line.send([sides.hello])
        else:
            channel.close(GOODBYE, "")

    def received(self, payloads: list[bytes], at_ms: float) -> None:
        if self.line:
            self.line.heard(payloads, at_ms)
            if payloads and self.line not in self._sides.braid.sides:
                self._sides.braid.add(self.line)
            self._sides.receive(payloads, at_ms)

    def failed(self, failure: Failure) -> None:
        self._sides.drop(self)

    def closed(self, code: int, reason: str) -> None:
        self._sides.drop(self)
