"""A client's copy of the server's game, as far as that is the same for both kinds."""

from collections.abc import Callable
from typing import Any

from msgspec import Raw

from game_net.client.game_clock import GameClock
from game_net.client.input_sender import InputSender
from game_net.game.game import Scene
from game_net.game.rules import Rules
from game_net.game.schema import Values
from game_net.protocol.messages import Inputs, Move, Snapshot
from game_net.replication.baselines import Received
from game_net.replication.views import View, ViewChanges
from game_net.smoothing.fixed_step import tick_at
from game_net.state.msgpack import encode

BLIND_MS = 3000.0  # with no word for this long, predicting on would only mean a bigger snap back
_NO_INPUTS = Raw(encode([]))


class Replica:
    """`session.replica`. Set `predict` or `interpolate` to False to see what each is for.

    Its methods are the session's to call.
    """

    def __init__(self, rules: Rules, local_now: Callable[[], float]) -> None:
        self.predict = self.interpolate = True
        self.corrections = 0
        """How often something on the screen has turned out to be in the wrong place."""
        self.correction_distance = 0.0
        """How far out it was, the last time."""
        self._rules, self._local_now = rules, local_now
        self.reset()

    @property
    def delay_ms(self) -> float:
        """How far in the past other players are drawn."""
        return 0.0

    @property
    def confirmed(self) -> Any:
        """Our own state as the server last reported it."""
        raise NotImplementedError

    @property
    def usable_snapshot(self) -> int:
        return self._received.usable

    def reset(self) -> None:
        self._received, self._inputs = Received(ViewChanges(self._rules)), InputSender(self._rules)
        self._clock = GameClock(self._rules.step_ms)
        self._newest: Snapshot | None = None
        self._reported = (0, 0)
        self._is_playing = False

    def resumed(self) -> None:
        self._inputs.send_again()

    def clock_jumped(self) -> None:
        if self._newest:
            self._clock.follow(self._newest, after_jump=True)

    def expect_event(self, server_ms: float) -> None:
        """A `GameEvent` with this time has come."""

    def take_move(self, move: Move) -> None:
        """Another player's input has changed."""

    def take(self, arrived: Snapshot, arrived_ms: float, player: int) -> None:
        for snapshot, view in self._received.take(arrived):
            if self._newest is None or snapshot.tick > self._newest.tick:
                self._newest = snapshot
                self._clock.follow(snapshot)
                self._inputs.confirm(snapshot.acked_tick)
            self._take_view(snapshot, view, arrived_ms - self._clock.epoch_ms, player)

    def play(self, input: Any, player: int | None, server_ms: float) -> Scene:
        values = self._rules.neutral if input is None else self._rules.values_of(input)
        if self._newest is None or player is None:
            return Scene()
        return self._frame(values, player, server_ms - self._clock.epoch_ms, self._newest)

    def take_unsent_inputs(self) -> list[bytes]:
        """They also say which snapshots have come, so a spectator sends empty ones."""
        unsent, self._inputs.unsent = self._inputs.unsent, []
        report = self._received.usable, self._received.stranded
        if not unsent and report != self._reported and (report[1] or not self._is_playing):
            unsent = [Inputs(0, _NO_INPUTS, 0.0, 0)]
        for inputs in unsent:
            inputs.usable_snapshot, inputs.stranded_snapshot = self._reported = report
        return list(map(encode, unsent))

    def _take_view(self, snapshot: Snapshot, view: View, arrived_ms: float, player: int) -> None:
        """Times are the game's, here and in `_frame`."""
        raise NotImplementedError

    def _frame(self, values: Values, player: int, now_ms: float, newest: Snapshot) -> Scene:
        raise NotImplementedError

    def _present(self, now_ms: float, last_known: int) -> tuple[int, float]:
        """The tick to predict up to, and how far the frame is into the next."""
        step_ms = self._rules.step_ms
        tick, blind_tick = tick_at(now_ms, step_ms), last_known + tick_at(BLIND_MS, step_ms)
        if tick >= blind_tick:
            return blind_tick, 0.0
        return tick, min(1.0, max(0.0, now_ms / step_ms - tick))

    def _note_correction(self, distance: float) -> None:
        self.corrections, self.correction_distance = self.corrections + 1, distance
