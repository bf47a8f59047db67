"""The whole server as a state machine: who may come in, where they go and when they leave."""

import hmac
import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from game_net.game.game import Game
from game_net.game.rules import rules_of
from game_net.protocol.limits import printable
from game_net.protocol.link import GOING_AWAY, REFUSED, Later, Link
from game_net.protocol.messages import Hello, ProtocolError
from game_net.server.limits import Limits
from game_net.server.match import Match
from game_net.server.member import Member
from game_net.server.peer import Peer
from game_net.server.room import Room

log = logging.getLogger("game_net.server")

SWEEP_MS = 250.0
SHUTTING_DOWN = "the server is shutting down"

Authenticate = Callable[[str | None, str, str], bool]
"""Given a client's token, name and room, says whether they may join."""


@dataclass(frozen=True)
class Policy:
    """What a server runs, and for whom."""

    game: type[Game] | None = None
    token: str | None = field(default=None, repr=False)
    authenticate: Authenticate | None = None
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        if self.game is not None:
            rules_of(self.game)  # a mistake in the class is reported now, not at the first join
        if self.token == "":
            raise ValueError("the token is empty: give a real one, or none to let anyone in")


class Hub:
    """`now` is the shared clock, which may jump. `steady` times everything else."""

    def __init__(
        self, policy: Policy, now: Callable[[], float], steady: Callable[[], float], later: Later
    ) -> None:
        self.now, self.steady, self.later, self.limits = now, steady, later, policy.limits
        self.id = secrets.token_hex(8)
        self.rooms: dict[str, Room] = {}
        self.members: dict[str, Member] = {}  # by resume token
        # Dicts, as sets that keep their order, so that a simulation repeats exactly.
        self.peers: dict[Peer, None] = {}
        self.to_flush: dict[Member, None] = {}
        self._policy = policy
        self._rules = rules_of(policy.game) if policy.game else None
        self._running = True
        later(SWEEP_MS, self._sweep)

    def accept(self, link: Link, room_name: str) -> Peer:
        peer = Peer(self, link, room_name)
        self.peers[peer] = None
        return peer

    def admit(self, hello: Hello, room_name: str) -> tuple[Member, bool]:
        """The member that a hello makes, or resumes (True). Raises ProtocolError to refuse."""
        member = self.members.get(hello.resume or "")
        if member and member.room.name == room_name:
            return self._take_back(member, hello.received), True
        if room_name in self.rooms and (member := self.rooms[room_name].who_knocked(hello.knock)):
            return self._take_back(member, 0), False  # our first welcome never arrived

        if ghost := self.members.get(hello.abandon or ""):  # the client gave up before we did
            self.dismiss(ghost, "lost their connection")
        name = printable(hello.name)
        self._check_access(hello.token, name, room_name)
        if len(self.members) >= self.limits.connections:
            raise ProtocolError(
                f"the server is full: its limit is {self.limits.connections} players"
            )
        # Someone who wants only the time gets a room of their own, which nobody sees.
        room = Room(self, room_name) if hello.clock_only else self._room_for(hello, room_name)
        member = room.admit(name)
        self.members[member.token], member.knock = member, hello.knock
        if not hello.clock_only:
            log.info("player %d (%r) joined room %r", member.id, name, room_name)
        if room.match and hello.game:
            room.match.join(member)
        return member, False

    def dismiss(self, member: Member, reason: str) -> None:
        if self.members.pop(member.token, None) is None:
            return
        room = member.room
        listed = self.rooms.get(room.name) is room
        if listed or member.doom:
            level = logging.WARNING if member.doom else logging.INFO
            log.log(level, "player %d is out of room %r: %s", member.id, room.name, reason)
        if member.peer:
            member.peer.close(REFUSED, reason)
        room.remove(member, reason)
        if listed and not room.members:
            del self.rooms[room.name]

    def flush(self) -> None:
        """Send what has been posted. Every way into the state machine ends with this."""
        while self.to_flush:
            members, self.to_flush = self.to_flush, {}
            for member in members:
                if member.doom:
                    self.dismiss(member, member.doom)
                elif member.peer:
                    member.peer.flush()

    def stop(self) -> None:
        self._running = False
        for peer in list(self.peers):
            peer.close(GOING_AWAY, SHUTTING_DOWN)
        for member in list(self.members.values()):
            self.dismiss(member, SHUTTING_DOWN)

    def _take_back(self, member: Member, received: int) -> Member:
        member.stream.resume(received)
        if member.room.match:
            member.room.match.resume(member)
        log.info("player %d of room %r is back", member.id, member.room.name)
        return member

    def _check_access(self, token: str | None, name: str, room_name: str) -> None:
        expected, authenticate = self._policy.token, self._policy.authenticate
        if expected and not hmac.compare_digest((token or "").encode(), expected.encode()):
            raise ProtocolError("the token is wrong or missing: ask the host for it")
        try:
            # Only True lets them in: an `async def` hook would return something truthy for anyone.
            allowed = authenticate is None or authenticate(token, name, room_name) is True
        except Exception:
            log.exception("the authenticate hook failed")
            allowed = False
        if not allowed:
            raise ProtocolError("the server did not accept this player's token or name")

    def _room_for(self, hello: Hello, name: str) -> Room:
        served = self._rules.identity if self._rules else "no game"
        if hello.game not in (None, served):
            raise ProtocolError(
                f"the server runs {served}, not {hello.game[:40]}: use the same Game on both"
            )
        room = self.rooms.get(name)
        if room is None:
            if len(self.rooms) >= self.limits.rooms:
                raise ProtocolError(f"the server is full: its limit is {self.limits.rooms} rooms")
            room = Room(self, name)
            if self._rules:
                room.match = Match(room, self._rules)
            self.rooms[name] = room
        if len(room.members) >= self.limits.players:
            raise ProtocolError(f"the room is full: its limit is {self.limits.players} players")
        return room

    def _sweep(self) -> None:
        if not self._running:
            return
        self.later(SWEEP_MS, self._sweep)
        now = self.steady()
        for peer in list(self.peers):
            peer.check_alive(now)
        for member in list(self.members.values()):
            if member.peer is None and now - member.away_since_ms > self.limits.grace_s * 1000:
                self.dismiss(member, "lost their connection")
        self.flush()
