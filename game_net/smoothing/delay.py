"""How long to wait, so that what comes over a link can be used evenly.

A stream starves whenever its newest item is older than the delay. That age peaks just before each
arrival, at a *floor* set by the path and the sender's rate, plus an *excess* from jitter. The floor
is taken from the last second, so a new path is followed at once. The excess is the least that would
have starved only a small share of the recent past, where no single hiccup counts for much.
"""

import math
from collections import deque
from dataclasses import dataclass

SLOT_MS = 200.0  # each is remembered by its worst moment
FLOOR_SLOTS = 5
CALM_SLOTS = 40  # the excess is never more than the worst of the last eight seconds
MARGIN_MS = 2.0  # for the clock's error
FIRST_GUESS_MS = 100.0  # beyond the first item's age, until a second shows the rate
OUTAGE_MS = 500.0  # a longer hiccup cannot be hidden, and would slow the game long after it
LASTING_MS = 2000.0  # unless it goes on for this long, and so is the path
GROW_RATE, SHRINK_RATE = 0.25, 0.1  # starving is worse than a little lag, so grow faster
PAUSE_GAPS = 3.5  # a longer gap between stamps means that the sender had nothing to say
GAP_WEIGHT = 0.2  # of each new gap, in a moving average


@dataclass(frozen=True)
class Tolerance:
    starved_share: float
    window_ms: float
    """That share is of this much of the past, which must hold the link's rare spikes."""
    hiccups: float
    """It takes this many to spend the share, however long they are."""


# Under 1%, with room for the next window to be worse.
FOR_A_PICTURE = Tolerance(starved_share=0.008, window_ms=30_000, hiccups=2.5)


class AdaptiveDelay:
    """Follows a link. All times are on the timeline of the stamps."""

    def __init__(self, tolerance: Tolerance = FOR_A_PICTURE) -> None:
        self._tolerance = tolerance
        self.ms = FIRST_GUESS_MS
        """It moves towards the target, so slowly that a picture never runs backwards."""
        self.target_ms = FIRST_GUESS_MS
        self.usual_gap_ms, self.is_measured = 0.0, False
        self._floors: deque[float] = deque(maxlen=FLOOR_SLOTS)
        self._excesses: deque[float] = deque(maxlen=round(tolerance.window_ms / SLOT_MS))
        self._lowest_ms, self._highest_ms = math.inf, -math.inf  # peaks, in this slot
        self._excess_ms, self._until_review = 0.0, 0
        self._stale_since_ms = math.inf
        self._newest_ms: float | None = None
        self._now_ms = self._slot_ends_ms = -math.inf

    def arrived(self, stamp_ms: float, now_ms: float) -> None:
        """Note an item that is newer than all before it."""
        previous_ms, self._newest_ms = self._newest_ms, stamp_ms
        age_ms = now_ms - stamp_ms
        # A late joiner's first item may be minutes old, which says nothing of the link.
        if previous_ms is None or (not self.is_measured and self.ms > age_ms + 2 * OUTAGE_MS):
            self.ms = self.target_ms = max(0.0, age_ms) + FIRST_GUESS_MS
            return
        if not self._floors or age_ms < self._floors[-1] + OUTAGE_MS:
            self._stale_since_ms = math.inf
        elif now_ms - self._stale_since_ms < LASTING_MS:  # as from a sender who has just woken
            self._stale_since_ms = min(self._stale_since_ms, now_ms)
            return
        gap_ms = stamp_ms - previous_ms
        usual_ms = self.usual_gap_ms or min(gap_ms, LASTING_MS)
        is_pause = gap_ms >= PAUSE_GAPS * usual_ms
        counted_ms = PAUSE_GAPS * usual_ms if is_pause else gap_ms
        self.usual_gap_ms = usual_ms + (counted_ms - usual_ms) * GAP_WEIGHT
        if now_ms >= self._slot_ends_ms and self._lowest_ms < math.inf:
            self._slot_ends_ms = now_ms + SLOT_MS  # so a burst after a stall falls in one slot
            self._end_slot()
        peak_ms = age_ms + (usual_ms if is_pause else gap_ms)
        if peak_ms < self._lowest_ms:
            self._lowest_ms = peak_ms
        if peak_ms > self._highest_ms:
            self._highest_ms = peak_ms

    def advance_to(self, now_ms: float) -> None:
        elapsed = now_ms - self._now_ms
        if elapsed > 0:
            self._now_ms = now_ms
            change = self.target_ms - self.ms
            # Hurry in proportion, so that a start on stale items is soon forgotten.
            shrink_rate = SHRINK_RATE + max(0.0, -change) / OUTAGE_MS
            self.ms += max(-shrink_rate * elapsed, min(change, GROW_RATE * elapsed))

    def _end_slot(self) -> None:
        # Against the last two slots' floor alone, so that a slower path is not counted twice.
        floor_ms = min(self._lowest_ms, self._floors[-1] if self._floors else math.inf)
        self._excesses.append(min(self._highest_ms - floor_ms, OUTAGE_MS))
        self._floors.append(self._lowest_ms)
        self._lowest_ms, self._highest_ms = math.inf, -math.inf
        self._until_review, self.is_measured = self._until_review - 1, True
        if self._until_review <= 0 or self._excesses[-1] > self._excess_ms + MARGIN_MS:
            self._review_excess()  # else it hardly changes
        floors = sorted(self._floors)
        self.target_ms = floors[len(floors) // 2] + self._excess_ms + MARGIN_MS

    def _review_excess(self) -> None:
        excesses, self._until_review = list(self._excesses), FLOOR_SLOTS
        calm_ms = max(excesses[-CALM_SLOTS:])
        self._excess_ms = min(_least_delay(excesses, self._tolerance), calm_ms)


def _least_delay(peaks: list[float], tolerance: Tolerance) -> float:
    """Lower the delay from the highest peak until the allowance for starving is spent."""
    allowance = tolerance.starved_share * SLOT_MS * len(peaks)
    most_each = allowance / tolerance.hiccups
    highest = sorted(peaks, reverse=True)
    delay = highest[0]
    entered, spent = 1, 0  # how many peaks are above it, and how many of those have cost their most
    while entered < len(highest):
        next_in = highest[entered]
        next_out = highest[spent] - most_each if spent < entered else -math.inf
        is_entering, starving = next_in >= next_out, entered - spent
        lower = next_in if is_entering else next_out
        if starving * (delay - lower) > allowance:
            return delay - allowance / starving
        allowance -= starving * (delay - lower)
        delay = lower
        entered, spent = (entered + 1, spent) if is_entering else (entered, spent + 1)
    return delay
