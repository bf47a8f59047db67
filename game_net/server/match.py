"""What running either kind of game in a room involves: players, events, and the game's failures."""

import logging
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.game.game import AnyGame, initialise
from game_net.game.rules import Rules
from game_net.protocol.limits import SERVER_FRAME_BYTES, Allowance, Rate
from game_net.protocol.messages import GAME, Inputs, Relay
from game_net.protocol.stream import Parcel, weight
from game_net.replication.views import ViewChanges
from game_net.server.limits import Limits
from game_net.server.member import Member
from game_net.server.pacing import Pacing
from game_net.server.seat import Report, Seat
from game_net.server.turns import Turns
from game_net.smoothing.effects import running_steps
from game_net.state.msgpack import encode

log = logging.getLogger("game_net.server")

GAME_FAILED = "the game raised an exception on the server: see the server's log"

AnySeat = TypeVar("AnySeat", bound=Seat)


class Match(Generic[AnyGame, AnySeat]):
    def __init__(
        self, room: str, members: dict[int, Member], rules: Rules, limits: Limits, turns: Turns
    ) -> None:
        """`members` is the room's own dict, and so holds those who do not play as well."""
        self._room, self._members, self._rules, self._turns = room, members, rules, turns
        self._seats: dict[int, AnySeat] = {}
        self._pace, self._changes = Pacing(room, rules.step_ms, turns), ViewChanges(rules)
        self._event_bytes = min(limits.outbox_bytes, SERVER_FRAME_BYTES)
        self._held_events: list[tuple[Parcel, list[AnySeat]]] = []
        self.game = self._blank_game()
        try:
            with running_steps(False, is_watched=False):
                initialise(self.game)
        except Exception:
            self._report_failure()
            raise ProtocolError(GAME_FAILED) from None
        self._pace.start(self._step, self._report)

    # What each kind supplies.

    def _blank_game(self) -> AnyGame:
        raise NotImplementedError

    def _new_seat(self, member: Member, events: Allowance) -> AnySeat:
        raise NotImplementedError

    def _take_inputs(self, seat: AnySeat, message: Inputs) -> None:
        raise NotImplementedError

    def _step(self) -> None:
        """Called for each tick of the clock."""
        raise NotImplementedError

    def _report(self) -> None:
        """Called after each run of ticks."""

    # Called by the room and its peers.

    def join(self, member: Member) -> None:
        events = Allowance(Rate(self._event_bytes, self._event_bytes), self._turns.steady())
        self._seats[member.id] = self._new_seat(member, events)
        self.game.names[member.id] = member.name
        try:
            with running_steps(False, is_watched=False):
                if (state := self.game.join(member.id)) is not None:
                    self.game.players[member.id] = state
        except Exception:
            del self._seats[member.id]  # so `leave` is not called for someone who never joined
            self._report_failure(member)

    def connected(self, member: Member) -> None:
        if seat := self._seats.get(member.id):
            seat.connected()

    def leave(self, member: Member) -> None:
        try:
            if member.id in self._seats:
                with running_steps(False, is_watched=False):
                    self.game.leave(member.id)
        except Exception:
            self._report_failure()
        self._release_events()  # they come before the news that the player has left
        self._seats.pop(member.id, None)
        self.game.players.pop(member.id, None)
        self.game.names.pop(member.id, None)
        if not self._members:
            self.stop()
            del self.game  # it refers back to us, and may be large

    def stop(self) -> None:
        self._pace.stop()
        self._release_events()

    def saw_snapshot(self, member: Member, usable: int, stranded: int = 0) -> None:
        if seat := self._seats.get(member.id):
            seat.saw_snapshot(usable, stranded, self._turns.steady())

    def take_inputs(self, member: Member, message: Inputs) -> None:
        seat = self._seats.get(member.id)
        if seat is None:
            raise ProtocolError("inputs from a client that is not playing the game")
        seat.saw_snapshot(message.usable_snapshot, message.stranded_snapshot, self._turns.steady())
        self._take_inputs(seat, message)

    # For both kinds.

    def _hold_event(self, data: Any, to: int | None, tick: int) -> None:
        packed = Raw(self._rules.codec.pack(data, "event"))
        parcel = Parcel(encode(Relay(GAME, packed, self._pace.time_of(tick))))
        size, now_ms = weight(parcel.payload), self._turns.steady()
        seats = [seat for player, seat in self._seats.items() if to in (None, player)]
        if not all(seat.events.covers(size, now_ms) for seat in seats):
            raise ValueError(
                f"this event of {size:,} bytes is over the limit: a game may emit each player "
                f"{self._event_bytes:,} bytes at once, and as much each second"
            )
        for seat in seats:
            seat.events.spend(size, now_ms)
        self._held_events.append((parcel, seats))

    def _release_events(self) -> None:
        for parcel, seats in self._held_events:
            for seat in seats:
                seat.member.post(parcel)
        self._held_events.clear()

    def _report_at(self, tick: int) -> Report:
        return Report(self._changes, tick, self._pace.time_of(tick), self._turns.steady())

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
