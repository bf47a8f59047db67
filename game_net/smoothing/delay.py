"""How far in the past to draw.

The picture starves whenever the newest snapshot is older than the delay. Between two arrivals that
age climbs steadily from one value to another, so the recent spans of age say exactly how much of
the time any delay would have starved. We take the shortest delay that would have starved only a
small share, and move towards it slowly enough that the picture never runs backwards.
"""

import math
from bisect import bisect_left, insort
from collections import deque

WINDOW_MS = 30_000.0  # long enough to hold a link's rare spikes
STARVED_SHARE = 0.007  # under 1%, with room for the next window to be worse
MARGIN_MS = 2.0  # for the clock's error
FIRST_GUESS_MS = 100.0  # beyond the first snapshot's age, until a second shows the rate
OUTAGE_MS = 500.0  # a longer hiccup cannot be hidden, and would slow the game long after it
GROW_RATE, SHRINK_RATE = 0.25, 0.1  # starving is worse than a little lag, so grow faster
PAUSE_GAPS = 3.5  # a longer gap between stamps means that the sender had nothing to say
GAP_WEIGHT, AGE_WEIGHT = 0.2, 0.02  # of each new value in a moving average
REVIEW_MS = 200.0


class AdaptiveDelay:
    """Follows a link. All times are on the timeline of the snapshots."""

    def __init__(self) -> None:
        self.ms = FIRST_GUESS_MS
        self._target_ms = FIRST_GUESS_MS
        self._spans: deque[tuple[float, float, float]] = deque()  # arrival, youngest, oldest
        self._edges: list[tuple[float, int]] = []  # those ages in order; +1 oldest, -1 youngest
        self._covered_ms = self._usual_gap_ms = self._usual_age_ms = 0.0
        self._newest: tuple[float, float] | None = None  # its stamp and arrival
        self._now_ms = self._review_ms = -math.inf

    def arrived(self, stamp_ms: float, now_ms: float) -> None:
        """Note a snapshot that is newer than all before it."""
        previous, self._newest = self._newest, (stamp_ms, now_ms)
        age = now_ms - stamp_ms
        # A late joiner's first snapshot may be minutes old, which says nothing of the link.
        if previous is None or (not self._spans and previous[1] - previous[0] > age + OUTAGE_MS):
            self.ms = self._target_ms = max(0.0, age) + FIRST_GUESS_MS
            self._usual_age_ms = age
            return
        gap, wait = stamp_ms - previous[0], now_ms - previous[1]
        usual_gap = self._usual_gap_ms or min(gap, OUTAGE_MS)
        pause = PAUSE_GAPS * usual_gap
        self._usual_gap_ms = usual_gap + (min(gap, pause) - usual_gap) * GAP_WEIGHT
        # Stamps from a sender who has just woken are far too old. If that lasts, it is the link.
        extra_age = age - self._usual_age_ms
        self._usual_age_ms += min(extra_age, OUTAGE_MS) * AGE_WEIGHT
        if 0 < wait < OUTAGE_MS + 2 * usual_gap and gap < pause and extra_age < OUTAGE_MS:
            self._remember(now_ms, age + gap - wait, age + gap)
            if now_ms >= self._review_ms:
                self._review_ms = now_ms + min(REVIEW_MS, self._covered_ms)
                self._target_ms = self._shortest_delay() + MARGIN_MS

    def advance_to(self, now_ms: float) -> None:
        """Move `ms` towards its target, so gently that `now_ms - ms` never decreases."""
        elapsed = now_ms - self._now_ms
        if elapsed > 0:
            self._now_ms = now_ms
            change = self._target_ms - self.ms
            # Hurry in proportion, so that a start on stale snapshots is soon forgotten.
            shrink_rate = SHRINK_RATE + max(0.0, -change) / OUTAGE_MS
            self.ms += max(-shrink_rate * elapsed, min(change, GROW_RATE * elapsed))

    def _remember(self, now_ms: float, youngest: float, oldest: float) -> None:
        spans, edges = self._spans, self._edges
        spans.append((now_ms, youngest, oldest))
        insort(edges, (youngest, -1))
        insort(edges, (oldest, 1))
        self._covered_ms += oldest - youngest
        while spans[0][0] < now_ms - WINDOW_MS:
            _, youngest, oldest = spans.popleft()
            del edges[bisect_left(edges, (youngest, -1))]
            del edges[bisect_left(edges, (oldest, 1))]
            self._covered_ms -= oldest - youngest

    def _shortest_delay(self) -> float:
        """Lower the delay from the oldest age seen until the allowance for starving is spent."""
        allowance = STARVED_SHARE * self._covered_ms
        delay, open_spans = self._edges[-1][0], 0
        for age, change in reversed(self._edges):
            cost = open_spans * (delay - age)
            if cost > allowance:
                return delay - allowance / open_spans
            allowance -= cost
            delay, open_spans = age, open_spans + change
        return delay
