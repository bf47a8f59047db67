"""A connection's pings, and the shared time that they give."""

from random import Random

from game_net.clock.pinger import Pinger
from game_net.clock.sync import ClockSync
from game_net.clock.timeline import Timeline
from game_net.protocol.limits import HOLD_MS
from game_net.protocol.messages import Ping, Pong, Welcome

LEISURELY_MS = 650.0  # more between pings, where they are all that an idle server has to do
SETTLED_SAMPLES = 30


class Timekeeper:
    def __init__(self, sync: ClockSync, rng: Random) -> None:
        self.is_leisurely = False
        """For a turn-based game, which can do with a rougher clock."""
        self.pinger = Pinger(sync, rng)
        self.timeline: Timeline | None = None
        """None until a server has told the time."""
        self.server_id: str | None = None
        self._sync, self._rng = sync, rng
        self._hello_number = 0

    def hello_sent(self) -> None:
        """The hello and its welcome are a connection's first ping."""
        self.pinger.restart()
        self._hello_number = self.pinger.poll() or 0

    def welcomed(self, welcome: Welcome, at_ms: float) -> None:
        if self.server_id not in (None, welcome.server):
            self._sync.restart()
        self.server_id = welcome.server
        self.answered(Pong(self._hello_number, welcome.received_ms, welcome.replied_ms), at_ms)
        if self.timeline is None and self._sync.count:
            self.timeline = Timeline(self._sync)

    def due_ping(self) -> Ping | None:
        if (number := self.pinger.poll()) is None:
            return None
        if self.is_leisurely and self._sync.count > SETTLED_SAMPLES and not self._sync.in_doubt:
            self.pinger.next_ms += LEISURELY_MS
            return Ping(number)
        # A reply that is held for a random time cannot lock on to our frames, during which the
        # game may keep the network's thread from stamping it.
        return Ping(number, self._rng.randint(0, int(HOLD_MS)))

    def ping_now(self) -> Ping:
        self.pinger.next_ms = self._sync.local_now()
        return Ping(self.pinger.poll() or 0)

    def answered(self, pong: Pong, at_ms: float) -> None:
        self.pinger.pong(pong.number, pong.received_ms, pong.replied_ms, arrived_ms=at_ms)
