"""Turns each frame's input into inputs for ticks, and keeps them until the server has them."""

from collections import deque

from msgspec import Raw

from game_net.game.rules import Rules
from game_net.game.schema import Values
from game_net.protocol.messages import Inputs
from game_net.replication.input_queue import Shown
from game_net.replication.taps import Taps
from game_net.smoothing.fixed_step import tick_at

HELD_MS = 250.0  # after a longer freeze we do not know what was held, so the rest is neutral


class InputSender:
    def __init__(self, rules: Rules) -> None:
        self.tick = 0
        """Of the last input made."""
        self.unsent: list[Inputs] = []
        self.taps = Taps(rules.neutral, rules.deltas)
        self._rules = rules
        self._shown: Shown = 0.0, 0
        self._unconfirmed: deque[tuple[int, Inputs]] = deque()  # each with its last tick

    def make_up_to(self, tick: int, values: Values) -> list[Values]:
        """The inputs for the ticks after the last, up to this one."""
        rules, owed = self._rules, max(0, tick - self.tick)
        made = self.taps.spread(values, min(owed, max(1, tick_at(HELD_MS, rules.step_ms))))
        first_tick = tick - len(made) + 1
        for count, packed in rules.input_batches(made):
            self.unsent.append(Inputs(first_tick, Raw(packed), *self._shown))
            first_tick += count
            self._unconfirmed.append((first_tick - 1, self.unsent[-1]))
        self.tick += owed
        return [rules.neutral] * (owed - len(made)) + made  # the server fills the gap alike

    def note_shown(self, shown: Shown) -> None:
        if not self.taps.waiting:  # a shot is judged by the frame that prompted it
            self._shown = shown

    def confirm(self, tick: int) -> None:
        while self._unconfirmed and self._unconfirmed[0][0] <= tick:
            self._unconfirmed.popleft()

    def send_again(self) -> None:
        self.unsent = [inputs for _, inputs in self._unconfirmed]
