"""One player's inputs on the server, given out one a tick at a steady delay.

Inputs arrive in clumps. Held for as few ticks as evens that out, they move the player evenly for
everyone, and the world always meets the very player that others are shown. An input is never used
ahead of the clock, so a flood gains no speed; a stall only makes inputs late, which mispredicts
nothing. A player who falls too far behind is given the neutral input.
"""

from collections import deque
from collections.abc import Iterator

from game_net.game.schema import Values
from game_net.smoothing.delay import MARGIN_MS, AdaptiveDelay, Tolerance
from game_net.smoothing.fixed_step import tick_at

LONGEST_DELAY_MS = 400.0  # others would rather see a very slow player jerk than lag further
CATCH_UP_MS = 1250.0  # beyond a player's usual lateness: rides out a stall of a second
TOO_EARLY_MS = 3000.0  # inputs this far ahead wait for their tick; the rest are dropped
# A picture can bridge a gap and glide to a new delay. Inputs can do neither, so they starve less,
# and go by a longer past: a few long stalls in a row must not send the delay up and down again.
FOR_INPUTS = Tolerance(starved_share=0.004, window_ms=60_000, hiccups=6.5)
CHANGE_EVERY_MS = 100.0  # each change of the delay is a hitch of one step
# So the delay falls only once it has had this much to spare for this long, or twice as much for a
# quarter as long.
SPARE_MS, SPARE_FOR_MS = 1000 / 60, 10_000.0


Shown = tuple[float, int]
"""What a player says that their screen showed for an input: the moment, and the newest snapshot."""


class InputQueue:
    def __init__(self, tick: int, step_ms: float) -> None:
        self.tick = tick
        """Of the last input given out."""
        self.delay_ticks = 0
        self.shown: Shown = 0.0, 0
        self._step_ms, self._delay = step_ms, AdaptiveDelay(FOR_INPUTS)
        self._waiting: deque[tuple[int, Values, Shown]] = deque()
        self._catch_up_ticks = tick_at(CATCH_UP_MS, step_ms)
        self._spare_for_ms = 0.0
        self._next_change, self._change_ticks = tick, tick_at(CHANGE_EVERY_MS, step_ms)

    def put(self, first_tick: int, inputs: list[Values], shown: Shown, now_ms: float) -> None:
        """`now_ms` is the game's time."""
        waiting, last = self._waiting, (now_ms + TOO_EARLY_MS) / self._step_ms
        had = newest = waiting[-1][0] if waiting else self.tick
        for tick, values in enumerate(inputs, first_tick):
            if had < tick <= last:
                waiting.append((newest := tick, values, shown))
        if newest > had:
            self._delay.arrived(newest * self._step_ms, now_ms)

    def skip_to(self, now: int) -> None:
        """For a spectator, who starts from the present on becoming a player."""
        self.tick = now
        self._waiting.clear()

    def due(self, now: int) -> Iterator[Values | None]:
        """The inputs for the world's tick `now`, where None is the neutral one."""
        if now >= self._next_change and self._delay.is_measured:
            self._follow_link(now)
        wanted, waiting = now - self.delay_ticks, self._waiting
        overdue = wanted - self._catch_up_ticks
        if self.tick < overdue:
            self._skip_to_within_reach_of(overdue)
        while self.tick < (wanted if waiting else overdue):
            self.tick += 1
            if waiting and waiting[0][0] == self.tick:
                _, values, shown = waiting.popleft()
                now_ms, before_ms = now * self._step_ms, self.shown[0]
                # A picture never runs backwards, and is never of the future.
                if not before_ms <= shown[0] <= now_ms:
                    shown = min(max(shown[0], before_ms), now_ms), shown[1]
                self.shown = shown
                yield values
            else:
                yield None

    def _skip_to_within_reach_of(self, overdue: int) -> None:
        """After a pause of the server itself, most of the lost time is skipped."""
        self.tick = max(self.tick, overdue - self._catch_up_ticks)
        while self._waiting and self._waiting[0][0] <= self.tick:
            self._waiting.popleft()

    def _follow_link(self, now: int) -> None:
        self._next_change = now + self._change_ticks
        # A picture needs the snapshot after its moment, but a step needs only its own input.
        needed_ms = self._delay.target_ms - MARGIN_MS - self._step_ms
        needed = min(needed_ms, LONGEST_DELAY_MS) / self._step_ms
        spare = (self.delay_ticks - 1 - needed) * self._step_ms / SPARE_MS
        self._spare_for_ms = self._spare_for_ms + spare**2 * CHANGE_EVERY_MS if spare > 0 else 0.0
        if needed > self.delay_ticks:
            self.delay_ticks += 1
        elif self.delay_ticks > 1 and self._spare_for_ms > SPARE_FOR_MS:
            self.delay_ticks, self._spare_for_ms = self.delay_ticks - 1, 0.0
