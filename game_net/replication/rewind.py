"""Redraws what a player saw, from what they were sent. Times are in ms since the game began."""

from typing import Any

from game_net.game.rules import Rules
from game_net.replication.input_queue import InputQueue
from game_net.replication.views import world_reel
from game_net.state.pictures.columns import Column

LONGEST_MS = 1500.0  # a 250 ms link that loses packets needs over a second
MARGIN_MS = 350.0  # for a downlink that is worse than the uplink that we can measure
USUAL_INTERVAL_MS = 50.0  # both allow for snapshots this far apart; rarer ones are drawn later


class Rewind:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._reel = rules, world_reel(rules)
        self._extra_ms = max(0.0, rules.interval_ms - USUAL_INTERVAL_MS)

    def sent(self, tick: int, world: Column) -> None:
        stamp_ms = tick * self._rules.step_ms
        self._reel.add(stamp_ms, world)
        self._reel.forget_before(stamp_ms - LONGEST_MS - self._extra_ms)

    def redraw(self, inputs: InputQueue, now: int) -> dict[Any, Any]:
        """What the screen showed for the input being applied, as far as we believe the player."""
        if not self._reel.stamps:
            return {}
        step_ms, (at_ms, newest) = self._rules.step_ms, inputs.shown
        now_ms, newest_ms = now * step_ms, newest * step_ms
        by_link_ms = (inputs.tick - 2 * inputs.delay_ticks) * step_ms - MARGIN_MS
        earliest_ms = max(by_link_ms, now_ms - LONGEST_MS) - self._extra_ms
        if at_ms < earliest_ms or newest_ms < earliest_ms - MARGIN_MS:
            at_ms, newest_ms = max(at_ms, earliest_ms), now_ms
        entities: dict[Any, Any] = self._reel.paint(
            at_ms, self._rules.interval_ms, newest_ms=newest_ms
        )
        return entities
