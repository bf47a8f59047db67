"""A client's copy of the authoritative game: its own player predicted, the rest interpolated."""

from typing import Any

from msgspec import Raw

from game_net.client.ahead import Ahead
from game_net.client.game_clock import GameClock
from game_net.client.others import Others
from game_net.client.prediction import Prediction
from game_net.game.game import Scene
from game_net.game.rules import Rules
from game_net.protocol.messages import Inputs, Snapshot
from game_net.replication.baselines import Received
from game_net.replication.input_queue import Shown
from game_net.replication.views import View, ViewChanges, own_state_in, scene_from
from game_net.smoothing.fixed_step import tick_at
from game_net.state.copying import copy_state
from game_net.state.msgpack import encode
from game_net.state.pictures.painter import paint

BLIND_MS = 3000.0  # with no word for this long, predicting on would only mean a bigger snap back
_NO_INPUTS = Raw(encode([]))


class Replica:
    """`session.replica`. Set `predict` or `interpolate` to False to see what each is for.

    Its methods are the session's to call.
    """

    def __init__(self, rules: Rules) -> None:
        self.predict = self.interpolate = True
        self.corrections = 0
        """How often the server has disagreed with our prediction."""
        self._rules = rules
        self.reset()

    @property
    def delay_ms(self) -> float:
        """How far in the past other players are drawn."""
        return self._others.delay_ms

    @property
    def usable_snapshot(self) -> int:
        return self._received.usable

    def reset(self) -> None:
        rules = self._rules
        self.confirmed: Any = None
        """Our own state as the server last reported it."""
        self._received = Received(ViewChanges(rules))
        self._newest: Snapshot | None = None
        self._reported = (0, 0)
        self._clock, self._others, self._me = (
            GameClock(rules.step_ms),
            Others(rules),
            Prediction(rules),
        )
        self._ahead = Ahead(rules, self._me) if rules.game.ahead else None

    def resumed(self) -> None:
        self._me.send_again()

    def clock_jumped(self) -> None:
        if self._newest:
            self._clock.follow(self._newest, after_jump=True)

    def expect_event(self, server_ms: float) -> None:
        if self._newest:
            self._others.expect_event(server_ms - self._clock.epoch_ms)

    def take(self, arrived: Snapshot, arrived_ms: float) -> None:
        for snapshot, view in self._received.take(arrived):
            is_newest = self._newest is None or snapshot.tick > self._newest.tick
            if is_newest:
                self._newest = snapshot
                self._clock.follow(snapshot)
            stamp_ms = snapshot.tick * self._rules.step_ms
            self._others.add(stamp_ms, view.world, arrived_ms - self._clock.epoch_ms)
            if is_newest:
                self._restart_from(snapshot, view)

    def play(self, input: Any, player: int | None, server_ms: float, local_ms: float) -> Scene[Any]:
        values = self._rules.values_of(input)
        if self._newest is None or player is None:
            return Scene()
        now_ms = server_ms - self._clock.epoch_ms
        tick, fraction = self._present(now_ms, self._newest)

        self._me.step_to(tick, values, local_ms)
        me = (
            self._me.drawn(values, fraction, local_ms)
            if self.predict
            else copy_state(self.confirmed)
        )

        entities, shown_ms = (
            self._others.paint(now_ms) if self.interpolate else self._others.paint_newest()
        )
        self._me.note_shown(Shown(shown_ms, self._newest.tick))
        lives, world = scene_from(entities)
        players = {other: state for (other, _), state in lives.items()}
        if me is not None:
            players[player] = me
        if self._ahead and self.predict:
            self._ahead.replace_in(world, tick, fraction)
        return Scene(me, players, world)

    def take_unsent_inputs(self) -> list[bytes]:
        """They also say which snapshots have come, so a spectator sends empty ones."""
        unsent, self._me.unsent = self._me.unsent, []
        report = self._received.usable, self._received.stranded
        if not unsent and report != self._reported and (self.confirmed is None or report[1]):
            unsent = [Inputs(0, _NO_INPUTS, 0.0, 0)]
        for inputs in unsent:
            inputs.usable_snapshot, inputs.stranded_snapshot = self._reported = report
        return list(map(encode, unsent))

    def _restart_from(self, snapshot: Snapshot, view: View) -> None:
        self.confirmed = own_state_in(view)
        if self._ahead:
            self._ahead.restart(scene_from(paint(view.world))[1], snapshot.tick)
        self.corrections += self._me.confirm(self.confirmed, snapshot)

    def _present(self, now_ms: float, newest: Snapshot) -> tuple[int, float]:
        """The tick to predict up to, and how far the frame is into the next."""
        step_ms = self._rules.step_ms
        tick, blind_tick = tick_at(now_ms, step_ms), newest.acked_tick + tick_at(BLIND_MS, step_ms)
        if tick >= blind_tick:
            return blind_tick, 0.0
        return tick, min(1.0, max(0.0, now_ms / step_ms - tick))
