"""All of a server's rooms: who may come in, and where they go."""

import logging
import secrets
from enum import Enum, auto
from typing import Any

from game_net.errors import ProtocolError
from game_net.game.rollback import RollbackGame
from game_net.game.rules import Rules, rules_of
from game_net.protocol.codes import is_code
from game_net.protocol.endings import Ending, Rejection
from game_net.protocol.limits import Allowance, Rate
from game_net.protocol.messages import Hello, Listing
from game_net.server.farewells import Farewells
from game_net.server.game_match import GameMatch
from game_net.server.match import Match
from game_net.server.member import LEFT, LOST, Member, Presence
from game_net.server.policy import Policy
from game_net.server.rollback_match import RollbackMatch
from game_net.server.room import Life, Room
from game_net.server.turn_based_match import TurnBasedMatch
from game_net.server.turns import Turns
from game_net.server.visitor import Visitor
from game_net.state.copying import copy_state

log = logging.getLogger("game_net.server")

SHUTTING_DOWN = "the server is shutting down"
UNKNOWN_CODES = Rate(5, 100)  # so finding any of 500 rooms by guessing takes about four months


class Stage(Enum):
    SERVING = auto()
    STOPPING = auto()  # players may still come back for their last messages
    STOPPED = auto()


class TryLater(ProtocolError):
    """Not a refusal: the client should ask again."""


class Rooms:
    def __init__(self, policy: Policy, turns: Turns) -> None:
        self.stage = Stage.SERVING
        self.server_id = secrets.token_hex(8)
        self.by_name: dict[str, Room] = {}
        self.members: dict[str, tuple[Room, Member]] = {}
        """By resume token."""
        self.policy, self.limits, self._turns = policy, policy.limits, turns
        self._farewells = Farewells()
        self._unknown_codes = Allowance(UNKNOWN_CODES, turns.steady())

    def find_returning(self, hello: Hello, room_name: str) -> tuple[Room, Member] | None:
        """The player whom a hello resumes, or made before but never got the welcome for."""
        self._farewells.check(hello)
        room, member = self.members.get(hello.resume or "", (self.by_name.get(room_name), None))
        if room is None or room.name != room_name:
            return None
        if member is None and hello.join_key:
            member = next((m for m in room.members.values() if m.join_key == hello.join_key), None)
        if member is None or member.presence is Presence.LEAVING:
            return None
        log.info("player %d of room %r is back", member.id, room.name)
        return room, member

    def admit(self, hello: Hello, room_name: str) -> tuple[Room, Member]:
        """Seat a new session. Raises ProtocolError to refuse."""
        visitor = Visitor.of(hello)
        self.policy.check_access(hello.token, visitor.name, room_name)
        if not hello.clock_only:
            self.policy.check_game(hello.game)
            self._limit_guessing(room_name)
        own_place = self._own_place(visitor, hello, room_name)
        room, member = own_place or self._new_place(visitor, hello, room_name)
        self.members[member.resume_token], member.join_key = (room, member), hello.join_key
        if not hello.clock_only:
            log.info("player %d (%r) joined room %r", member.id, member.name, room_name)
        return room, member

    def listing(self, hello: Hello) -> Listing:
        if self.policy.is_announced and self.policy.needs_token and hello.token is None:
            return Listing(self.server_id, [])  # a neighbour is only seeing whether we are there
        self.policy.check_access(hello.token, "", "")
        rooms = [
            (name, len(room.members), room.listing())
            for name, room in self.by_name.items()
            if room.is_listed or (name == "" and self.policy.is_announced)
        ]
        return Listing(self.server_id, rooms)

    def dismiss(self, room: Room, member: Member, reason: str) -> None:
        """Remove a player at once."""
        member.leave(reason)
        room.remove(member)

    def _limit_guessing(self, room_name: str) -> None:
        """Past the rate a right code has to wait as well, or the wait would give it away."""
        if is_code(room_name):
            now_ms = self._turns.steady()
            if not self._unknown_codes.covers(1, now_ms):
                raise TryLater("the server is busy with other people's room codes")
            if room_name not in self.by_name:
                self._unknown_codes.spend(1, now_ms)

    def _own_place(self, visitor: Visitor, hello: Hello, name: str) -> tuple[Room, Member] | None:
        room = None if hello.clock_only else self.by_name.get(name)
        if room is None or (member := room.member_for(visitor)) is None:
            return None
        del self.members[member.resume_token]
        room.hand_over(member)
        return room, member

    def _new_place(self, visitor: Visitor, hello: Hello, name: str) -> tuple[Room, Member]:
        if abandoned := self.members.get(hello.abandon or ""):  # the client gave up before we did
            self.dismiss(*abandoned, LOST)
        if len(self.members) >= (most := self.limits.connections):
            raise Rejection(Ending.FULL, f"the server is full: its limit is {most} players")
        if hello.clock_only:  # they get a room of their own, which nobody sees
            room = self._new_room(name)
        else:
            room = self.by_name.get(name) or self._open_room(name, may_create=hello.create)
        if len(room.members) >= (most := self.limits.players):
            raise Rejection(Ending.FULL, f"the room is full: its limit is {most} players")
        return room, room.admit(visitor)

    def _open_room(self, name: str, *, may_create: bool) -> Room:
        if not may_create:
            called = f"there is no room called {name!r}" if name else "there is no game here yet"
            raise Rejection(Ending.NO_SUCH_ROOM, f"{called}: check with the host")
        if len(self.by_name) >= (most := self.limits.rooms):
            empty = [room for room in self.by_name.values() if room.life is Life.EMPTY]
            if not empty:
                raise Rejection(Ending.FULL, f"the server is full: its limit is {most} rooms")
            min(empty, key=lambda room: room.closes_ms).close()
        room = self._new_room(name)
        if game := self.policy.game:
            rules, options = rules_of(game), copy_state(dict(self.policy.options))
            room.match = _match_for(rules)(room, rules, options, self.limits, self._turns)
        self.by_name[name] = room
        return room

    def _new_room(self, name: str) -> Room:
        return Room(name, self.limits, self._turns, self._farewells, self._forget, self._unlist)

    def _unlist(self, room: Room) -> None:
        if self.by_name.get(room.name) is room:
            del self.by_name[room.name]

    def _forget(self, room: Room, member: Member) -> None:
        del self.members[member.resume_token]
        is_ordinary = member.reason in (LEFT, SHUTTING_DOWN, LOST) or member.farewell is not None
        if not (is_ordinary and member.visitor.wants_only_time):
            level = logging.INFO if is_ordinary else logging.WARNING
            log.log(level, "player %d is out of room %r: %s", member.id, room.name, member.reason)


def _match_for(rules: Rules) -> type[Match[Any, Any]]:
    if issubclass(rules.game, RollbackGame):
        return RollbackMatch
    return TurnBasedMatch if rules.is_turn_based else GameMatch
