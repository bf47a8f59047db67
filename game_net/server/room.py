"""A room: who is in it, and how they come and go."""

import math
from collections.abc import Callable
from enum import Enum, auto
from itertools import count
from typing import Any

from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.protocol.endings import Ending, Rejection
from game_net.protocol.messages import Absence, Ack, Command, Farewell, Join, Leave
from game_net.protocol.stream import Parcel
from game_net.server.farewells import Farewells
from game_net.server.limits import Limits
from game_net.server.match import Match
from game_net.server.member import Member, Presence
from game_net.server.post import Post
from game_net.server.turns import Turns
from game_net.server.visitor import Visitor
from game_net.state.msgpack import encode

AWAY_MS = 3000.0  # a client pings at least once a second, and mends a cut in less than this


class Life(Enum):
    NEW = auto()
    IN_USE = auto()
    EMPTY = auto()  # its game keeps it open for a while
    CLOSED = auto()


class Room:
    def __init__(
        self,
        name: str,
        limits: Limits,
        turns: Turns,
        farewells: Farewells,
        on_gone: Callable[["Room", Member], None],
        on_closed: Callable[["Room"], None],
    ) -> None:
        self.name, self.life = name, Life.NEW
        self.members: dict[int, Member] = {}
        self.match: Match[Any, Any] | None = None
        self.post = Post(self.members, limits, turns)
        self.closes_ms = math.inf
        self._limits, self._turns, self._farewells = limits, turns, farewells
        self._on_gone, self._on_closed = on_gone, on_closed
        self._ids = count(1)
        self._banned: dict[str, Farewell] = {}  # by identity

    @property
    def is_listed(self) -> bool:
        return bool(self.match and self.match.game.listed)

    def listing(self) -> Raw:
        return Raw(self.match.listing() if self.match else encode(None))

    # Coming.

    def member_for(self, visitor: Visitor) -> Member | None:
        """The player who has this visitor's identity. Raises if they were kicked."""
        if visitor.identity in self._banned:
            raise Rejection(Ending.KICKED, self._banned[visitor.identity].reason)
        present = (each for each in self.members.values() if each.presence is not Presence.LEAVING)
        return next((each for each in present if each.visitor.is_same_as(visitor)), None)

    def admit(self, visitor: Visitor) -> Member:
        member = Member(next(self._ids), visitor, self._limits, self._turns, self._attend)
        self.members[member.id] = member
        try:
            if self.match:
                self.match.join(member)
        except ProtocolError:
            del self.members[member.id]
            if self.life is Life.NEW:
                self.close()
            raise
        self.life, self.closes_ms = Life.IN_USE, math.inf
        self._tell_others(member, Join(member.id, member.name))
        self._brief(member)
        return member

    def hand_over(self, member: Member) -> None:
        """Give a player's place to a new session with their identity."""
        farewell = Farewell(Ending.REPLACED, "you have joined this game again in another window")
        self._farewells.remember(member.resume_token, farewell)
        self.post.forget(member)
        member.start_afresh(farewell)
        self._brief(member)
        if self.match:
            self.match.start_afresh(member)

    def _brief(self, member: Member) -> None:
        member.first_roster = [(other.id, other.name) for other in self.members.values()]
        for other in self.members.values():
            if other.is_away and other is not member and member.visitor.takes_notices:
                member.post(Parcel(encode(Absence(other.id, is_away=True))))
        self.post.give_latest(member)

    # Staying.

    def heard_from(self, member: Member, now_ms: float) -> None:
        member.heard_ms = now_ms
        if member.is_away:
            self._note_absence(member, is_away=False)

    def check_on(self, member: Member, now_ms: float) -> None:
        member.check_in_time(now_ms)
        if now_ms - member.heard_ms > AWAY_MS:
            self._note_absence(member, is_away=True)

    def take_ack(self, reader: Member, ack: Ack) -> None:
        reader.acknowledge(ack)
        if self.match:
            self.match.saw_snapshot(reader, ack.snapshot)
        self.post.retry_slowed()

    def _note_absence(self, member: Member, *, is_away: bool) -> None:
        if member.is_away != is_away and member.presence is not Presence.LEAVING:
            member.is_away = is_away
            self._tell_others(member, Absence(member.id, is_away))
            if self.match:
                self.match.note_absence(member)

    def _attend(self, member: Member) -> None:
        """Do a little towards passing on a member's messages, or see them out."""
        if member.id not in self.members:
            return
        if member.intake.waiting:
            self.post.pass_on_some(member, self._run_command)
        elif member.presence is Presence.LEAVING:
            self.remove(member)

    def _run_command(self, member: Member, command: Command) -> None:
        if self.match is None:
            raise ProtocolError("this room has no game to take commands")
        self.match.run_command(member, command)

    # Going.

    def kick(self, member: Member, reason: str) -> None:
        words = "you were removed from the game" + (f": {reason}" if reason else "")
        self._banned[member.visitor.identity] = farewell = Farewell(Ending.KICKED, words)
        self._dismiss(member, farewell, reason or "was removed from the game")

    def close(self, farewell: Farewell | None = None) -> None:
        """Without a farewell, it is for the caller to see any players out."""
        if self.life is Life.CLOSED:
            return
        self.life = Life.CLOSED
        self._on_closed(self)
        if self.match:
            self.match.close()
        if farewell:
            for member in self.members.values():
                self._dismiss(member, farewell, farewell.reason)
        self._turns.add(self._let_go_if_finished)

    def remove(self, member: Member) -> None:
        del self.members[member.id]
        self.post.forget(member)
        if self.match:
            self.match.leave(member)
        self._tell_others(member, Leave(member.id, member.reason))
        self._on_gone(self, member)
        if not self.members and self.life is Life.IN_USE:
            keep_ms = self.match.game.keep_empty_s * 1000 if self.match else 0
            self.life, self.closes_ms = Life.EMPTY, self._turns.steady() + keep_ms
            if not keep_ms:
                self.close()
        self._let_go_if_finished()

    def _let_go_if_finished(self) -> None:
        if self.life is Life.CLOSED and self.match and not self.members:
            del self.match.game  # it refers back to its match, and may be large
            self.match = None

    def _dismiss(self, member: Member, farewell: Farewell, reason: str) -> None:
        self._farewells.remember(member.resume_token, farewell)
        member.dismiss(farewell, reason)

    def _tell_others(self, subject: Member, message: Join | Leave | Absence) -> None:
        parcel, is_notice = Parcel(encode(message)), isinstance(message, Absence)
        for member in self.members.values():
            if member is not subject and (member.visitor.takes_notices or not is_notice):
                member.post(parcel)
