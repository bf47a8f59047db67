"""A client's copy of the authoritative game: its own player predicted, the rest interpolated."""

from collections import deque
from typing import Any

from msgspec import Raw

from game_net.clock.timeline import STEP_JUMP_MS
from game_net.errors import ProtocolError
from game_net.game.game import Scene
from game_net.game.rules import Rules, Values
from game_net.protocol.messages import Inputs, Snapshot
from game_net.replication.deltas import Table, apply_changes, decode_changes
from game_net.replication.tables import Entities, Tables
from game_net.replication.taps import Taps
from game_net.smoothing.effects import run_step
from game_net.smoothing.fixed_step import tick_at
from game_net.smoothing.interpolator import Interpolator
from game_net.smoothing.reconciler import Reconciler
from game_net.state.copying import copy_state
from game_net.state.msgpack import encode

HELD_MS = 250.0  # after a longer freeze we do not know what was held, so the rest is neutral
BLIND_MS = 3000.0  # with no word for this long, predicting on would only mean a bigger snap back
RESYNC_MS = 4000.0  # the longest that our clock takes to follow a step


class Replica:
    """`session.replica`. Set `predict` or `interpolate` to False to see what each is for."""

    def __init__(self, rules: Rules) -> None:
        self.predict = self.interpolate = True
        self.corrections = 0
        """How often the server has disagreed with our prediction."""
        self._rules, self._tables = rules, Tables(rules.codec, rules.game.precision)
        self.reset()

    @property
    def delay_ms(self) -> float:
        """How far in the past other players are drawn."""
        return self._others.delay_ms

    def reset(self) -> None:
        self.confirmed: Any = None
        """Our own state as the server last reported it."""
        self._snapshot: Snapshot | None = None
        self._table: Table = []
        self._newest: Entities = ({}, {})
        self._epoch_ms = 0.0  # the server time of tick 0, by the clock that `server_now()` follows
        self._epoch_tick: int | None = None  # of the last snapshot that agreed with it
        # We hardly look back, and a large world's old snapshots would slow the garbage collector.
        self._others: Interpolator[Entities] = Interpolator(self._rules.game.blend, history_ms=100)
        self._ahead: dict[int | str, tuple[int, Any]] = {}  # each at a tick
        self._me: Reconciler[Any] | None = None
        self._base_tick = self._tick = 0  # where the reconciler began, and our last input
        self._taps = Taps(self._rules.neutral)
        self._shown = (0.0, 0)  # the last frame's moment, and its newest snapshot
        self._unconfirmed: deque[tuple[int, bytes]] = deque()  # inputs, by their last tick
        self._unsent: list[bytes] = []

    def resumed(self) -> None:
        self._unsent = [payload for _, payload in self._unconfirmed]

    def take_unsent_inputs(self) -> list[bytes]:
        unsent, self._unsent = self._unsent, []
        return unsent

    def clock_jumped(self) -> None:
        self._epoch_tick = None
        if self._snapshot:
            self._follow_epoch(self._snapshot)

    def _follow_epoch(self, snapshot: Snapshot) -> None:
        """Snapshots show a step of the server's clock before our own clock does, so wait for it."""
        step_ms = self._rules.step_ms
        epoch_ms = snapshot.server_ms - snapshot.tick * step_ms
        if (
            self._epoch_tick is None
            or abs(epoch_ms - self._epoch_ms) < STEP_JUMP_MS
            or (snapshot.tick - self._epoch_tick) * step_ms > RESYNC_MS
        ):
            self._epoch_ms, self._epoch_tick = epoch_ms, snapshot.tick

    def take(self, snapshot: Snapshot, arrived_ms: float) -> None:
        rules, game = self._rules, self._rules.game
        try:
            self._table = apply_changes(self._table, decode_changes(snapshot.changes))
            self._newest = self._tables.entities(self._table)
        except (TypeError, ValueError, LookupError, StopIteration, RecursionError) as error:
            raise ProtocolError(f"malformed snapshot: {error}") from None
        self.confirmed = rules.codec.unpack(snapshot.own_state)
        previous, self._snapshot = self._snapshot, snapshot

        stamp_ms = snapshot.tick * rules.step_ms
        self._follow_epoch(snapshot)
        self._others.keep(stamp_ms, self._newest, arrived_ms - self._epoch_ms)
        if game.ahead:
            self._ahead = {
                key: (getattr(entity, "tick", snapshot.tick), copy_state(entity))
                for key, entity in self._newest[1].items()
                if isinstance(entity, tuple(game.ahead))
            }

        acked = snapshot.acked_tick
        while self._unconfirmed and self._unconfirmed[0][0] <= acked:
            self._unconfirmed.popleft()
        if self.confirmed is None:
            self._me = None
        elif self._me is None or acked > self._tick:
            self._me = Reconciler(game.step, self.confirmed, None, rules.step_ms, blend=game.blend)
            self._base_tick = self._tick = max(acked, self._tick)
        else:
            before = self._me.corrections
            self._me.reconcile(self.confirmed, stamp_ms, acked - self._base_tick)
            if previous and previous.life != snapshot.life:
                self._me.snap()
            else:
                self.corrections += self._me.corrections - before

    def play(self, input: Any, player: int | None, server_ms: float, local_ms: float) -> Scene:
        rules, snapshot = self._rules, self._snapshot
        values = rules.values_of(input)
        if snapshot is None or player is None:
            return Scene()
        now_ms = server_ms - self._epoch_ms  # since the game began
        blind_tick = snapshot.acked_tick + tick_at(BLIND_MS, rules.step_ms)
        tick = min(tick_at(now_ms, rules.step_ms), blind_tick)
        fraction = min(1.0, max(0.0, now_ms / rules.step_ms - tick)) if tick < blind_tick else 0.0

        me = None
        if self._me:
            self._step_to(self._me, tick, values, local_ms)
            me = self._me.smoothed(local_ms, rules.input_from(values), fraction)
            me = me if self.predict else self.confirmed
            me = copy_state(me) if me is self._me.state or me is self.confirmed else me

        sampled = self._others.sample(now_ms) if self.interpolate else None
        lives, world = sampled or copy_state(self._newest)
        shown_ms = now_ms - self.delay_ms if sampled else snapshot.tick * rules.step_ms
        if not self._taps.waiting:  # a shot is judged by the frame that prompted it
            self._shown = (shown_ms, snapshot.tick)
        players = {other: state for (other, _), state in lives.items()}
        if me is not None:
            players[player] = me
        if rules.game.ahead and self.predict:
            world = {k: e for k, e in world.items() if not isinstance(e, tuple(rules.game.ahead))}
            world.update({key: self._advanced(key, tick, fraction) for key in self._ahead})
        return Scene(me, players, world)

    def _step_to(self, me: Reconciler[Any], tick: int, values: Values, local_ms: float) -> None:
        rules = self._rules
        owed = max(0, tick - self._tick)
        made = self._taps.spread(values, min(owed, max(1, tick_at(HELD_MS, rules.step_ms))))
        first_tick = tick - len(made) + 1
        for count, packed in rules.input_batches(made):
            self._unsent.append(encode(Inputs(first_tick, Raw(packed), *self._shown)))
            first_tick += count
            self._unconfirmed.append((first_tick - 1, self._unsent[-1]))
        for step in [rules.neutral] * (owed - len(made)) + made:  # the server fills the gap alike
            me.predict(rules.input_from(step), local_ms)
            self._tick += 1

    def _advanced(self, key: int | str, tick: int, fraction: float) -> Any:
        rules, me = self._rules, self._me

        def advance(entity: Any, to_tick: int) -> Any:
            own = me.predicted(to_tick - self._base_tick) if me else None
            return run_step(rules.game.advance, entity, own, rules.dt_s, muted=True)

        at, entity = self._ahead[key]
        for to_tick in range(max(at, tick - tick_at(BLIND_MS, rules.step_ms)) + 1, tick + 1):
            entity = advance(entity, to_tick)
        self._ahead[key] = (max(at, tick), entity)
        return rules.game.blend.mix(entity, entity, advance(copy_state(entity), tick + 1), fraction)
