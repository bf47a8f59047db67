"""A client's copy of a `Game`: its own player predicted, and the rest interpolated."""

from typing import Any

from game_net.client.ahead import Ahead
from game_net.client.others import Others
from game_net.client.prediction import Prediction
from game_net.client.replica import Replica
from game_net.game.game import Scene
from game_net.game.schema import Values
from game_net.protocol.messages import Snapshot
from game_net.replication.views import View, notes_in, own_state_in, scene_from
from game_net.state.copying import copy_state


class GameReplica(Replica):
    @property
    def delay_ms(self) -> float:
        return self._others.delay_ms

    @property
    def confirmed(self) -> Any:
        return self._confirmed

    def reset(self) -> None:
        super().reset()
        self._confirmed: Any = None
        self._life = 0
        self._others, self._me = Others(self._rules), Prediction(self._rules, self._inputs)
        self._ahead = Ahead(self._rules, self._me)

    def expect_event(self, server_ms: float) -> None:
        if self._newest:
            self._others.expect_event(server_ms - self._clock.epoch_ms)

    def _take_view(self, snapshot: Snapshot, view: View, arrived_ms: float, player: int) -> None:
        stamp_ms = snapshot.tick * self._rules.step_ms
        self._others.add(stamp_ms, view.world, arrived_ms)
        if snapshot is not self._newest:
            return
        _, spawn_lags = notes_in(view)
        self._confirmed = own_state_in(view)
        self._is_playing = self._confirmed is not None
        has_respawned, self._life = snapshot.life != self._life, snapshot.life
        distance = self._me.confirm(self._confirmed, player, snapshot, view.world)
        if has_respawned:  # perhaps into another level, which must not be drawn around the old one
            self._me.snap()
            self._others.skip_to(stamp_ms)
        elif distance is not None:
            self._note_correction(distance)
        self._ahead.restart(view.world, snapshot.tick, spawn_lags)

    def _frame(self, values: Values, player: int, now_ms: float, newest: Snapshot) -> Scene:
        tick, fraction = self._present(now_ms, newest.acked_tick)
        local_ms, others = self._local_now(), self._others
        self._me.step_to(tick, values, local_ms)
        me = (
            self._me.drawn(values, fraction, local_ms)
            if self.predict
            else copy_state(self._confirmed)
        )

        entities, shown_ms = others.paint(now_ms) if self.interpolate else others.paint_newest()
        self._inputs.note_shown((shown_ms, newest.tick))
        lives, world = scene_from(entities)
        players = {other: state for (other, _), state in lives.items()}
        if me is not None:
            players[player] = me
        if self.predict and (distance := self._ahead.add_to(world, tick, fraction, shown_ms)):
            self._note_correction(distance)
        return Scene(me, players, world, tick + fraction)
