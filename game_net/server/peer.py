"""The server's end of one connection. No I/O."""

import logging
from typing import TYPE_CHECKING

from game_net.protocol.limits import BYTES_TAKEN, COLLECTIONS_TAKEN, Allowance, printable
from game_net.protocol.link import GOING_AWAY, GOODBYE, REFUSED, TRY_AGAIN, Link
from game_net.protocol.messages import (
    VERSION,
    Ack,
    Hello,
    Inputs,
    Ping,
    Pong,
    ProtocolError,
    Send,
    Welcome,
    check_version,
    decode_from_client,
    encode,
)
from game_net.server.member import Member
from game_net.state.encoding import Codec

if TYPE_CHECKING:
    from game_net.server.hub import Hub

log = logging.getLogger("game_net.server")

SILENT_MS = 5000.0  # a client pings several times a second
HEARTBEAT_MS = 1000.0  # for a client whose pings are stuck behind a long upload
_NO_CODE = 1005  # a browser's plain `close()`


class Peer:
    def __init__(self, hub: "Hub", link: Link, room_name: str) -> None:
        self.member: Member | None = None
        self._hub, self._room_name = hub, room_name
        self._link: Link | None = link
        self._opened_ms = self._heard_ms = self._ponged_ms = hub.steady()
        self._allowance = Allowance(BYTES_TAKEN, self._opened_ms)
        self._codec, self._decoding = Codec(), Allowance(COLLECTIONS_TAKEN, self._opened_ms)

    def received(self, payloads: list[bytes], at_ms: float) -> None:
        now = self._heard_ms = self._hub.steady()
        try:
            for payload in payloads:
                if self._link is None or (self.member and self.member.doom):
                    break
                if not self._allowance.spend(len(payload), now):
                    raise ProtocolError("over the rate limit: 3,072 messages or 1.5 MiB a second")
                if self.member:
                    self._handle(self.member, payload, at_ms)
                else:
                    self._greet(payload, at_ms)
        except ProtocolError as error:
            self._refuse(printable(str(error)))
        if self.member and self.member.stream.owes_ack:
            self.flush(_ack(self.member))
        self._hub.flush()

    def closed(self, code: int, reason: str) -> None:
        member = self._detach()
        if member and code in (GOODBYE, GOING_AWAY, _NO_CODE):
            self._hub.dismiss(member, "left")
        elif member and code == REFUSED:
            self._hub.dismiss(member, printable(reason))
        elif member:
            log.info("player %d of room %r lost their connection", member.id, member.room.name)
        self._hub.flush()

    def close(self, code: int, reason: str) -> None:
        if link := self._link:
            self._detach()
            link.close(code, reason)

    def flush(self, *first: bytes) -> None:
        """Send these, then what waits in the player's outbox, in one write."""
        if self._link and self.member and (payloads := [*first, *self.member.stream.take()]):
            self._link.send(payloads)

    def check_alive(self, now_ms: float) -> None:
        if self.member is None:
            if now_ms - self._opened_ms > self._hub.limits.hello_s * 1000:
                self.close(TRY_AGAIN, f"no hello within {self._hub.limits.hello_s:g} s")
        elif now_ms - self._heard_ms > SILENT_MS:
            self.close(TRY_AGAIN, "the client went silent")
        elif now_ms - self._ponged_ms > HEARTBEAT_MS:
            self.flush(_ack(self.member))

    def _greet(self, payload: bytes, at_ms: float) -> None:
        check_version(payload, "client")
        hello = decode_from_client(payload)
        if not isinstance(hello, Hello):
            raise ProtocolError("the first message must be a hello")
        member, resumed = self._hub.admit(hello, self._room_name)
        if member.peer:
            member.peer.close(TRY_AGAIN, "the player connected again")
        self.member, member.peer = member, self
        welcome = Welcome(
            version=VERSION,
            received_ms=at_ms,
            replied_ms=self._hub.now(),
            server=self._hub.id,
            id=member.id,
            players=[] if resumed else member.first_roster,
            resume=member.token,
            resumed=resumed,
            received=member.stream.report(),
            grace_ms=self._hub.limits.grace_s * 1000,
        )
        if not member.doom:
            self.flush(encode(welcome))

    def _handle(self, member: Member, payload: bytes, at_ms: float) -> None:
        message, match = decode_from_client(payload), member.room.match
        member.knock = None
        if isinstance(message, Inputs):
            if match is None:
                raise ProtocolError("this room has no game to take inputs")
            self._charge_for_decoding(len(payload) // 4)  # the most inputs that it could hold
            member.stream.count_received(payload)
            match.take_inputs(member, message)
        elif isinstance(message, Send):
            self._codec.collections = 0
            self._codec.unpack(message.data)  # what passes here cannot upset a receiver
            self._charge_for_decoding(self._codec.collections)
            member.stream.count_received(payload)
            member.room.relay(member, message)
        elif isinstance(message, Ack):
            member.stream.acknowledge(message.received)
            if match:
                match.saw_snapshot(member, message.snapshot)
            self._hub.to_flush[member] = None
        elif isinstance(message, Ping) and message.hold_ms:
            self._hub.later(message.hold_ms, lambda: self._pong(message.number, at_ms))
        elif isinstance(message, Ping):
            self._pong(message.number, at_ms)
        else:
            raise ProtocolError("a second hello")

    def _charge_for_decoding(self, collections: int) -> None:
        if not self._decoding.spend(collections, self._heard_ms):
            raise ProtocolError("over the rate limit: 100,000 lists and dicts a second")

    def _pong(self, number: int, received_ms: float) -> None:
        if self.member and self._link:
            self._ponged_ms = self._hub.steady()
            ack = _ack(self.member)  # first, so that the pong's stamp is the last thing done
            self._link.send([encode(Pong(number, received_ms, self._hub.now())), ack])

    def _refuse(self, reason: str) -> None:
        if self.member:
            self.member.condemn(reason)
        else:
            log.warning("refused a client of room %r: %s", self._room_name, reason)
            self.close(REFUSED, reason)

    def _detach(self) -> Member | None:
        member, self.member, self._link = self.member, None, None
        self._hub.peers.pop(self, None)
        if member:
            member.peer, member.away_since_ms = None, self._hub.steady()
        return member


def _ack(member: Member) -> bytes:
    return encode(Ack(member.stream.report()))
