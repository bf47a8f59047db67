"""What running either kind of game in a room involves: its hooks, and what they may ask for."""

import logging
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from game_net.errors import ProtocolError, Refused
from game_net.game.game import AnyGame, initialise
from game_net.game.rules import Rules
from game_net.protocol.endings import Ending, Rejection
from game_net.protocol.limits import LISTING_BYTES, REASON_CHARS
from game_net.protocol.messages import Command, Farewell, Inputs, Refusal
from game_net.protocol.text import printable
from game_net.replication.views import ViewChanges
from game_net.server.announcements import Announcements
from game_net.server.limits import Limits
from game_net.server.member import Member
from game_net.server.pacing import Pacing
from game_net.server.seat import Report, Seat
from game_net.server.turns import Turns
from game_net.smoothing.effects import running_steps
from game_net.state.encoding import Codec
from game_net.state.msgpack import encode
from game_net.state.privacy import Censor

log = logging.getLogger("game_net.server")

GAME_FAILED = Farewell(
    Ending.GAME_FAILED,
    "the game raised an exception on the server: ask the host to see the server's log",
)
PLAYERS_ONLY = "this room is only for those who run its game"

AnySeat = TypeVar("AnySeat", bound=Seat)


class Venue(Protocol):
    """What a match needs of its room."""

    name: str
    members: dict[int, Member]

    def kick(self, member: Member, reason: str) -> None: ...
    def close(self, farewell: Farewell) -> None: ...


class Match(Generic[AnyGame, AnySeat]):
    def __init__(
        self, room: Venue, rules: Rules, options: dict[str, Any], limits: Limits, turns: Turns
    ) -> None:
        self._room, self._rules, self._turns = room, rules, turns
        self._seats: dict[int, AnySeat] = {}
        self._pace, self._changes = Pacing(room.name, rules.step_ms, turns), ViewChanges(rules)
        self._events = Announcements(rules, limits, turns)
        self._farewell: Farewell | None = None  # once the room is closing
        # Someone without the game never meets `join`, and so would slip past a lock.
        self._admits_onlookers = not rules.game.commands
        self.game = self._blank_game(options)
        try:
            self._call(initialise, self.game)
        except Refused as refusal:
            self.stop()
            raise _turned_away(refusal) from None
        except Exception:
            self._report_failure()
            self.stop()
            raise Rejection(Ending.GAME_FAILED, GAME_FAILED.reason) from None
        self._begin()

    # What each kind supplies.

    def _blank_game(self, options: dict[str, Any]) -> AnyGame:
        raise NotImplementedError

    def _new_seat(self, member: Member) -> AnySeat:
        raise NotImplementedError

    def _take_inputs(self, seat: AnySeat, message: Inputs, now_ms: float) -> None:
        raise NotImplementedError

    def _begin(self) -> None:
        """Start the ticks."""
        raise NotImplementedError

    def _before_hook(self) -> None:
        """Called before the game's code runs outside a tick."""

    def report_soon(self) -> None:
        """Something has changed outside a tick."""

    # Called by the room and its peers.

    def join(self, member: Member) -> None:
        """Raises ProtocolError to turn them away."""
        if not member.visitor.plays:
            if not self._admits_onlookers:
                raise Rejection(Ending.TURNED_AWAY, PLAYERS_ONLY)
            return
        self._seats[member.id], self.game.names[member.id] = self._new_seat(member), member.name
        try:
            if (state := self._call(self.game.join, member.id)) is not None:
                self.game.players[member.id] = state
        except Refused as refusal:
            self._unseat(member)
            self._admits_onlookers = False
            raise _turned_away(refusal) from None
        except Exception:
            self._unseat(member)
            self._report_failure()
            raise Rejection(Ending.GAME_FAILED, GAME_FAILED.reason) from None

    def connected(self, member: Member) -> None:
        if seat := self._seats.get(member.id):
            seat.connected()
            self.report_soon()

    def start_afresh(self, member: Member) -> None:
        if seat := self._seats.get(member.id):
            seat.start_afresh()

    def note_absence(self, member: Member) -> None:
        if member.id in self._seats:
            self._try(self.game.went_away if member.is_away else self.game.came_back, member.id)

    def run_command(self, member: Member, message: Command) -> None:
        if member.id not in self._seats:
            raise ProtocolError("a command from a client that is not playing the game")
        try:
            command = self._rules.unpack_command(message)
            if self._farewell:
                raise Refused(self._farewell.reason)
            self._call(self.game.command, member.id, command)
        except Refused as refusal:
            self._events.hold_refusal(
                member, Refusal(message.kind, message.fields, _words(refusal))
            )
            self._turns.add(self._release_events)
        except ProtocolError:
            raise
        except Exception:
            self._report_failure(member)

    def take_inputs(self, member: Member, message: Inputs, now_ms: float) -> None:
        seat = self._seats.get(member.id)
        if seat is None:
            raise ProtocolError("inputs from a client that is not playing the game")
        seat.saw_snapshot(message.usable_snapshot, message.stranded_snapshot, now_ms)
        self._take_inputs(seat, message, now_ms)

    def saw_snapshot(self, member: Member, usable: int) -> None:
        if seat := self._seats.get(member.id):
            seat.saw_snapshot(usable, 0, self._turns.steady())

    def listing(self) -> bytes:
        try:
            packed = Codec(censor=Censor()).pack(self.game.room_listing())
            if len(packed) > LISTING_BYTES:
                raise ValueError(f"room_listing() gave more than {LISTING_BYTES:,} bytes")
        except Exception:
            self._report_failure()
            return encode(None)
        return packed

    def leave(self, member: Member) -> None:
        if member.id in self._seats:
            self._try(self.game.leave, member.id)
        self._events.release()  # they come before the news that the player has left
        self._unseat(member)

    def stop(self) -> None:
        """Run no more ticks."""
        self._pace.stop()
        self._events.release()
        self._close_room_if_asked()

    def close(self) -> None:
        self._farewell = self._farewell or Farewell(Ending.MATCH_OVER, "the room has closed")
        self._try(self.game.room_closed)
        self.stop()

    # Called by the game.

    def kick(self, player: int, reason: str) -> None:
        if type(player) is not int:
            raise TypeError(f"kick takes a player's id, not a {type(player).__name__}")
        if member := self._room.members.get(player):  # they may just have gone by themselves
            self._events.release()
            self._room.kick(member, _words(reason))

    def close_room(self, reason: str) -> None:
        self._farewell = self._farewell or Farewell(Ending.MATCH_OVER, _words(reason))
        self.report_soon()

    def identity_of(self, player: int) -> str:
        return self._seats[player].member.visitor.identity

    # For both kinds.

    def _call(self, hook: Callable[..., Any], *arguments: Any) -> Any:
        self._before_hook()
        try:
            with running_steps(False, is_watched=False):
                return hook(*arguments)
        finally:
            self.report_soon()

    def _try(self, hook: Callable[..., Any], *arguments: Any) -> None:
        try:
            self._call(hook, *arguments)
        except Exception:
            self._report_failure()

    def _hold_event(self, data: Any, to: int | None, tick: int) -> None:
        readers = [seat.member for player, seat in self._seats.items() if to in (None, player)]
        self._events.hold_event(data, readers, self.game.players, self._pace.time_of(tick))
        self._turns.add(self._release_events)

    def _release_events(self) -> None:
        """Unless they have to wait for the next snapshot."""
        self._events.release()

    def _report_at(self, tick: int) -> Report:
        return Report(self._changes, tick, self._pace.time_of(tick), self._turns.steady())

    def _hurry_if_closing(self) -> None:
        for seat in self._seats.values() if self._farewell else ():
            seat.hurry()

    def _close_room_if_asked(self) -> None:
        """Call it after a round of snapshots, so that players see how the game ended."""
        if self._farewell:
            self._room.close(self._farewell)

    def _unseat(self, member: Member) -> None:
        self._seats.pop(member.id, None)
        self._events.forget(member)
        self.game.players.pop(member.id, None)
        self.game.names.pop(member.id, None)

    def _run_or_close_room(self, action: Callable[..., object], *arguments: Any) -> None:
        try:
            action(*arguments)
        except Exception:
            self._report_failure()
            self._farewell = GAME_FAILED
            self._room.close(GAME_FAILED)

    def _report_failure(self, concerned: Member | None = None) -> None:
        """The game's code raised. Only the player whom it concerned is dropped."""
        log.exception("%s failed in room %r", self._rules.game.__name__, self._room.name)
        if concerned:
            concerned.dismiss(GAME_FAILED, GAME_FAILED.reason)


def _turned_away(refusal: Refused) -> Rejection:
    return Rejection(Ending.TURNED_AWAY, _words(refusal) or "you cannot join now")


def _words(reason: object) -> str:
    return printable(str(reason), REASON_CHARS)
