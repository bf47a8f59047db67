"""The receiving half of a braid: bundles back into one stream, and what their timing shows."""

import math
from collections import deque

from game_net.protocol.limits import MIB
from game_net.protocol.messages import MISSING_BUNDLES, Bundle
from game_net.protocol.stream import weight

EARLY_BYTES = MIB  # kept while an earlier message is missing. The main connection brings the rest
OVERTAKEN_MS = 20.0  # any less may be only the order in which sockets were read
REMEMBERED_BUNDLES = 64
QUEUE_MS, QUEUE_FOR_MS = 25.0, 200.0  # a loss makes some bundles late; only a queue makes them all
QUEUED_BUNDLES = 8  # at the least, since a stall can hold up a few that are far apart
JITTERS, JITTER_WEIGHT = 12.0, 0.05  # lateness that jitter explains, in usual falls of the trip
DRIFT = 0.001  # how fast the quickest trip may seem to slow, since the two clocks differ


class Unbraid:
    def __init__(self) -> None:
        self.received = self.rescues = 0
        """How many numbered messages have come, and how often a connection has been overtaken."""
        self.is_queueing = False
        self.missing: tuple[int, ...] = ()
        """The serials of recent bundles that a later one has passed, and that have yet to come."""
        self.report = Bundle(0, 0, [])
        """The far end's newest, which says the same four things of the other direction."""
        self._early: dict[int, bytes] = {}
        self._early_bytes = self._late_bundles = self._next_serial = 0
        self._leaders: deque[tuple[int, float]] = deque(maxlen=REMEMBERED_BUNDLES)  # sent, arrived
        self._trip_ms = self._fall_ms = 0.0
        self._quickest_ms = self._late_since_ms = math.inf

    @property
    def is_congested(self) -> bool:
        """In either direction."""
        return self.is_queueing or self.report.is_queueing

    def take(self, bundle: Bundle, now_ms: float) -> list[bytes]:
        """The messages whose time has come."""
        self._note_serial(bundle.serial)
        if bundle.sent_ms >= self.report.sent_ms:
            self._note_leader(bundle, now_ms)
        elif self._was_overtaken(bundle.sent_ms, now_ms):
            self.rescues += 1
        ready, early = [], self._early
        for number, payload in enumerate(bundle.messages, bundle.first):
            if payload is None or number < self.received or number in early:
                continue
            if number == self.received or self._early_bytes < EARLY_BYTES:
                early[number] = payload
                self._early_bytes += weight(payload)
            while self.received in early:
                ready.append(early.pop(self.received))
                self._early_bytes -= weight(ready[-1])
                self.received += 1
        return list(filter(None, ready))

    def _note_serial(self, serial: int) -> None:
        if self.missing or serial > self._next_serial:
            oldest = max(serial, self._next_serial) - MISSING_BUNDLES
            still_missing = (each for each in self.missing if oldest <= each != serial)
            self.missing = (*still_missing, *range(max(oldest, self._next_serial), serial))
        self._next_serial = max(self._next_serial, serial + 1)

    def _was_overtaken(self, sent_ms: int, now_ms: float) -> bool:
        return any(sent > sent_ms and now_ms - at > OVERTAKEN_MS for sent, at in self._leaders)

    def _note_leader(self, bundle: Bundle, now_ms: float) -> None:
        trip_ms, gap_ms = now_ms - bundle.sent_ms, bundle.sent_ms - self.report.sent_ms
        # Jitter makes the trip fall as often as it rises. A growing queue does not.
        if self._leaders:
            share = max(JITTER_WEIGHT, 1 / len(self._leaders))
            self._fall_ms += (max(0.0, self._trip_ms - trip_ms) - self._fall_ms) * share
        self.report, self._trip_ms = bundle, trip_ms
        self._leaders.append((bundle.sent_ms, now_ms))
        self._quickest_ms = min(self._quickest_ms + gap_ms * DRIFT, trip_ms)
        is_late = trip_ms > self._quickest_ms + QUEUE_MS + JITTERS * self._fall_ms
        self._late_since_ms = min(self._late_since_ms, now_ms) if is_late else math.inf
        self._late_bundles = self._late_bundles + 1 if is_late else 0
        has_lasted = now_ms - self._late_since_ms > QUEUE_FOR_MS
        self.is_queueing = has_lasted and self._late_bundles >= QUEUED_BUNDLES
