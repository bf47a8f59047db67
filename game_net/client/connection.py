"""The client's end of the protocol. No I/O and no lock.

    WAITING  --dial-->  DIALLING  --opened-->  GREETING  --a welcome-->  RUNNING
       ^                    |                      |                        |
       +--------------------+-------failed---------+------------------------+

`end` leads from any phase to ENDED. Whatever the game should know goes into the inbox, in order. A
driver supplies timers and sockets, and sees to it that one call is in here at a time.
"""

import logging
import math
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from random import Random
from typing import Any

from game_net.client.events import Disconnected, SessionLost
from game_net.client.inbox import Inbox
from game_net.client.line import Line, Traffic
from game_net.client.membership import Membership
from game_net.client.sides import Sides
from game_net.client.stalls import StallWatch, Verdict
from game_net.client.timekeeper import Timekeeper
from game_net.clock.sync import ClockSync
from game_net.errors import ProtocolError, SessionError
from game_net.protocol.braid import Braid
from game_net.protocol.channel import (
    FINAL_CODES,
    GOODBYE,
    REFUSED,
    TRY_AGAIN,
    Channel,
    Driver,
    Failure,
)
from game_net.protocol.endings import Ending, ending_named, ending_of
from game_net.protocol.limits import HOLD_MS, REASON_CHARS
from game_net.protocol.messages import (
    Ack,
    Bundle,
    Command,
    Farewell,
    Hello,
    Move,
    Part,
    Ping,
    Pong,
    Relay,
    Reliable,
    Send,
    Snapshot,
    Welcome,
    check_version,
    decode_from_server,
)
from game_net.protocol.stream import weight
from game_net.protocol.text import printable, without_queries
from game_net.state.msgpack import encode

log = logging.getLogger("game_net.client")

SILENT_MS = 4000.0  # a dozen pings unanswered
FIRST_RETRY_MS, LONGEST_RETRY_MS = 100.0, 2000.0
HEALTHY_MS = 2000.0  # a connection that lasted this long starts the back-off afresh
ACK_DELAY_MS = 4.0  # so that a fast download's acks stay well within the rate limit
DIALS_FOR_A_HOST = 15  # about half a minute's worth. A dedicated server is dialled for ever
CLOSED, HOST_LEFT = "the session was closed", "the host has left, or cannot be reached"


class Phase(Enum):
    WAITING = auto()
    DIALLING = auto()
    GREETING = auto()
    RUNNING = auto()
    ENDED = auto()


class Connection:
    """A `Caller`. `unpack` turns a `Send` or `Command` back into what the game gave."""

    def __init__(
        self,
        driver: Driver,
        url: str,
        hello: Hello,
        sync: ClockSync,
        rng: Random,
        unpack: Callable[[Any], object],
    ) -> None:
        self.phase = Phase.WAITING
        self.ending: Ending | None = None
        self.problem: str | None = None
        """Why there is no connection."""
        self.inbox = Inbox()
        self.time = Timekeeper(sync, rng)
        self.traffic = Traffic()
        self.snapshot_seen = 0
        self._driver, self._hello, self._now, self._rng = driver, hello, sync.local_now, rng
        self._url, self._unpack = url, unpack
        self._dials_left = math.inf
        self._line: Line | None = None
        self._braid: Braid | None = None  # around the line, from its welcome on
        self._sides: Sides | None = None
        self._stalls = StallWatch()
        self._membership = Membership(self._now)
        self._inputs: list[bytes] = []
        self._lost = SessionLost("", [])  # the latest
        self._retry_ms = FIRST_RETRY_MS
        self._planned_flushes: set[float] = set()  # their delays

    # For the game.

    @property
    def unconfirmed_bytes(self) -> int:
        return self._membership.outgoing.bytes

    @property
    def connections(self) -> int:
        return 1 + len(braid.sides) if (braid := self._braid) else 0

    def post(self, message: Send | Command, collections: int, known: Welcome | None) -> None:
        """`known` is the last welcome that the game has seen."""
        if self.phase is Phase.ENDED:
            raise SessionError(f"cannot send, because the session is over: {self.problem}")
        is_for_this_room = isinstance(message, Command) or message.to is not None
        if is_for_this_room and known and known.resume != self._membership.resume_token:
            self._lost.undelivered.append(self._unpack(message))  # that room may be gone
        else:
            self._membership.post(message, collections, self.problem)
            if isinstance(message, Send) and message.latest is not None:
                self._stalls.urgent_ms = self._now()
            self._plan_flush(0)

    def post_inputs(self, payloads: list[bytes], known: Welcome | None) -> None:
        """These pass any waiting messages. If they are lost, the game posts them again."""
        if self._braid and known is self._membership.welcome:
            self._inputs += payloads
            self._plan_flush(0)

    # For the driver.

    def dial(self) -> None:
        if self.phase is Phase.WAITING and self.inbox.full:  # more would only pile up
            self._driver.later(LONGEST_RETRY_MS, self.dial)
        elif self.phase is Phase.WAITING:
            self.phase = Phase.DIALLING
            self._driver.dial(self._url, self)

    def opened(self, channel: Channel) -> None:
        if self.phase is not Phase.DIALLING:
            channel.close(GOODBYE, "")
            return
        self.phase, self._line = Phase.GREETING, Line(channel, self.traffic, self._now())
        hello, membership = self._hello, self._membership
        hello.resume, hello.join_key = membership.resume_token, membership.join_key
        hello.received = membership.incoming.count
        self.time.hello_sent()
        self._line.send([encode(hello)])
        self._beat(self._line)

    def received(self, payloads: list[bytes], at_ms: float) -> None:
        if self._line:
            self._line.heard(payloads, at_ms)
        self._receive(payloads, at_ms)

    def closed(self, code: int, reason: str) -> None:
        reason = printable(without_queries(reason))
        reason = reason or f"the server closed the connection (code {code})"
        self.end(reason, Ending.FAULT) if code in FINAL_CODES else self._try_again(reason)

    def failed(self, failure: Failure) -> None:
        self._dials_left -= 1
        if self.time.server_id is None and failure.hopeless:
            self.end(failure.in_full, Ending.WRONG_ADDRESS)
        elif self.time.server_id is None:
            self._try_again(failure.in_full)
        elif self._dials_left <= 0 and self._membership.welcome is None:
            self.end(HOST_LEFT, Ending.HOST_LEFT)
        else:
            self._try_again(
                f"waiting for the host to come back ({failure.address} {failure.cause})"
            )

    def ask_for_ack(self) -> None:
        """Ping out of turn, since an ack comes with each pong."""
        if self.phase is Phase.RUNNING:
            self._send(self.time.ping_now())

    def reject(self, error: ProtocolError) -> None:
        self.end(f"the server is not one that we can talk to: {error}", ending_of(error), REFUSED)

    def end(
        self, reason: str = CLOSED, ending: Ending = Ending.CLOSED, code: int = GOODBYE
    ) -> None:
        if self.phase is Phase.ENDED:
            return
        self.problem = reason = printable(reason, REASON_CHARS)
        self.ending = ending
        if ending is not Ending.CLOSED:
            log.warning("%s", reason)
        self.inbox.put(Disconnected(reason, reconnecting=False), self._now())
        if self.unconfirmed_bytes:
            self._lose_membership(reason)
            log.warning("%d messages may not have arrived", len(self._lost.undelivered))
        self._hang_up(Phase.ENDED, code, reason)  # last: whoever sees ENDED finds its events

    # Inside.

    def _try_again(self, reason: str) -> None:
        if self.phase is Phase.ENDED:
            return
        if self.phase is Phase.RUNNING and self._line and (welcome := self._membership.welcome):
            self._driver.later(welcome.grace_ms, partial(self._grace_ended, welcome))
            if welcome.resumed or self._now() - self._line.opened_ms > HEALTHY_MS:
                self._retry_ms = FIRST_RETRY_MS
        self._hang_up(Phase.WAITING, TRY_AGAIN, reason)
        if self.problem is None:
            log.warning("%s (retrying)", reason)
            self.inbox.put(Disconnected(reason, reconnecting=True), self._now())
        self.problem = reason
        self._driver.later(self._retry_ms * self._rng.uniform(0.5, 1.25), self.dial)
        self._retry_ms = min(2 * self._retry_ms, LONGEST_RETRY_MS)

    def _receive(self, payloads: list[bytes], at_ms: float) -> None:
        try:
            for payload in payloads:
                if self.phase is Phase.RUNNING:
                    self._handle(payload, at_ms)
                elif self.phase is Phase.GREETING:
                    self._greet(payload, at_ms)
        except ProtocolError as error:
            self.reject(error)
        if self._membership.incoming.owes_ack:
            self._plan_flush(ACK_DELAY_MS)

    def _greet(self, payload: bytes, at_ms: float) -> None:
        check_version(payload, "server")
        welcome, was_member = decode_from_server(payload), self._membership.welcome is not None
        if isinstance(welcome, Farewell):
            self._handle(payload, at_ms)
            return
        if not isinstance(welcome, Welcome) or (welcome.resumed and not was_member):
            raise ProtocolError("its first message was not the welcome that we asked for")
        if was_member and not welcome.resumed:
            same = welcome.server == self.time.server_id
            self._lose_membership(
                "the server gave up our place" if same else "the server restarted"
            )
        self.time.welcomed(welcome, at_ms)
        if self.time.timeline is None:
            self._try_again("the server's clock gave impossible times")
            return
        self._membership.enter(welcome)
        self._dials_left = math.inf if welcome.is_dedicated else DIALS_FOR_A_HOST
        self.phase, self.problem = Phase.RUNNING, None
        self._braid_line(welcome)
        self.inbox.put(welcome, at_ms, weight(payload))
        self._send()

    def _braid_line(self, welcome: Welcome) -> None:
        assert self._line is not None
        driver, braid = self._driver, Braid(self._line, self._now, self._driver.later)
        self._braid = braid
        if key := welcome.side_key:
            self._sides = Sides(
                driver, self._url, key, braid, self.traffic, self._now, self._receive
            )
            self._follow_verdict()

    def _follow_verdict(self) -> None:
        if self._sides and self._stalls.verdict is Verdict.ONE_WILL_DO:
            self._sides.close()
        elif self._sides:
            self._sides.keep_open()

    def _handle(self, payload: bytes, at_ms: float, *, is_bundled: bool = False) -> None:
        message, incoming = decode_from_server(payload), self._membership.incoming
        match message:
            case Snapshot() | Move():
                if not self.time.is_leisurely:
                    self._stalls.urgent_ms = at_ms
                self.inbox.put_from_server(message, at_ms, weight(payload))
            case Bundle() if self._braid and not is_bundled:
                for inner in self._braid.unbraid.take(message, at_ms):
                    if self.phase is Phase.RUNNING:
                        self._handle(inner, at_ms, is_bundled=True)
            case Pong() if self._braid:
                self.time.answered(message, at_ms)
                self._stalls.note_ping(self.time.pinger.ping_ms, self._braid.unbraid, at_ms)
                self._follow_verdict()
            case Ack():
                self._membership.outgoing.acknowledge(message, self._now())
                self._send()
            case Farewell(code, reason):
                self.end(reason, ending_named(code))
            case Part():
                self._stalls.bulk_ms = at_ms
                incoming.arrived(payload)
                if (whole := incoming.add_part(message)) is not None:
                    self._take(decode_from_server(whole), weight(whole), at_ms)
            case _:
                incoming.arrived(payload)
                self._take(message, weight(payload), at_ms)

    def _take(self, message: object, size: int, at_ms: float) -> None:
        if not isinstance(message, Reliable):
            raise ProtocolError(f"it sent a {type(message).__name__} out of turn")
        self._membership.incoming.take(size)
        if isinstance(message, Relay) and message.latest is not None:
            self._stalls.urgent_ms = at_ms
        self.inbox.put_from_server(message, at_ms, size)

    def _beat(self, line: Line) -> None:
        if line is not self._line:
            return
        if self._now() - line.heard_ms > SILENT_MS:
            self._try_again(f"the server has not answered for {SILENT_MS / 1000:g} s")
            return
        wait_ms = HOLD_MS
        if self.phase is Phase.RUNNING:
            self._send(self.time.due_ping())
            wait_ms = self.time.pinger.next_ms - self._now()
        self._driver.later(max(1.0, wait_ms), partial(self._beat, line))

    def _plan_flush(self, delay_ms: float) -> None:
        if self._braid and delay_ms not in self._planned_flushes:
            self._planned_flushes.add(delay_ms)
            self._driver.later(delay_ms, partial(self._flush, delay_ms))

    def _flush(self, planned_delay_ms: float) -> None:
        self._planned_flushes.discard(planned_delay_ms)
        self._send()

    def _send(self, ping: Ping | None = None) -> None:
        """Send all that may go now, in one write."""
        if self._braid is None:
            return
        payloads, self._inputs, membership = self._inputs, [], self._membership
        # While the game is not reading, acks are withheld, and so the server keeps the backlog.
        if (ping or membership.incoming.owes_ack) and not self.inbox.full:
            payloads.append(encode(membership.incoming.ack(self.snapshot_seen)))
        if not membership.outgoing.is_all_sent:
            if ping:
                self._stalls.bulk_ms = self._now()
            payloads += membership.take()
        self._braid.send(payloads, encode(ping) if ping else None)

    def _hang_up(self, phase: Phase, code: int, reason: str) -> None:
        channel, sides = self._braid or self._line, self._sides
        self._line = self._braid = self._sides = None
        self._inputs, self.phase = [], phase
        if sides:
            sides.close()
        if channel:
            channel.close(code, reason)

    def _grace_ended(self, welcome: Welcome) -> None:
        if self._membership.welcome is welcome and self.phase is not Phase.ENDED:
            if self.phase is Phase.GREETING:  # its hello asks to resume, which we no longer can
                self._try_again(self.problem or "")
            self._lose_membership(f"no connection for {welcome.grace_ms / 1000:g} s")

    def _lose_membership(self, reason: str) -> None:
        self._lost = SessionLost(reason, list(map(self._unpack, self._membership.undelivered())))
        self.inbox.put(self._lost, self._now())
        self._hello.abandon = self._membership.resume_token
        self._membership, self.snapshot_seen = Membership(self._now), 0
