"""All of a server's rooms: who may come in, and where they go."""

import logging
import secrets
from enum import Enum, auto

from game_net.errors import ProtocolError
from game_net.game.rollback import RollbackGame
from game_net.game.rules import rules_of
from game_net.protocol.messages import Hello
from game_net.protocol.text import printable
from game_net.server.game_match import GameMatch
from game_net.server.member import Member, Presence
from game_net.server.policy import Policy
from game_net.server.rollback_match import RollbackMatch
from game_net.server.room import Room
from game_net.server.turns import Turns

log = logging.getLogger("game_net.server")

LEFT, SHUTTING_DOWN = "left", "the server is shutting down"
_ORDINARY_REASONS = (LEFT, SHUTTING_DOWN, "lost their connection")


class Stage(Enum):
    SERVING = auto()
    STOPPING = auto()  # players may still come back for their last messages
    STOPPED = auto()


class Rooms:
    def __init__(self, policy: Policy, turns: Turns) -> None:
        self.stage = Stage.SERVING
        self.server_id = secrets.token_hex(8)
        self.by_name: dict[str, Room] = {}
        self.members: dict[str, tuple[Room, Member]] = {}
        """By resume token."""
        self._policy, self.limits, self._turns = policy, policy.limits, turns

    def find_returning(self, hello: Hello, room_name: str) -> tuple[Room, Member] | None:
        """The player whom a hello resumes, or made before but never got the welcome for."""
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
        """Make a new player. Raises ProtocolError to refuse."""
        if abandoned := self.members.get(hello.abandon or ""):  # the client gave up before we did
            self.dismiss(*abandoned, "lost their connection")
        name = printable(hello.name)
        self._policy.check_access(hello.token, name, room_name)
        if len(self.members) >= (most := self.limits.connections):
            raise ProtocolError(f"the server is full: its limit is {most} players")
        # Someone who wants only the time gets a room of their own, which nobody sees.
        room = self._new_room(room_name) if hello.clock_only else self._room_for(hello, room_name)
        member = room.admit(name)
        self.members[member.resume_token], member.join_key = (room, member), hello.join_key
        if not hello.clock_only:
            log.info("player %d (%r) joined room %r", member.id, name, room_name)
        if room.match and hello.game:
            room.match.join(member)
        return room, member

    def dismiss(self, room: Room, member: Member, reason: str) -> None:
        """Remove a player at once."""
        member.leave(reason)
        room.remove(member)

    def _room_for(self, hello: Hello, name: str) -> Room:
        self._policy.check_game(hello.game)
        room = self.by_name.get(name)
        if room is None:
            if len(self.by_name) >= (most := self.limits.rooms):
                raise ProtocolError(f"the server is full: its limit is {most} rooms")
            room = self._new_room(name)
            if game := self._policy.game:
                kind = RollbackMatch if issubclass(game, RollbackGame) else GameMatch
                room.match = kind(name, room.members, rules_of(game), self.limits, self._turns)
            self.by_name[name] = room
        if len(room.members) >= (most := self.limits.players):
            raise ProtocolError(f"the room is full: its limit is {most} players")
        return room

    def _new_room(self, name: str) -> Room:
        return Room(name, self.limits, self._turns, self._forget)

    def _forget(self, room: Room, member: Member) -> None:
        del self.members[member.resume_token]
        is_listed = self.by_name.get(room.name) is room
        is_ordinary = member.reason in _ORDINARY_REASONS
        if is_listed or not is_ordinary:
            level = logging.INFO if is_ordinary else logging.WARNING
            log.log(level, "player %d is out of room %r: %s", member.id, room.name, member.reason)
        if is_listed and not room.members:
            del self.by_name[room.name]
