"""Redraws what a player saw, from what they were sent. Times are in ms since the game began."""

import math
from bisect import bisect_right
from collections import deque
from typing import Any

from game_net.game.rules import Rules
from game_net.replication.input_queue import InputQueue
from game_net.replication.views import Sighting, world_reel
from game_net.state.pictures.selection import Selection

LONGEST_MS = 1500.0  # a 250 ms link that loses packets needs over a second
MARGIN_MS = 350.0  # for a downlink that is worse than the uplink that we can measure
USUAL_INTERVAL_MS = 50.0  # both allow for snapshots this far apart; rarer ones are drawn later


class Rewind:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._extra_ms = max(0.0, rules.interval_ms - USUAL_INTERVAL_MS)
        per_ms = min(rules.game.snapshot_hz, rules.game.step_hz) / 1000
        self._sent: deque[tuple[int, Sighting]] = deque(
            maxlen=math.ceil((LONGEST_MS + self._extra_ms) * per_ms) + 2
        )

    def sent(self, tick: int, sighting: Sighting) -> None:
        self._sent.append((tick, sighting))

    def redraw(self, inputs: InputQueue, now: int) -> dict[Any, Any] | None:
        """What the screen showed for the input being applied, as far as we believe the player.

        None if they have taken no snapshot that is recent enough to judge by.
        """
        (at_ms, newest_ms), step_ms = self._believed(inputs, now), self._rules.step_ms
        if not self._sent or (now - self._sent[-1][0]) * step_ms > LONGEST_MS + self._extra_ms:
            return None
        had = [each for each in self._sent if each[0] * step_ms <= newest_ms] or [self._sent[0]]
        after = min(bisect_right(had, at_ms, key=lambda each: each[0] * step_ms), len(had) - 1)
        reel, selection = world_reel(self._rules), Selection()
        for tick, sighting in had[max(0, after - 1) : after + 1]:
            reel.add(tick * step_ms, sighting.picture(selection))
        entities: dict[Any, Any] = reel.paint(at_ms, self._rules.interval_ms)
        return entities

    def _believed(self, inputs: InputQueue, now: int) -> tuple[float, float]:
        """The moment on the screen, and the newest snapshot behind it."""
        step_ms, (at_ms, newest) = self._rules.step_ms, inputs.shown
        now_ms, newest_ms = now * step_ms, newest * step_ms
        by_link_ms = (inputs.tick - 2 * inputs.delay_ticks) * step_ms - MARGIN_MS
        earliest_ms = max(by_link_ms, now_ms - LONGEST_MS) - self._extra_ms
        if at_ms < earliest_ms or newest_ms < earliest_ms - MARGIN_MS:
            return max(at_ms, earliest_ms), now_ms
        return at_ms, newest_ms
