"""A client's copy of a `Game` that has no `step`, and so nothing to predict."""

from typing import Any

from game_net.client.others import Others
from game_net.client.replica import Replica
from game_net.game.game import Scene
from game_net.game.schema import Values
from game_net.protocol.messages import Snapshot
from game_net.replication.views import View, own_state_in, scene_from
from game_net.state.pictures.painter import paint


class SteplessReplica(Replica):
    """What the game's `update` moves is interpolated. A turn-based game is shown as it is."""

    @property
    def delay_ms(self) -> float:
        return 0.0 if self._rules.is_turn_based else self._world.delay_ms

    @property
    def confirmed(self) -> Any:
        return self._newest and own_state_in(self._view)

    def reset(self) -> None:
        super().reset()
        self._view = View()
        self._world, self._own = Others(self._rules), Others(self._rules)

    def expect_event(self, server_ms: float) -> None:
        if self._newest and not self._rules.is_turn_based:
            self._world.expect_event(server_ms - self._clock.epoch_ms)
            self._own.expect_event(server_ms - self._clock.epoch_ms)

    def _take_view(self, snapshot: Snapshot, view: View, arrived_ms: float, player: int) -> None:
        if snapshot is self._newest:
            self._view = view
        if not (self._rules.is_turn_based or isinstance(view.own, list)):
            self._world.add(snapshot.tick * self._rules.step_ms, view.world, arrived_ms)
            self._own.add(snapshot.tick * self._rules.step_ms, view.own, arrived_ms)

    def _frame(self, values: Values, player: int, now_ms: float, newest: Snapshot) -> Scene:
        if self._rules.is_turn_based or not self.interpolate:
            entities, me, shown_ms = paint(self._view.world), self.confirmed, now_ms
        else:
            (entities, shown_ms), (me, _) = self._world.paint(now_ms), self._own.paint(now_ms)
        lives, world = scene_from(entities)
        players = {other: state for (other, _), state in lives.items()}
        if me is not None:
            players[player] = me
        return Scene(me, players, world, shown_ms / self._rules.step_ms)
