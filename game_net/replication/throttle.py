"""Gives a narrow link, or a slow reader, fewer snapshots and not older ones.

A loss or a spike makes some snapshots late. Only a queue makes them all late for a good while, and
then no more are let on the way than the link delivers in one quick trip.
"""

import math
from collections import deque

from game_net.protocol.limits import KIB

UNSEEN_MS = 1000.0  # of snapshots may be on their way, at the most
UNPROVEN_BYTES = 16 * KIB  # may be on their way, however little the link has delivered
QUEUE_MS = 100.0  # beyond the fastest trip; frames and jitter account for less
PERIOD_MS = 400.0
GROWTH = 1.25  # in each period without a queue


_Sent = tuple[int, float, int, bool]
"""A snapshot's tick, when it went, the bytes of all up to it, and whether it went alone."""


class Throttle:
    def __init__(self, interval_ms: float) -> None:
        self._most = self._limit = max(2.0, UNSEEN_MS / interval_ms)
        self._unseen: deque[_Sent] = deque()
        self._sent_bytes = self._seen_bytes = 0
        self._proven_bytes = UNPROVEN_BYTES
        self._deliveries = deque([(-math.inf, 0)])  # the last second's: when, and the total by then
        self._fastest_ms = self._period_fastest_ms = math.inf
        self._period_began_ms: float | None = None
        self._delivered = 0

    def has_room(self) -> bool:
        if not self._unseen:
            return True
        unseen_bytes = self._sent_bytes - self._seen_bytes
        return len(self._unseen) + 1 <= self._limit and unseen_bytes < self._proven_bytes

    def is_far_behind(self, now_ms: float) -> bool:
        return bool(self._unseen) and now_ms - self._unseen[0][1] > UNSEEN_MS

    def sent(self, tick: int, size: int, now_ms: float) -> None:
        self._sent_bytes += size
        self._unseen.append((tick, now_ms, self._sent_bytes, not self._unseen))

    def seen(self, tick: int, now_ms: float) -> None:
        unseen, newest = self._unseen, None
        while unseen and unseen[0][0] <= tick:
            newest = unseen.popleft()
            self._delivered += 1
        if newest is None:
            return
        _, sent_ms, self._seen_bytes, went_alone = newest
        if self._sent_bytes - self._deliveries[-1][1] > UNPROVEN_BYTES / 4:
            self._note_delivery(now_ms)
        trip_ms = now_ms - sent_ms
        if trip_ms < self._period_fastest_ms:
            self._period_fastest_ms = trip_ms
        # One snapshot cannot queue behind itself, so that is how slow the path is now.
        if trip_ms < self._fastest_ms or (went_alone and self._limit < 2):
            self._fastest_ms = trip_ms
        if self._period_began_ms is None:
            self._period_began_ms = now_ms
        elif now_ms - self._period_began_ms >= PERIOD_MS:
            self._adjust(self._delivered / (now_ms - self._period_began_ms), trip_ms)
            self._period_began_ms, self._period_fastest_ms, self._delivered = None, math.inf, 0

    def _note_delivery(self, now_ms: float) -> None:
        deliveries = self._deliveries
        deliveries.append((now_ms, self._seen_bytes))
        while deliveries[1][0] < now_ms - UNSEEN_MS:
            deliveries.popleft()
        self._proven_bytes = max(UNPROVEN_BYTES, self._seen_bytes - deliveries[0][1])

    def _adjust(self, delivered_per_ms: float, latest_ms: float) -> None:
        if self._period_fastest_ms > self._fastest_ms + QUEUE_MS:
            in_one_trip = delivered_per_ms * (self._fastest_ms + QUEUE_MS / 2)
            self._limit = max(1.0, min(self._limit - 1, in_one_trip))
        elif latest_ms <= self._fastest_ms + QUEUE_MS:
            self._limit = min(self._most, self._limit * GROWTH + 0.5)
