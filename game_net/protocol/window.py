"""How many bytes to have on their way, so that they fill the link but do not queue on it.

Whatever queues on a link delays the inputs, snapshots and pings behind it. Jitter makes some round
trips slow, but a queue makes them all slow. So the window grows with each trip that is nearly as
fast as the fastest ever, and shrinks when none has been for a while.
"""

import math
from collections import deque
from typing import NamedTuple

from game_net.protocol.limits import KIB

LEAST_BYTES, FIRST_BYTES, MOST_BYTES = 4 * KIB, 6 * KIB, 256 * KIB
QUEUE_MS = 20.0  # about a frame
QUEUE_SHARE = 0.25  # of the round trip, where that is more: a long path has more jitter
CAREFUL_GROWTH = 0.25  # a round, once the link has been full; until then the window doubles
ROUNDS_COMPARED = 3  # one lost packet can slow every trip of a round or two


class _Sending(NamedTuple):
    total: int
    at_ms: float


class Window:
    """Follows one direction of one connection."""

    def __init__(self) -> None:
        self.size = FIRST_BYTES
        self._sent = self._arrived = 0
        self._sendings: deque[_Sending] = deque()
        self._fastest_ms = self._round_fastest_ms = math.inf
        self._rounds: deque[float] = deque(maxlen=ROUNDS_COMPARED)  # the fastest trip of each
        self._round_ends = self._last_filled = 0  # as totals sent
        self._growth = 1.0

    @property
    def is_open(self) -> bool:
        return self._sent - self._arrived < self.size

    def sent(self, size: int, now_ms: float) -> None:
        self._sent += size
        self._sendings.append(_Sending(self._sent, now_ms))
        if not self.is_open:
            self._last_filled = self._sent

    def arrived(self, total: int, now_ms: float) -> bool:
        """Take the other end's count of all that has arrived. Returns whether that is news."""
        before, sent_ms = self._arrived, None
        while self._sendings and self._sendings[0].total <= total:
            self._arrived, sent_ms = self._sendings.popleft()
        if sent_ms is None:
            return False
        trip_ms = now_ms - sent_ms
        self._fastest_ms = min(self._fastest_ms, trip_ms)
        if before < self._last_filled:  # a window that is not in use says nothing of the link
            self._adjust(trip_ms, self._arrived - before)
        return True

    def _adjust(self, trip_ms: float, arrived_bytes: int) -> None:
        wanted_ms = self._fastest_ms + max(QUEUE_MS, QUEUE_SHARE * self._fastest_ms)
        if trip_ms <= wanted_ms:
            self.size = min(self.size + round(arrived_bytes * self._growth), MOST_BYTES)
        self._round_fastest_ms = min(self._round_fastest_ms, trip_ms)
        if self._arrived > self._round_ends:
            self._rounds.append(self._round_fastest_ms)
            self._round_ends, self._round_fastest_ms = self._sent, math.inf
            if (recent_ms := min(self._rounds)) > wanted_ms:
                self._shrink(recent_ms, wanted_ms)

    def _shrink(self, recent_ms: float, wanted_ms: float) -> None:
        if self.size == LEAST_BYTES:  # so little cannot be the cause: the path itself is slower
            self._fastest_ms = recent_ms
        self.size = max(LEAST_BYTES, round(self.size * wanted_ms / recent_ms))
        self._growth = CAREFUL_GROWTH
