"""Whether side connections are worth having. Times are local.

A lost packet makes a ping or two late, and then all is well. So does a hiccup of the whole link,
which no side can get round: only trying tells them apart. A queue makes most pings late, and more
bytes would make it longer.
"""

import math
from collections import deque
from enum import Enum, auto

from game_net.protocol.unbraid import Unbraid

STALL_MS = 40.0  # beyond the usual round trip; frames and jitter account for less
STALLS, STALLS_WITHIN_MS = 2, 60_000.0  # pings meet only a few of those that there are
USUAL_PINGS = 16
QUEUE_MS, QUEUE_SHARE = 15.0, 0.25  # beyond the best round trip, for all but the quickest few
CREEP_MS = 0.05  # of the best, at each ping: a queue that stands for minutes is a slower route
TRIAL_MS, PATIENCE_MS = 15_000.0, 60_000.0  # for the first few rescues, and for each next few
RESCUES = 3
IDLE_MS, BULK_MS = 10_000.0, 2000.0
FIRST_REST_MS, CONGESTED_REST_MS, LONGEST_REST_MS = 20_000.0, 120_000.0, 600_000.0


class Verdict(Enum):
    ONE_WILL_DO = auto()
    ON_TRIAL = auto()
    THEY_HELP = auto()


class StallWatch:
    def __init__(self) -> None:
        self.verdict = Verdict.ONE_WILL_DO
        self.urgent_ms = -math.inf
        """When a snapshot or a `latest=` message last passed. Stalls harm only those."""
        self.bulk_ms = -math.inf
        """When part of a long message last did. That makes pings late by itself."""
        self._trips: deque[float] = deque(maxlen=USUAL_PINGS)
        self._stalls: deque[float] = deque(maxlen=STALLS)
        self._best_ms, self._is_stalled = math.inf, False
        self._rescues = self._rescues_counted = 0
        self._decide_ms, self._rest_ms = -math.inf, FIRST_REST_MS

    def note_ping(self, trip_ms: float, braid: Unbraid, now_ms: float) -> None:
        self._trips.append(trip_ms)
        self._best_ms = min(self._best_ms + CREEP_MS, trip_ms)
        total = braid.rescues + braid.report.rescues  # a new connection counts from 0 again
        rescues, self._rescues_counted = max(0, total - self._rescues_counted), total
        if self.verdict is Verdict.ONE_WILL_DO:
            self._look_for_stalls(trip_ms, now_ms)
        elif braid.is_congested:
            self._rest(max(self._rest_ms, CONGESTED_REST_MS), now_ms)
        elif now_ms > self._decide_ms or now_ms - self.urgent_ms > IDLE_MS:
            self._rest(self._rest_ms, now_ms)
        elif rescues:
            self._rescues += rescues
            if self._rescues >= RESCUES:
                self.verdict, self._decide_ms = Verdict.THEY_HELP, now_ms + PATIENCE_MS
                self._rescues = 0

    def _look_for_stalls(self, trip_ms: float, now_ms: float) -> None:
        trips, stalls = sorted(self._trips), self._stalls
        quick_ms, usual_ms = trips[len(trips) // 4], trips[(len(trips) - 1) // 2]
        was_stalled, self._is_stalled = self._is_stalled, trip_ms > usual_ms + STALL_MS
        is_queueing = quick_ms > self._best_ms + max(QUEUE_MS, QUEUE_SHARE * self._best_ms)
        if is_queueing or now_ms - self.urgent_ms > IDLE_MS or now_ms - self.bulk_ms < BULK_MS:
            stalls.clear()
        elif was_stalled and not self._is_stalled:
            stalls.append(now_ms)
        are_frequent = len(stalls) == STALLS and now_ms - stalls[0] < STALLS_WITHIN_MS
        if are_frequent and now_ms >= self._decide_ms and len(trips) == USUAL_PINGS:
            self.verdict, self._decide_ms, self._rescues = Verdict.ON_TRIAL, now_ms + TRIAL_MS, 0

    def _rest(self, rest_ms: float, now_ms: float) -> None:
        self.verdict, self._decide_ms = Verdict.ONE_WILL_DO, now_ms + rest_ms
        self._rest_ms = min(2 * rest_ms, LONGEST_REST_MS)
        self._stalls.clear()
