"""Everything but the local player, drawn a little in the past. Times are the game's."""

import math
from collections import deque
from typing import Any

from game_net.game.rules import Rules
from game_net.replication.views import world_reel
from game_net.smoothing.delay import AdaptiveDelay
from game_net.state.pictures.columns import Column
from game_net.state.pictures.painter import paint

HISTORY_MS = 100.0  # beyond the delay, for when that grows
ROUNDING_MS = 0.01  # of a time that has been through the server's clock and back
DUE_MARGIN_MS = 5.0  # the delay may fall a little before the game reads it
MOST_PICTURES = 1024


class Others:
    def __init__(self, rules: Rules) -> None:
        self._interval_ms = rules.interval_ms
        self._reel, self._delay = world_reel(rules), AdaptiveDelay()
        self._events: deque[tuple[float, float]] = deque()  # when each is due, and its own time
        self._last_due_event_ms = self._earliest_ms = -math.inf

    @property
    def delay_ms(self) -> float:
        return self._delay.ms

    def add(self, stamp_ms: float, picture: Column, arrived_ms: float) -> None:
        if not self._reel.stamps or stamp_ms > self._reel.stamps[-1]:
            self._delay.arrived(stamp_ms, arrived_ms)
            self._delay.advance_to(arrived_ms)
        self._reel.add(stamp_ms, picture)
        self._reel.forget_before(arrived_ms - self.delay_ms - HISTORY_MS, MOST_PICTURES)
        self._note_due_events(arrived_ms)

    def expect_event(self, stamp_ms: float) -> None:
        """A game that shows it `delay_ms` later must find by then whatever it names."""
        self._events.append((stamp_ms + self.delay_ms - DUE_MARGIN_MS, stamp_ms - ROUNDING_MS))

    def skip_to(self, stamp_ms: float) -> None:
        """Show nothing older from now on. The picture holds there until the delay catches up."""
        self._earliest_ms = stamp_ms

    def paint(self, now_ms: float) -> tuple[dict[Any, Any], float]:
        """The entities, and the moment that they show."""
        self._delay.advance_to(now_ms)
        self._note_due_events(now_ms)
        # The delay may have grown since the game asked for it.
        at_ms = max(
            now_ms - self.delay_ms, self._last_due_event_ms - DUE_MARGIN_MS, self._earliest_ms
        )
        entities = self._reel.paint(at_ms, self._interval_ms, switched_ms=self._last_due_event_ms)
        return entities, at_ms

    def paint_newest(self) -> tuple[dict[Any, Any], float]:
        return paint(self._reel.pictures[-1]), self._reel.stamps[-1]

    def _note_due_events(self, now_ms: float) -> None:
        while self._events and self._events[0][0] <= now_ms:
            self._last_due_event_ms = self._events.popleft()[1]
