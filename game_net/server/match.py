"""Runs one room's `Game`.

Time is counted in ticks from the room's opening, on the steady clock, so a jump of the shared clock
cannot repeat or skip one. The world steps once a tick. Each player has a tick of their own, and
exactly one input is applied for each, in order and never ahead of the clock; whatever has come is
applied just before the world steps. So a stall only makes inputs late, which mispredicts nothing,
and a flood gains no speed. A player who falls too far behind is stepped with the neutral input.
"""

import logging
from collections.abc import Callable
from typing import Any

from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.game.game import Scene
from game_net.game.rules import Rules, Values
from game_net.protocol.limits import SERVER_FRAME_BYTES, Allowance, Rate
from game_net.protocol.messages import GAME, Inputs, Relay
from game_net.protocol.stream import Parcel, weight
from game_net.replication.rewind import LONGEST_REWIND_MS
from game_net.replication.tables import Tables
from game_net.server.limits import Limits
from game_net.server.member import Member, Presence
from game_net.server.pacing import Pacing
from game_net.server.seat import Seat
from game_net.server.snapshots import send_snapshots
from game_net.server.turns import Turns
from game_net.smoothing.effects import run_step
from game_net.smoothing.fixed_step import tick_at
from game_net.state.copying import copy_state
from game_net.state.msgpack import encode

log = logging.getLogger("game_net.server")

CATCH_UP_MS = 1250.0  # beyond a player's usual lateness: rides out a stall of a second
TOO_EARLY_MS = 3000.0  # inputs this far ahead wait for their tick; the rest are dropped
REWIND_MARGIN_MS = 350.0  # for a downlink that is worse than the uplink that we can measure
GAME_FAILED = "the game raised an exception on the server: see the server's log"


class Match:
    def __init__(
        self, room: str, members: dict[int, Member], rules: Rules, limits: Limits, turns: Turns
    ) -> None:
        """`members` is the room's own dict, and so holds those who do not play as well."""
        self._room, self._members, self._rules, self._turns = room, members, rules, turns
        self._seats: dict[int, Seat] = {}
        self._pace = Pacing(room, rules.step_ms, turns)
        self._snapshots_due = 0
        self._event_bytes = min(limits.outbox_bytes, SERVER_FRAME_BYTES)
        self._catch_up_ticks = tick_at(CATCH_UP_MS, rules.step_ms)
        self._too_early_ticks = tick_at(TOO_EARLY_MS, rules.step_ms)
        self.game = rules.game.open(self, room, self._pace.time_of(0))
        try:
            self.game.__init__()  # type: ignore[misc]
            for name in ("players", "names", "world"):
                if not isinstance(getattr(self.game, name), dict):
                    raise TypeError(f"self.{name} is game_net's own dict: give yours another name")
        except Exception:
            self._report_failure()
            raise ProtocolError(GAME_FAILED) from None
        self._pace.start(self._step, self._report)

    # Called by the room and its peers.

    def join(self, member: Member) -> None:
        self.game.names[member.id] = member.name
        events = Allowance(Rate(self._event_bytes, self._event_bytes), self._turns.steady())
        self._seats[member.id] = Seat(member, self._pace.tick, self._rules.step_ms, events)
        try:
            if (state := self.game.join(member.id)) is not None:
                self.game.players[member.id] = state
        except Exception:
            del self._seats[member.id]  # so `leave` is not called for someone who never joined
            self._report_failure(member)

    def connected(self, member: Member) -> None:
        if seat := self._seats.get(member.id):
            seat.sent.start_again()

    def leave(self, member: Member) -> None:
        try:
            if member.id in self._seats:
                self.game.leave(member.id)
        except Exception:
            self._report_failure()
        self._seats.pop(member.id, None)
        self.game.players.pop(member.id, None)
        self.game.names.pop(member.id, None)
        if not self._members:
            self.stop()
            del self.game  # it refers back to us, and may be large

    def stop(self) -> None:
        self._pace.stop()

    def saw_snapshot(self, member: Member, tick: int) -> None:
        if seat := self._seats.get(member.id):
            seat.sent.seen(tick * self._rules.step_ms)

    def take_inputs(self, member: Member, message: Inputs) -> None:
        seat = self._seats.get(member.id)
        if seat is None:
            raise ProtocolError("inputs from a client that is not playing the game")
        seat.sent.seen(message.snapshot * self._rules.step_ms)
        waiting, last = seat.waiting, self._pace.tick + self._too_early_ticks
        newest = waiting[-1][0] if waiting else seat.tick
        inputs = self._rules.decode_inputs(message.inputs)
        for tick, values in enumerate(inputs, message.first_tick):
            if newest < tick <= last:
                waiting.append((tick, values, message))

    # Called by the game.

    def emit(self, data: Any, to: int | None) -> None:
        parcel = Parcel(encode(Relay(GAME, Raw(self._rules.codec.pack(data)), self.game.now_ms)))
        size, now_ms = weight(parcel.payload), self._turns.steady()
        seats = [seat for player, seat in self._seats.items() if to in (None, player)]
        if size > self._event_bytes or not all(seat.events.covers(size, now_ms) for seat in seats):
            raise ValueError(
                f"this event of {size:,} bytes is over the limit: a game may emit each player "
                f"{self._event_bytes:,} bytes at once, and as much each second"
            )
        for seat in seats:
            seat.events.spend(size, now_ms)
            seat.member.post(parcel)

    def respawned(self, player: int) -> None:
        self._seats[player].life += 1
        self._seats[player].trail.cut()

    def rewind(self, player: int) -> Scene:
        seat, game = self._seats[player], self.game
        players, world = seat.sent.redraw(
            *self._plausible_view(seat),
            Tables(self._rules.codec, game.precision).entities,
            game.blend,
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

    def _step(self) -> None:
        for seat in self._seats.values():
            try:
                if seat.member.presence is not Presence.LEAVING:
                    self._apply_inputs(seat)
            except Exception:
                self._report_failure(seat.member)
        self._set_time(self._pace.tick)
        self._run_or_close_room(lambda: self.game.update(self._rules.dt_s))

    def _report(self) -> None:
        due = int(self._pace.tick * self.game.snapshot_hz / self.game.step_hz)
        if due > self._snapshots_due:
            self._snapshots_due = due
            self._run_or_close_room(lambda: send_snapshots(self.game, self._rules, self._seats))

    def _run_or_close_room(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception:
            self._report_failure(*self._members.values())

    def _apply_inputs(self, seat: Seat) -> None:
        now, waiting = self._pace.tick, seat.waiting
        overdue = now - self._catch_up_ticks - seat.trail.delay_ticks
        # After a pause of the server itself, most of the lost time is skipped.
        seat.tick = max(seat.tick, overdue - self._catch_up_ticks)
        while waiting and waiting[0][0] <= now:
            tick, values, message = waiting.popleft()
            if tick > seat.tick + 1:
                self._idle_until(seat, tick - 1)
            if tick > seat.tick:
                if message.shown_ms > seat.shown_ms:  # a picture never runs backwards
                    seat.shown_ms = min(message.shown_ms, now * self._rules.step_ms)
                seat.shown_snapshot = message.snapshot
                if (state := self._step_player(seat, values)) is not None:
                    seat.trail.extend(tick, state)
        if overdue > seat.tick:
            self._idle_until(seat, overdue)

    def _idle_until(self, seat: Seat, tick: int) -> None:
        seat.trail.cut()
        while seat.tick < tick:
            self._step_player(seat, copy_state(self._rules.neutral))

    def _step_player(self, seat: Seat, values: Values) -> Any:
        game, rules, player = self.game, self._rules, seat.member.id
        seat.tick += 1
        if player in game.players:
            self._set_time(seat.tick)
            given = rules.input_from(values)
            state = game.players[player]
            game.players[player] = run_step(rules.game.step, state, given, rules.dt_s, muted=True)
            game.act(player, given)
        return game.players.get(player)

    def _plausible_view(self, seat: Seat) -> tuple[float, float]:
        """What a player's screen showed and the newest snapshot behind it, as far as we believe."""
        step_ms = self._rules.step_ms
        now_ms, newest_ms = self._pace.tick * step_ms, seat.shown_snapshot * step_ms
        by_link_ms = (seat.tick - 2 * seat.trail.delay_ticks) * step_ms - REWIND_MARGIN_MS
        earliest_ms = max(by_link_ms, now_ms - LONGEST_REWIND_MS)
        if seat.shown_ms < earliest_ms or newest_ms < earliest_ms - REWIND_MARGIN_MS:
            return max(seat.shown_ms, earliest_ms), now_ms
        return seat.shown_ms, newest_ms

    def _set_time(self, tick: int) -> None:
        self.game.tick, self.game.now_ms = tick, self._pace.time_of(tick)

    def _report_failure(self, *concerned: Member) -> None:
        """The game's code raised. Only the players whom it concerned are dropped."""
        log.exception("%s failed in room %r", self._rules.game.__name__, self._room)
        for member in concerned:
            member.leave(GAME_FAILED)
