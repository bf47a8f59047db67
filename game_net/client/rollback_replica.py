"""A client's copy of a `RollbackGame`: the whole world, predicted at the shared clock's present."""

import math
from collections import defaultdict
from functools import partial
from typing import Any

from game_net.client.replica import Replica
from game_net.client.simulation import Simulation
from game_net.game.game import Scene
from game_net.game.rollback import RollbackGame
from game_net.game.schema import Values
from game_net.protocol.messages import Move, Snapshot
from game_net.replication.moves import MoveLog
from game_net.replication.views import View
from game_net.smoothing.easing import Easing
from game_net.state.pictures.columns import Column
from game_net.state.pictures.painter import paint
from game_net.state.pictures.segment import Segment

REST = 3  # times as long as a replay took. So a slow machine replays less often, not less far
LONGEST_REST_MS = 1000.0
LONGEST_RUN_MS = 50.0  # of steps in one frame. Past that it falls behind, until the next snapshot


class RollbackReplica(Replica):
    @property
    def confirmed(self) -> Any:
        return self._reported_state and paint(self._reported_state)["players"].get(self._player)

    def reset(self) -> None:
        super().reset()
        assert issubclass(self._rules.game, RollbackGame)
        self._input_delay, self._player = self._rules.game.input_delay, 0
        self._moves: defaultdict[int, MoveLog] = defaultdict(partial(MoveLog, self._rules.neutral))
        self._simulation: Simulation | None = None
        self._reported_state: Column | None = None
        self._unchecked: tuple[int, View] | None = None  # the server's last word
        self._first_wrong_tick = math.inf
        self._easing = Easing(self._rules.game.blend)
        self._last_step: Segment | None = None  # from the present back to the tick before
        self._replay_after_ms, self._step_cost_ms = -math.inf, 0.0

    def take_move(self, move: Move) -> None:
        for values in self._rules.decode_inputs(move.inputs):
            self._note_move(move.player, move.tick, values)

    def _take_view(self, snapshot: Snapshot, view: View, arrived_ms: float, player: int) -> None:
        if snapshot is self._newest:
            self._unchecked, self._reported_state = (snapshot.tick, view), view.world
            self._player = player

    def _frame(self, values: Values, player: int, now_ms: float, newest: Snapshot) -> Scene:
        if self._simulation is None and self._unchecked:
            self._simulation = Simulation(self._rules, self._moves, *self._unchecked)
        assert self._simulation is not None
        assert self._reported_state is not None
        tick, fraction = self._present(now_ms, newest.tick)
        self._make_inputs(self._simulation, player, tick + self._input_delay, values)
        if max(tick, newest.tick) > self._simulation.tick or self._last_step is None:
            self._correct(self._simulation)
            self._advance(self._simulation, tick)
        assert self._last_step is not None

        if not self.predict:
            state = paint(self._reported_state)
        elif self.interpolate:  # what switches is as at the present, and what moves is on its way
            state = self._last_step.paint(1 - fraction)
        else:
            state = paint(self._simulation.picture)
        players, drawn_tick = state["players"], self._simulation.tick - 1 + fraction
        return Scene(players.get(player), players, state["world"], drawn_tick)

    def _make_inputs(self, simulation: Simulation, player: int, tick: int, values: Values) -> None:
        was_playing, self._is_playing = self._is_playing, simulation.has_player(player)
        if not was_playing:
            self._inputs.tick = max(self._inputs.tick, tick - 1)
        if self._is_playing:
            first_tick = self._inputs.tick + 1
            for at, made in enumerate(self._inputs.make_up_to(tick, values), first_tick):
                self._note_move(player, at, made)

    def _note_move(self, player: int, tick: int, values: Values) -> None:
        if self._moves[player].put(tick, values):
            self._first_wrong_tick = min(self._first_wrong_tick, tick)

    def _correct(self, simulation: Simulation) -> None:
        """Run again whatever was guessed wrong, and ease what that moves."""
        present, before, wrong = simulation.tick, simulation.picture, self._first_wrong_tick
        started_ms = self._local_now()
        if self._unchecked is None and wrong > present:
            self._first_wrong_tick = math.inf
            return
        if started_ms < self._replay_after_ms:
            return
        self._replay(simulation, int(min(wrong, present + 1)))
        self._unchecked, self._first_wrong_tick = None, math.inf
        has_changed = simulation.picture is not before and simulation.tick == present
        if has_changed and (distance := self._easing.corrected(before, simulation.picture)):
            self._note_correction(distance)
        ended_ms = self._local_now()
        self._replay_after_ms = ended_ms + min(REST * (ended_ms - started_ms), LONGEST_REST_MS)

    def _replay(self, simulation: Simulation, wrong: int) -> None:
        present = simulation.tick
        simulation.go_back_to(wrong - 1)
        if self._unchecked:
            tick, view = self._unchecked
            if tick > present or (tick - simulation.tick) * self._step_cost_ms > LONGEST_RUN_MS:
                simulation.jump_to(tick, view)
            else:
                simulation.check(tick, view)
            for log in self._moves.values():
                log.forget_before(tick)
        simulation.run_to(min(wrong, present))  # a checkpoint: the next wrong guess will be near
        simulation.run_to(present)

    def _advance(self, simulation: Simulation, tick: int) -> None:
        step_ms, started_ms, first = self._rules.step_ms, self._local_now(), simulation.tick
        if self._step_cost_ms * (tick - first) > LONGEST_RUN_MS:
            tick = first + max(1, int(LONGEST_RUN_MS / self._step_cost_ms))
        simulation.run_to(tick - 1)
        self._easing.fade((simulation.tick - first) * step_ms)
        previous = self._easing.shown(simulation.picture)
        simulation.run_to(tick)
        self._easing.fade(step_ms)
        self._last_step = Segment(
            self._easing.shown(simulation.picture), previous, self._rules.game.blend
        )
        if tick > first:
            self._step_cost_ms = (self._local_now() - started_ms) / (tick - first)
