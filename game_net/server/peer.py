"""The server's end of one connection. No I/O."""

import logging
import secrets
import weakref
from functools import partial

from game_net.errors import ProtocolError
from game_net.protocol.braid import Braid
from game_net.protocol.channel import (
    FINAL_CODES,
    GOING_AWAY,
    GOODBYE,
    NO_CODE,
    REFUSED,
    TRY_AGAIN,
    Channel,
)
from game_net.protocol.endings import Rejection, ending_named, ending_of
from game_net.protocol.limits import BYTES_TAKEN, REASON_CHARS, Allowance
from game_net.protocol.messages import (
    VERSION,
    Ack,
    Bundle,
    Command,
    Farewell,
    Hello,
    Inputs,
    Part,
    Ping,
    Pong,
    Send,
    Welcome,
    check_version,
    decode_from_client,
)
from game_net.protocol.stream import weight
from game_net.protocol.text import printable, without_queries
from game_net.server.member import LEFT, PATIENCE_MS, Member
from game_net.server.room import Room
from game_net.server.rooms import SHUTTING_DOWN, Rooms, Stage, TryLater
from game_net.server.side_door import Main, SideDoor
from game_net.server.turns import Turns
from game_net.state.msgpack import encode

log = logging.getLogger("game_net.server")

SILENT_MS = 5000.0  # a client pings several times a second
HEARTBEAT_MS = 1000.0  # for a client whose pings are stuck behind a long upload
PLAIN_INPUTS_BYTES = 256  # at the most messages a second, these cannot hold too many lists
OVER_THE_RATE = "over the rate limit: 3,072 messages or 1.5 MiB a second"


class Peer:
    """A `Listener` for the socket, and a `Channel` for the braid of the member that it greets."""

    def __init__(
        self, channel: Channel, room_name: str, rooms: Rooms, sides: SideDoor, turns: Turns
    ) -> None:
        self.place: tuple[Room, Member] | None = None
        """None before the hello, after the end, and for a side connection."""
        self.main: Main | None = None
        """For a side connection: the one that it helps."""
        self.room_name = room_name
        self.braid = Braid(weakref.proxy(self), turns.steady, turns.later)
        self._rooms, self._sides, self._turns = rooms, sides, turns
        self._channel: Channel | None = channel
        self._takes_notices, self._side_key = False, secrets.token_urlsafe(18)
        self._opened_ms = self._heard_ms = self._ponged_ms = self._turns.steady()
        self._allowance = Allowance(BYTES_TAKEN, self._opened_ms)
        self._bundled_allowance = Allowance(BYTES_TAKEN, self._opened_ms)

    @property
    def is_open(self) -> bool:
        return self._channel is not None

    def received(self, payloads: list[bytes], at_ms: float) -> None:
        self._heard_ms = now_ms = self._turns.steady()
        try:
            for payload in payloads:
                if not self._allowance.spend(len(payload), now_ms):
                    raise ProtocolError(OVER_THE_RATE)
                if self.place:
                    self._handle(payload, at_ms, now_ms, is_bundled=False)
                elif self.main:
                    self._pass_to_main(self.main, payload, at_ms)
                elif self._channel:
                    self._greet(payload, at_ms)
        except TryLater as error:
            self.close(TRY_AGAIN, str(error))
        except ProtocolError as error:
            self._refuse(error)
        if self.place:
            self.place[0].heard_from(self.place[1], now_ms)

    def take_bundle(self, bundle: Bundle, at_ms: float) -> None:
        """From this connection, or from one of its sides."""
        now_ms = self._turns.steady()
        try:
            for payload in self.braid.unbraid.take(bundle, now_ms):
                if not self._bundled_allowance.spend(len(payload), now_ms):
                    raise ProtocolError(OVER_THE_RATE)
                if self.place:
                    self._handle(payload, at_ms, now_ms, is_bundled=True)
        except ProtocolError as error:
            self._refuse(error)
        if self.place:
            self.place[0].heard_from(self.place[1], now_ms)

    def closed(self, code: int, reason: str) -> None:
        self._channel = None
        if self.place is None:
            self.close(code, reason)
            return
        room, member = self.place
        if code in (GOODBYE, NO_CODE):
            member.leave(LEFT)
        elif code in FINAL_CODES:
            member.leave(printable(without_queries(reason)) or f"closed with code {code}")
        else:
            log.info("player %d of room %r lost their connection", member.id, room.name)
            member.hang_up(code, reason)

    def send(self, payloads: list[bytes]) -> None:
        if self._channel:
            self._channel.send(payloads)

    def close(self, code: int, reason: str) -> None:
        channel, self._channel, self.place = self._channel, None, None
        main, self.main = self.main, None
        self._sides.forget(self._side_key, self)
        if main:
            main.braid.remove(self)
        if channel:
            channel.close(code, reason)

    def shut_down(self) -> None:
        if self.place and (farewell := self.place[1].farewell):
            self.place[1].say_farewell(farewell)
        self.close(GOING_AWAY, SHUTTING_DOWN)

    def check_alive(self, now_ms: float) -> None:
        if self.main:
            if now_ms - self._heard_ms > SILENT_MS:
                self.close(TRY_AGAIN, "the client went silent")
        elif self.place is None:
            if now_ms - self._opened_ms > (hello_s := self._rooms.limits.hello_s) * 1000:
                self.close(TRY_AGAIN, f"no hello within {hello_s:g} s")
        elif self.place[1].farewell and self.place[1].idle_ms(now_ms) > PATIENCE_MS:
            self.shut_down()
        elif now_ms - self._heard_ms > SILENT_MS:
            self.place[1].hang_up(TRY_AGAIN, "the client went silent")
        elif now_ms - self._ponged_ms > HEARTBEAT_MS:
            self.braid.send([self.place[1].ack()])

    def _greet(self, payload: bytes, at_ms: float) -> None:
        check_version(payload, "client")
        hello = decode_from_client(payload)
        if not isinstance(hello, Hello):
            raise ProtocolError("the first message must be a hello")
        self._takes_notices = hello.notices
        if hello.side is not None:
            self.main = self._sides.admit(self, hello.side, self.room_name)
            self.main.braid.add(self)
        elif hello.list_rooms:
            self.send([encode(self._rooms.listing(hello))])
            self.close(GOODBYE, "")
        else:
            self._welcome(hello, at_ms)

    def _welcome(self, hello: Hello, at_ms: float) -> None:
        place = self._rooms.find_returning(hello, self.room_name)
        if place is None and self._rooms.stage is not Stage.SERVING:
            self.close(GOING_AWAY, SHUTTING_DOWN)
            return
        room, member = place or self._rooms.admit(hello, self.room_name)
        if member.farewell:  # the game put them out as they came in
            raise Rejection(ending_named(member.farewell.code), member.farewell.reason)
        resumed = hello.resume == member.resume_token
        member.connect(self.braid, hello.received if resumed else 0, in_parts=hello.parts)
        self.place, limits = (room, member), self._rooms.limits
        if room.match:
            room.match.connected(member)
        welcome = Welcome(
            version=VERSION,
            received_ms=at_ms,
            replied_ms=self._turns.now(),
            server=self._rooms.server_id,
            id=member.id,
            players=[] if resumed else member.first_roster,
            resume=member.resume_token,
            resumed=resumed,
            received=member.incoming.count,
            grace_ms=limits.grace_s * 1000,
            parts=hello.parts,
            latest_bytes=int(limits.latest_bytes),
            is_dedicated=self._rooms.policy.is_dedicated,
            side_key=self._side_key,
        )
        self._sides.expect(self._side_key, self)
        self.send([encode(welcome)])
        member.flush_soon()

    def _pass_to_main(self, main: Main, payload: bytes, at_ms: float) -> None:
        if not isinstance(bundle := decode_from_client(payload), Bundle):
            raise ProtocolError("a side connection carries only bundles")
        main.take_bundle(bundle, at_ms)

    def _handle(self, payload: bytes, at_ms: float, now_ms: float, is_bundled: bool) -> None:
        """`at_ms` is on the shared clock, and `now_ms` on the steady one."""
        assert self.place is not None
        room, member = self.place
        member.join_key = None
        message = decode_from_client(payload)
        if type(message) is Inputs and room.match and not member.farewell:  # nearly all are
            if len(payload) > PLAIN_INPUTS_BYTES:
                member.intake.charge(len(payload) // 8, now_ms)  # lists that it may hold
            room.match.take_inputs(member, message, now_ms)
            return
        match message:
            case Inputs() | Send() | Command() | Part() if member.farewell:
                pass
            case Inputs():
                raise ProtocolError("this room has no game to take inputs")
            case Ack():
                room.take_ack(member, message)
            case Ping(number, hold_ms) if hold_ms:
                self._turns.later(hold_ms, partial(self._pong, number, at_ms))
            case Ping(number):
                self._pong(number, at_ms)
            case Bundle() if not is_bundled:
                self.take_bundle(message, at_ms)
            case Bundle():
                raise ProtocolError("a bundle inside a bundle")
            case Hello():
                raise ProtocolError("a second hello")
            case _:
                self._take_reliable(room, member, message, payload)

    def _take_reliable(self, room: Room, member: Member, message: object, payload: bytes) -> None:
        member.incoming.arrived(payload)
        if member.incoming.owes_ack:
            member.flush_soon()
        if isinstance(message, Part):
            if (whole := member.incoming.add_part(message)) is None:
                return
            message, payload = decode_from_client(whole), whole
        if not isinstance(message, Send | Command):
            raise ProtocolError("only a Send or a Command may come in parts")
        if self._rooms.stage is Stage.SERVING:
            room.post.take(member, message, weight(payload))

    def _pong(self, number: int, received_ms: float) -> None:
        if self.place:
            self._ponged_ms = self._turns.steady()
            ack = self.place[1].ack()  # first, so that the pong's stamp is the last thing done
            self.braid.send([ack], encode(Pong(number, received_ms, self._turns.now())))

    def _refuse(self, error: ProtocolError) -> None:
        reason = printable(str(error), REASON_CHARS)
        if self._takes_notices:
            self.send([encode(Farewell(ending_of(error), reason))])
        if self.place:
            self.place[1].leave(reason)
        elif self._channel:
            log.warning("refused a client of room %r: %s", self.room_name, reason)
            self.close(REFUSED, reason)
