"""The local player of a `Game`, stepped at once and corrected by the server."""

import math
from typing import Any

from game_net.client.input_sender import InputSender
from game_net.game.around import Surroundings, World
from game_net.game.rules import Rules
from game_net.game.schema import Values
from game_net.protocol.messages import Snapshot
from game_net.replication.changes import NOTHING
from game_net.replication.views import scene_from
from game_net.smoothing.reconciler import LAST_BITS, Reconciler
from game_net.state.copying import copy_state
from game_net.state.pictures.columns import Column
from game_net.state.pictures.painter import paint
from game_net.state.positions import place_of


class Steps:
    """Runs the game's `step` on a client, and keeps what came of its fourth argument."""

    def __init__(self, rules: Rules) -> None:
        self.player = 0
        self.spawned: dict[int, dict[str, Any]] = {}
        """By tick, for the steps that the server has yet to confirm."""
        self._rules = rules
        self._picture: Column = NOTHING
        self._world: World | None = None  # painted only if a step looks at it

    def run(self, state: Any, move: tuple[Any, ...], dt_s: float) -> Any:
        """`move` is the tick, and then the input's values."""
        tick, given = move[0], self._rules.input_from(move[1:])
        if not self._rules.takes_around:
            return self._rules.step_in(None)(state, given, dt_s)
        around = Surroundings(self.player, tick, self._get_world)
        result = self._rules.step_in(around)(state, given, dt_s)
        self.spawned.pop(tick, None)  # from a preview, or from before a correction
        if around.spawned:
            self.spawned[tick] = around.spawned
        return result

    def see(self, picture: Column) -> bool:
        """Take the newest world. Returns whether steps have been run on one that differs."""
        if picture is self._picture:
            return False
        was_used, self._picture, self._world = self._world is not None, picture, None
        return was_used

    def _get_world(self) -> World:
        if self._world is None:
            _, self._world = scene_from(paint(self._picture))
        return self._world


class Prediction:
    def __init__(self, rules: Rules, inputs: InputSender) -> None:
        self.steps = Steps(rules)
        self.acked_tick = 0
        self._rules, self._inputs = rules, inputs
        self._me: Reconciler[Any] | None = None
        self._base_tick = 0  # where the reconciler began

    def confirm(self, state: Any, player: int, snapshot: Snapshot, world: Column) -> float | None:
        """Take the server's word. Returns how far that moved the player, if it did."""
        rules, me, inputs, acked = self._rules, self._me, self._inputs, snapshot.acked_tick
        self.acked_tick, self.steps.player, is_stale = acked, player, self.steps.see(world)
        if state is None:
            self._me = None
        elif me is None or acked > inputs.tick:
            step, blend = self.steps.run, rules.game.blend
            self._me = Reconciler(step, state, None, rules.step_ms, tolerance=0, blend=blend)
            self._base_tick = inputs.tick = max(acked, inputs.tick)
        else:
            before, corrections = me.state, me.corrections
            stamp_ms = snapshot.tick * rules.step_ms
            me.reconcile(state, stamp_ms, acked - self._base_tick, replay=is_stale)
            if me.corrections > corrections:
                return _distance_felt(before, me.state)
        return None

    def snap(self) -> None:
        if self._me:
            self._me.snap()

    def step_to(self, tick: int, values: Values, local_ms: float) -> None:
        if self._me:
            first_tick = self._inputs.tick + 1
            for at, made in enumerate(self._inputs.make_up_to(tick, values), first_tick):
                self._me.predict((at, *made), local_ms)

    def drawn(self, values: Values, fraction: float, local_ms: float) -> Any:
        """A new state for this frame, or None for a spectator."""
        if self._me is None:
            return None
        coming = self._inputs.tick + 1, *self._inputs.taps.preview(values)
        me = self._me.smoothed(local_ms, coming, fraction)
        return copy_state(me) if me is self._me.state else me

    def at(self, tick: int) -> Any:
        return self._me.predicted(tick - self._base_tick) if self._me else None


def _distance_felt(before: Any, after: Any) -> float | None:
    """A new score is no jump. But where we cannot find a position, any change may be one."""
    start, end = place_of(before), place_of(after)
    if start is None or end is None:
        return 0.0
    return distance if (distance := math.dist(start, end)) > LAST_BITS else None
