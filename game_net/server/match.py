"""Runs one room's `Game`: each tick, every player's due input and then the world's step."""

import logging
from collections.abc import Callable
from typing import Any

from game_net.errors import ProtocolError
from game_net.game.game import Scene
from game_net.game.rules import Rules, Values
from game_net.protocol.limits import SERVER_FRAME_BYTES, Allowance, Rate
from game_net.protocol.messages import Inputs
from game_net.replication.input_queue import Shown
from game_net.replication.throttle import Throttle
from game_net.replication.views import scene_from
from game_net.server.broadcast import Broadcast
from game_net.server.limits import Limits
from game_net.server.member import Member, Presence
from game_net.server.pacing import Pacing
from game_net.server.seat import Seat
from game_net.server.turns import Turns
from game_net.smoothing.effects import run_step
from game_net.state.copying import copy_state

log = logging.getLogger("game_net.server")

GAME_FAILED = "the game raised an exception on the server: see the server's log"


class Match:
    def __init__(
        self, room: str, members: dict[int, Member], rules: Rules, limits: Limits, turns: Turns
    ) -> None:
        """`members` is the room's own dict, and so holds those who do not play as well."""
        self._room, self._members, self._rules, self._turns = room, members, rules, turns
        self._seats: dict[int, Seat] = {}
        self._pace = Pacing(room, rules.step_ms, turns)
        self._broadcast = Broadcast(rules, self._seats)
        self._snapshots_due = 0
        self._event_bytes = min(limits.outbox_bytes, SERVER_FRAME_BYTES)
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
        events = Allowance(Rate(self._event_bytes, self._event_bytes), self._turns.steady())
        self._seats[member.id] = Seat(member, self._rules, self._pace.tick, events)
        self.game.names[member.id] = member.name
        try:
            if (state := self.game.join(member.id)) is not None:
                self.game.players[member.id] = state
        except Exception:
            del self._seats[member.id]  # so `leave` is not called for someone who never joined
            self._report_failure(member)

    def connected(self, member: Member) -> None:
        if seat := self._seats.get(member.id):
            seat.sent.rebase()
            seat.throttle = Throttle(self._rules.interval_ms)

    def leave(self, member: Member) -> None:
        try:
            if member.id in self._seats:
                self.game.leave(member.id)
        except Exception:
            self._report_failure()
        self._broadcast.release_events()  # they come before the news that the player has left
        self._seats.pop(member.id, None)
        self.game.players.pop(member.id, None)
        self.game.names.pop(member.id, None)
        if not self._members:
            self.stop()
            del self.game  # it refers back to us, and may be large

    def stop(self) -> None:
        self._pace.stop()
        self._broadcast.release_events()

    def saw_snapshot(self, member: Member, usable: int, stranded: int = 0) -> None:
        if seat := self._seats.get(member.id):
            seat.sent.confirmed(usable, stranded)
            seat.throttle.seen(max(usable, stranded), self._turns.steady())

    def take_inputs(self, member: Member, message: Inputs) -> None:
        seat = self._seats.get(member.id)
        if seat is None:
            raise ProtocolError("inputs from a client that is not playing the game")
        self.saw_snapshot(member, message.usable_snapshot, message.stranded_snapshot)
        inputs = self._rules.decode_inputs(message.inputs)
        shown = Shown(message.shown_ms, message.shown_snapshot)
        seat.inputs.put(message.first_tick, inputs, shown, self._pace.elapsed_ms())

    # Called by the game.

    def emit(self, data: Any, to: int | None) -> None:
        at_ms = self._pace.time_of(self._pace.tick)  # the world's moment, even during `act`
        self._broadcast.send_event(self.game, data, to, at_ms, self._turns.steady())

    def respawned(self, player: int) -> None:
        seat = self._seats[player]
        seat.key = player, seat.key[1] + 1

    def rewind(self, player: int) -> Scene[Any]:
        seat, game = self._seats[player], self.game
        if (entities := seat.rewind.redraw(seat.inputs, self._pace.tick)) is None:
            return Scene(game.players.get(player), copy_state(game.players), copy_state(game.world))
        lives, world = scene_from(entities)
        players = {
            other: state
            for (other, life), state in lives.items()
            if other in game.players and self._seats[other].key == (other, life)
        }
        if player in game.players:
            players[player] = game.players[player]
        for key in world.keys() - game.world.keys():
            del world[key]
        return Scene(players.get(player), players, world)

    # The tick.

    def _step(self) -> None:
        for seat in self._seats.values():
            try:
                if seat.member.presence is not Presence.LEAVING:
                    for values in seat.inputs.due(self._pace.tick):
                        self._step_player(seat, values or copy_state(self._rules.neutral))
            except Exception:
                self._report_failure(seat.member)
        self._set_time(self._pace.tick)
        self._run_or_close_room(self.game.update, self._rules.dt_s)

    def _step_player(self, seat: Seat, values: Values) -> None:
        game, rules, player = self.game, self._rules, seat.member.id
        if player in game.players:
            self._set_time(seat.inputs.tick)
            given, state = rules.input_from(values), game.players[player]
            game.players[player] = run_step(rules.game.step, state, given, rules.dt_s, muted=True)
            game.act(player, given)

    def _report(self) -> None:
        due = int(self._pace.tick * self.game.snapshot_hz / self.game.step_hz)
        if due > self._snapshots_due:
            self._snapshots_due = due
            self._run_or_close_room(self._broadcast.send_snapshots, self.game, self._turns.steady())

    def _set_time(self, tick: int) -> None:
        self.game.tick, self.game.now_ms = tick, self._pace.time_of(tick)

    def _run_or_close_room(self, action: Callable[..., None], *arguments: Any) -> None:
        try:
            action(*arguments)
        except Exception:
            self._report_failure(*self._members.values())

    def _report_failure(self, *concerned: Member) -> None:
        """The game's code raised. Only the players whom it concerned are dropped."""
        log.exception("%s failed in room %r", self._rules.game.__name__, self._room)
        for member in concerned:
            member.leave(GAME_FAILED)
