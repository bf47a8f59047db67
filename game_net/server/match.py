"""Runs one room's `Game`.

Time is counted in ticks from the room's opening, on the steady clock, so a jump of the shared clock
cannot repeat or skip one. The world steps once a tick. Each player has a tick of their own, and
exactly one input is applied for each, in order and never ahead of the clock. So a stall only makes
inputs late, which mispredicts nothing, and a flood gains no speed. A player who falls too far
behind is stepped with the neutral input.
"""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec import Raw

from game_net.netcode.effects import run_step
from game_net.netcode.fixed_step import FixedStep, tick_at
from game_net.netcode.game import Scene
from game_net.netcode.rewind import LONGEST_REWIND_MS
from game_net.netcode.taps import Values
from game_net.protocol.messages import GAME, Inputs, ProtocolError, Relay, encode
from game_net.protocol.rules import Rules
from game_net.server.member import Member
from game_net.server.seat import Move, Seat
from game_net.server.snapshots import send_snapshots

if TYPE_CHECKING:
    from game_net.server.room import Room

log = logging.getLogger("game_net.server")

CATCH_UP_MS = 1250.0  # beyond a player's usual lateness: rides out a stall of a second
EARLY_MS = 35.0  # a client's clock may be this far ahead and its inputs still apply at once
TOO_EARLY_MS = 3000.0  # inputs further ahead are not even queued
REWIND_MARGIN_MS = 350.0  # for a downlink that is worse than the uplink that we can measure
GAME_FAILED = "the game raised an exception on the server: see the server's log"


class Match:
    def __init__(self, room: "Room", rules: Rules) -> None:
        self._room, self._hub, self._rules = room, room.hub, rules
        self._seats: dict[int, Seat] = {}
        self._opened_ms = self._hub.steady()
        self._epoch_ms = self._hub.now()  # the shared time of tick 0
        self._pace = FixedStep(rules.step_ms)
        self._pace.steps(0.0)
        self._snapshots_due = 0
        self.game = rules.game._open(self, room.name, self._epoch_ms)
        if not self._guarded(self.game.__init__, blame=[]):  # type: ignore[misc]
            raise ProtocolError(GAME_FAILED)
        self._hub.later(rules.step_ms, self._run)

    # Called by the room and its peers.

    def join(self, member: Member) -> None:
        def seat_player() -> None:
            self.game.names[member.id] = member.name
            self._seats[member.id] = Seat(member, self._pace.tick)
            if (state := self.game.join(member.id)) is not None:
                self.game.players[member.id] = state

        self._guarded(seat_player, blame=[member])

    def resume(self, member: Member) -> None:
        if seat := self._seats.get(member.id):
            seat.sent.start_again()

    def leave(self, member: Member) -> None:
        if member.id in self.game.players:
            self._guarded(lambda: self.game.leave(member.id), blame=[])
        self._seats.pop(member.id, None)
        self.game.players.pop(member.id, None)
        self.game.names.pop(member.id, None)

    def saw_snapshot(self, member: Member, tick: int) -> None:
        if seat := self._seats.get(member.id):
            seat.sent.seen(tick * self._rules.step_ms)

    def take_inputs(self, member: Member, message: Inputs) -> None:
        seat, step_ms = self._seats.get(member.id), self._rules.step_ms
        if seat is None:
            raise ProtocolError("inputs from a client that is not playing the game")
        seat.sent.seen(message.snapshot * step_ms)
        now_ms = self._hub.steady() - self._opened_ms
        newest = seat.waiting[-1].tick if seat.waiting else seat.tick
        last = tick_at(now_ms + TOO_EARLY_MS, step_ms)
        for tick, values in enumerate(
            self._rules.decode_inputs(message.inputs), message.first_tick
        ):
            if newest < tick <= last:
                seat.waiting.append(Move(tick, values, message.shown_ms, message.snapshot))
        self._guarded(lambda: self._apply_inputs(seat, now_ms), blame=[member])

    # Called by the game.

    def emit(self, data: Any, to: int | None) -> None:
        payload = encode(Relay(GAME, Raw(self._rules.codec.pack(data)), self.game.now_ms))
        for player, seat in self._seats.items():
            if to in (None, player):
                seat.member.post(payload)

    def respawned(self, player: int) -> None:
        self._seats[player].life += 1
        self._seats[player].trail.cut()

    def rewind(self, player: int) -> Scene:
        seat, game, rules = self._seats[player], self.game, self._rules
        players, world = seat.sent.redraw(
            seat.shown_ms, seat.shown_snapshot * rules.step_ms, rules.tables.entities, game.blend
        )
        seen = {
            other: state
            for (other, life), state in players.items()
            if other in game.players and self._seats[other].life == life
        }
        if player in game.players:
            seen[player] = game.players[player]
        world = {key: entity for key, entity in world.items() if key in game.world}
        return Scene(seen.get(player), seen, world)

    # The tick.

    def _run(self) -> None:
        if not self._room.members:
            return
        step_ms = self._rules.step_ms
        now_ms = self._hub.steady() - self._opened_ms
        self._epoch_ms = self._hub.now() - now_ms
        if steps := self._pace.steps(now_ms):
            self._guarded(
                lambda: self._step(steps, now_ms), blame=list(self._room.members.values())
            )
            self._hub.flush()
        next_ms = self._opened_ms + (self._pace.tick + 1) * step_ms
        self._hub.later(next_ms - self._hub.steady(), self._run)

    def _step(self, steps: int, now_ms: float) -> None:
        game, tick = self.game, self._pace.tick
        for seat in self._seats.values():
            if seat.waiting or now_ms - seat.tick * self._rules.step_ms > CATCH_UP_MS:
                self._guarded(lambda: self._apply_inputs(seat, now_ms), [seat.member])  # noqa: B023
        for world_tick in range(tick - steps + 1, tick + 1):
            self._set_time(world_tick)
            game.update(self._rules.dt_s)
        due = int(tick * game.snapshot_hz / game.step_hz)
        if due > self._snapshots_due:
            self._snapshots_due = due
            send_snapshots(game, self._rules, self._seats)

    def _apply_inputs(self, seat: Seat, now_ms: float) -> None:
        player, step_ms = seat.member.id, self._rules.step_ms
        overdue = tick_at(now_ms - CATCH_UP_MS - seat.trail.lateness_ms, step_ms)
        # After a pause of the server itself, most of the lost time is skipped, not replayed.
        seat.tick = max(seat.tick, overdue - tick_at(CATCH_UP_MS, step_ms))
        due, moved = tick_at(now_ms + EARLY_MS, step_ms), False
        while seat.waiting and seat.waiting[0].tick <= due:
            move = seat.waiting.popleft()
            self._idle_until(seat, move.tick - 1)
            if move.tick > seat.tick:
                self._believe_view(seat, move, now_ms)
                self._step_player(seat, move.values)
                moved = True
        if moved and player in self.game.players:
            seat.trail.extend(seat.tick * step_ms, self.game.players[player], now_ms)
        self._idle_until(seat, overdue)
        self._set_time(self._pace.tick)

    def _idle_until(self, seat: Seat, tick: int) -> None:
        while seat.tick < tick:
            seat.trail.cut()
            self._step_player(seat, self._rules.neutral)

    def _step_player(self, seat: Seat, values: Values) -> None:
        game, rules, player = self.game, self._rules, seat.member.id
        seat.tick += 1
        if player in game.players:
            self._set_time(seat.tick)
            given = rules.input_from(values)
            state = game.players[player]
            game.players[player] = run_step(rules.game.step, state, given, rules.dt_s, muted=True)
            game.act(player, given)

    def _believe_view(self, seat: Seat, move: Move, now_ms: float) -> None:
        """Take the client's word for what it showed, as far as its link makes that plausible."""
        input_ms = move.tick * self._rules.step_ms
        plausible_ms = input_ms - REWIND_MARGIN_MS - 2 * seat.trail.lateness_ms
        earliest_ms = max(seat.shown_ms, plausible_ms, now_ms - LONGEST_REWIND_MS)
        seat.shown_ms = max(earliest_ms, min(move.shown_ms, now_ms))
        stale = move.snapshot * self._rules.step_ms < earliest_ms - REWIND_MARGIN_MS
        newest = self._pace.tick if stale or move.shown_ms < plausible_ms else move.snapshot
        seat.shown_snapshot = newest

    def _set_time(self, tick: int) -> None:
        self.game.tick, self.game.now_ms = tick, self._epoch_ms + tick * self._rules.step_ms

    def _guarded(self, action: Callable[[], None], blame: list[Member]) -> bool:
        """Run the game's code. If it fails, only the players whom it concerned are dropped."""
        try:
            action()
        except Exception:
            log.exception("%s failed in room %r", self._rules.game.__name__, self._room.name)
            for member in blame:
                member.condemn(GAME_FAILED)
            return False
        return True
