"""Gives a narrow link, or a slow reader, fewer snapshots and not older ones.

A loss or a spike makes some snapshots late. Only a queue makes them all late for a good while, and
then no more are let on the way than the link delivers in one quick trip.
"""

import math
from collections import deque

from game_net.replication.baselines import most_unseen

QUEUE_MS = 100.0  # beyond the fastest trip; frames and jitter account for less
PERIOD_MS = 400.0
GROWTH = 1.25  # in each period without a queue


class Throttle:
    def __init__(self, interval_ms: float) -> None:
        self._most = self._limit = float(most_unseen(interval_ms))
        self._unseen: deque[tuple[int, float]] = deque()  # tick, and when it was sent
        self._fastest_ms = self._period_fastest_ms = math.inf
        self._period_began_ms: float | None = None
        self._delivered = 0

    def has_room(self) -> bool:
        return len(self._unseen) + 1 <= self._limit

    def sent(self, tick: int, now_ms: float) -> None:
        self._unseen.append((tick, now_ms))

    def seen(self, tick: int, now_ms: float) -> None:
        sent_ms = None
        while self._unseen and self._unseen[0][0] <= tick:
            _, sent_ms = self._unseen.popleft()
            self._delivered += 1
        if sent_ms is None:
            return
        self._period_fastest_ms = min(self._period_fastest_ms, now_ms - sent_ms)
        self._fastest_ms = min(self._fastest_ms, now_ms - sent_ms)
        if self._period_began_ms is None:
            self._period_began_ms = now_ms
        elif now_ms - self._period_began_ms >= PERIOD_MS:
            self._adjust(self._delivered / (now_ms - self._period_began_ms))
            self._period_began_ms, self._period_fastest_ms, self._delivered = None, math.inf, 0

    def _adjust(self, delivered_per_ms: float) -> None:
        if self._period_fastest_ms <= self._fastest_ms + QUEUE_MS:
            self._limit = min(self._most, self._limit * GROWTH + 0.5)
        elif self._limit < 2:  # one snapshot cannot queue behind itself: the path is slower
            self._fastest_ms = self._period_fastest_ms
        else:
            in_one_trip = delivered_per_ms * (self._fastest_ms + QUEUE_MS / 2)
            self._limit = max(1.0, min(self._limit - 1, in_one_trip))
