"""The local player, stepped at once and corrected by the server."""

from collections import deque
from typing import Any

from msgspec import Raw

from game_net.game.rules import Rules, Values
from game_net.protocol.messages import Inputs, Snapshot
from game_net.replication.input_queue import Shown
from game_net.replication.taps import Taps
from game_net.smoothing.fixed_step import tick_at
from game_net.smoothing.reconciler import Reconciler
from game_net.state.copying import copy_state

HELD_MS = 250.0  # after a longer freeze we do not know what was held, so the rest is neutral


class Prediction:
    def __init__(self, rules: Rules) -> None:
        self.unsent: list[Inputs] = []
        self._rules, self._taps = rules, Taps(rules.neutral, rules.deltas)
        self._me: Reconciler[Any] | None = None
        self._base_tick = self._tick = 0  # where the reconciler began, and our last input
        self._life = 0
        self._shown = Shown()
        self._unconfirmed: deque[tuple[int, Inputs]] = deque()  # each with its last tick

    def confirm(self, state: Any, snapshot: Snapshot) -> int:
        """Take the server's word. Returns how many corrections that meant: 0 or 1."""
        rules, me, acked = self._rules, self._me, snapshot.acked_tick
        has_respawned, self._life = snapshot.life != self._life, snapshot.life
        while self._unconfirmed and self._unconfirmed[0][0] <= acked:
            self._unconfirmed.popleft()
        if state is None:
            self._me = None
        elif me is None or acked > self._tick:
            step, blend = rules.game.step, rules.game.blend
            self._me = Reconciler(step, state, None, rules.step_ms, tolerance=0, blend=blend)
            self._base_tick = self._tick = max(acked, self._tick)
        else:
            before = me.corrections
            me.reconcile(state, snapshot.tick * rules.step_ms, acked - self._base_tick)
            if not has_respawned:
                return me.corrections - before
            me.snap()
        return 0

    def send_again(self) -> None:
        self.unsent = [inputs for _, inputs in self._unconfirmed]

    def step_to(self, tick: int, values: Values, local_ms: float) -> None:
        if self._me is None:
            return
        rules, owed = self._rules, max(0, tick - self._tick)
        made = self._taps.spread(values, min(owed, max(1, tick_at(HELD_MS, rules.step_ms))))
        first_tick = tick - len(made) + 1
        for count, packed in rules.input_batches(made):
            self.unsent.append(Inputs(first_tick, Raw(packed), *self._shown))
            first_tick += count
            self._unconfirmed.append((first_tick - 1, self.unsent[-1]))
        for step in [rules.neutral] * (owed - len(made)) + made:  # the server fills the gap alike
            self._me.predict(rules.input_from(step), local_ms)
            self._tick += 1

    def drawn(self, values: Values, fraction: float, local_ms: float) -> Any:
        """A new state for this frame, or None for a spectator."""
        if self._me is None:
            return None
        me = self._me.smoothed(
            local_ms, self._rules.input_from(self._taps.preview(values)), fraction
        )
        return copy_state(me) if me is self._me.state else me

    def note_shown(self, shown: Shown) -> None:
        if not self._taps.waiting:  # a shot is judged by the frame that prompted it
            self._shown = shown

    def at(self, tick: int) -> Any:
        return self._me.predicted(tick - self._base_tick) if self._me else None
