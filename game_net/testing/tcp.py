"""What a link does to packets, and what TCP then does about those that are lost."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from game_net.testing.links import Link

PACKET_BYTES, HEADER_BYTES = 1400, 52  # the header is IP's and TCP's
LEAST_TIMEOUT_MS = 200.0  # what Linux adds to the round trip before it sends a packet again
REORDERING_TRIPS = 0.25  # how long it first waits, in case a missing packet is only late
SAME_MOMENT_MS = 8.0  # packets this close together meet the same queue, or the same spike
HAIR_MS = 1e-6  # asyncio runs timers for one and the same time in any order
FRAME_MS = 1000 / 60  # sending more often than this brings on no more spikes

Action = Callable[[], None]


class Direction:
    """One way across a link. All of a machine's connections share it, so it keeps their order."""

    def __init__(
        self,
        link: Callable[[], Link],
        now: Callable[[], float],
        at: Callable[[float, Action], object],
        rng: Random,
    ) -> None:
        self.link, self.now, self.at = link, now, at
        self.blocked_until_ms = -math.inf
        self._rng = rng
        self._last_ms = self._drawn_ms = -math.inf
        self._busy_until_ms = -math.inf
        self._extra_ms = 0.0

    def arrival_ms(self, size: int) -> float | None:
        """For a packet that is sent now, or None if it is lost."""
        link, rng = self.link(), self._rng
        if (sent_ms := self.now()) < self.blocked_until_ms:
            sent_ms = self.blocked_until_ms
        if link.kb_per_s:
            sending_ms = (size + HEADER_BYTES) / link.kb_per_s
            sent_ms = self._busy_until_ms = max(sent_ms, self._busy_until_ms) + sending_ms
        if (gap_ms := sent_ms - self._drawn_ms) > SAME_MOMENT_MS:
            self._drawn_ms, self._extra_ms = sent_ms, link.jitter_ms * rng.expovariate(1)
            if link.spikes and rng.random() < link.spikes * min(1.0, gap_ms / FRAME_MS):
                self._extra_ms += link.spike_ms * rng.expovariate(1)
        if link.loss and self.loses_packet():
            return None
        due_ms = sent_ms + link.delay_ms + self._extra_ms
        self._last_ms = due_ms if due_ms > self._last_ms else self._last_ms + HAIR_MS
        return self._last_ms

    def loses_packet(self) -> bool:
        return self._rng.random() < self.link().loss


@dataclass(eq=False)
class _Packet:
    deliver: Action
    size: int
    sendings: int = 0
    timeouts: int = 0
    has_arrived: bool = False


class Pipe:
    """One way of one TCP connection. It delivers everything, in order.

    A loss is noticed a round trip after the next packet that gets through, or else by a timeout. So
    the less often a connection is used, the longer it stalls.
    """

    def __init__(self, direction: Direction) -> None:
        self._direction = direction
        self._undelivered: deque[_Packet] = deque()
        self._unnoticed: list[_Packet] = []

    def send(self, deliver: Action, size: int = 0) -> None:
        while size > PACKET_BYTES and self._direction.link().loss:  # each takes its own chance
            self._send_packet(lambda: None, PACKET_BYTES)
            size -= PACKET_BYTES
        self._send_packet(deliver, size)

    def _send_packet(self, deliver: Action, size: int) -> None:
        arrival_ms = self._direction.arrival_ms(size)
        if arrival_ms is not None and not self._undelivered:  # there is nothing to wait for
            self._direction.at(arrival_ms, deliver)
        else:
            self._undelivered.append(packet := _Packet(deliver, size))
            self._follow(packet, arrival_ms)

    def _follow(self, packet: _Packet, arrival_ms: float | None) -> None:
        way, link = self._direction, self._direction.link()
        trip_ms, packet.sendings = 2 * (link.delay_ms + link.jitter_ms), packet.sendings + 1
        if arrival_ms is None:
            self._unnoticed.append(packet)
            timeout_ms = (trip_ms + LEAST_TIMEOUT_MS) * 2**packet.timeouts
            way.at(way.now() + timeout_ms, partial(self._time_out, packet, packet.sendings))
            return
        way.at(arrival_ms, partial(self._arrive, packet))
        if self._unnoticed and way.loses_packet():  # the acknowledgement that would show the gap
            return
        noticed_ms = arrival_ms + trip_ms * (0.5 + REORDERING_TRIPS)
        for lost in self._unnoticed:
            way.at(noticed_ms, partial(self._send_again, lost, lost.sendings))
        self._unnoticed.clear()

    def _time_out(self, packet: _Packet, sending: int) -> None:
        if packet in self._unnoticed and packet.sendings == sending:
            packet.timeouts += 1
            self._unnoticed.remove(packet)
        self._send_again(packet, sending)

    def _send_again(self, packet: _Packet, sending: int) -> None:
        if packet.sendings == sending:
            self._follow(packet, self._direction.arrival_ms(packet.size))

    def _arrive(self, packet: _Packet) -> None:
        packet.has_arrived = True
        while self._undelivered and self._undelivered[0].has_arrived:
            self._undelivered.popleft().deliver()
