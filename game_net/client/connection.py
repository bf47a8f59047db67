"""The client's end of the protocol. No I/O.

It is always doing one of: waiting to dial, dialling, waiting for a welcome, running, or nothing
because it has ended. Whatever the game should know goes into the inbox, in order. A driver supplies
timers and sockets and calls in from one thread; `lock` keeps that thread and the game's apart.
"""

import logging
import secrets
import threading
from collections.abc import Callable
from random import Random
from typing import Protocol

from game_net.client.events import Disconnected, OutboxFullError, SessionError, SessionLost
from game_net.client.inbox import CAPACITY_BYTES, Inbox
from game_net.client.outbox import Outbox
from game_net.clock.pinger import Pinger
from game_net.clock.sync import ClockSync
from game_net.clock.timeline import Timeline
from game_net.protocol.limits import (
    HOLD_MS,
    SERVER_FRAME_BYTES,
    printable,
)
from game_net.protocol.link import GOODBYE, REFUSED, TRY_AGAIN, Link
from game_net.protocol.messages import (
    Ack,
    Hello,
    Ping,
    Pong,
    ProtocolError,
    Send,
    Snapshot,
    Welcome,
    check_version,
    decode_from_server,
    encode,
)
from game_net.protocol.stream import weight
from game_net.state.encoding import PLAIN

log = logging.getLogger("game_net.client")

SILENT_MS = 4000.0  # a dozen pings unanswered
FIRST_RETRY_MS, LONGEST_RETRY_MS = 100.0, 2000.0
HEALTHY_MS = 2000.0  # a connection that lasted this long starts the back-off afresh
CLOSED = "the session was closed"


class Driver(Protocol):
    def dial(self) -> None:
        """Open a link, then call the connection's `opened` or `failed`."""

    def later(self, delay_ms: float, callback: Callable[[], None]) -> object: ...

    def soon(self, callback: Callable[[], None]) -> None:
        """Like `later` with no delay, but safe from the game's thread."""


class Connection:
    def __init__(self, driver: Driver, hello: Hello, sync: ClockSync, rng: Random) -> None:
        self.lock = threading.RLock()
        self.inbox = Inbox()
        self.pinger = Pinger(sync, rng)
        self.timeline: Timeline | None = None
        self.problem: str | None = None
        """Why there is no connection."""
        self.ended = False
        self.snapshot_seen = 0
        self.bytes_in = self.bytes_out = 0
        self.awaits_pong = self.has_new_sample = False
        self.on_news: Callable[[], None] = lambda: None
        """Called when the connection comes, goes or has a message confirmed."""

        self._driver, self._hello, self._rng = driver, hello, rng
        self._sync, self._now = sync, sync.local_now
        self._link: Link | None = None
        self._welcome: Welcome | None = None  # the latest, while our place in the room stands
        self._server_id: str | None = None
        self._knock = secrets.token_urlsafe(16)  # the server knows us by it if a welcome is lost
        self._running = self._flush_planned = False
        self._outbox = Outbox(self._now)
        self._undelivered: list[object] = []  # of the last SessionLost
        self._hello_ping = self._acked = 0
        self._opened_ms = self._heard_ms = 0.0
        self._retry_ms = FIRST_RETRY_MS

    # Called by the game's thread.

    def post(self, message: Send, collections: int, place: str | None) -> None:
        """`place` is the resume token of the place in the room that the game thinks it has."""
        with self.lock:
            if self.ended:
                raise SessionError(f"cannot send, because the session is over: {self.problem}")
            if message.to is not None and not self._holds(place):  # that id may be a stranger's now
                self._undelivered.append(PLAIN.unpack(message.data))
            elif not self._outbox.put_message(message, collections):
                raise OutboxFullError(
                    f"{self._outbox.capacity_bytes >> 20} MiB of messages are waiting to be sent "
                    f"({self.problem or 'the link is too slow'}): send less, or use latest="
                )
        self._plan_flush()

    def post_inputs(self, payload: bytes, place: str | None) -> None:
        """Inputs mean nothing once the place in the room that they were made for is gone."""
        with self.lock:
            if self._holds(place) and not self.ended:
                self._outbox.put(payload)  # if there is no room, the server corrects our prediction
        self._plan_flush()

    def unconfirmed(self) -> list[Send]:
        with self.lock:
            return self._outbox.unconfirmed()

    # Called by the driver.

    def ask_for_ack(self) -> None:
        """Ping out of turn, since an ack comes with each pong."""
        with self.lock:
            if self._running:
                self._flush()
                self.pinger.next_ms = self._now()
                self._send([encode(Ping(self.pinger.poll() or 0))])

    def dial(self) -> None:
        with self.lock:
            if self.ended:
                return
            if self.inbox.full:  # the game has stopped reading, so more would only pile up
                self._driver.later(LONGEST_RETRY_MS, self.dial)
            else:
                self._driver.dial()

    def opened(self, link: Link) -> None:
        with self.lock:
            if self.ended:
                link.close(GOODBYE, "")
                return
            self._link = link
            self._opened_ms = self._heard_ms = self._now()
            self._hello.resume = self._welcome.resume if self._welcome else None
            self._hello.knock = self._knock
            self._hello.received = self._acked = self._outbox.report()
            self.pinger.restart()
            self._hello_ping = self.pinger.poll() or 0  # the hello and its welcome are a first ping
            self._send([encode(self._hello)])
            self._beat(link)

    def received(self, payloads: list[bytes], at_ms: float) -> None:
        with self.lock:
            self._heard_ms = at_ms
            try:
                for payload in payloads:
                    self.bytes_in += len(payload)
                    if self._running:
                        self._handle(payload, at_ms)
                    elif self._link:
                        self._greet(payload, at_ms)
            except ProtocolError as error:
                self.reject(error)
            if self._outbox.owes_ack:
                self._flush()

    def closed(self, code: int, reason: str) -> None:
        with self.lock:
            self._link = None
            reason = printable(reason) or f"the server closed the connection (code {code})"
            self.end(reason) if code == REFUSED else self.failed(reason)

    def failed(self, reason: str, *, hopeless: bool = False) -> None:
        """Try again later, unless it is `hopeless` and this address has never worked."""
        with self.lock:
            if self.ended:
                return
            if hopeless and self._server_id is None:
                self.end(reason)
                return
            if self._running and (welcome := self._welcome):
                self._driver.later(welcome.grace_ms, lambda: self._grace_ended(welcome))
                if welcome.resumed or self._now() - self._opened_ms > HEALTHY_MS:
                    self._retry_ms = FIRST_RETRY_MS
            self._hang_up(TRY_AGAIN, reason)
            if self.problem is None:
                log.warning("%s (retrying)", reason)
                self.inbox.put(Disconnected(reason, reconnecting=True), self._now())
            self.problem = reason
            self._driver.later(self._retry_ms * self._rng.uniform(0.5, 1.25), self.dial)
            self._retry_ms = min(2 * self._retry_ms, LONGEST_RETRY_MS)
            self.on_news()

    def end(self, reason: str = CLOSED, code: int = GOODBYE) -> None:
        with self.lock:
            if self.ended:
                return
            reason = printable(reason, 300)
            if reason != CLOSED:
                log.warning("%s", reason)
            self._hang_up(code, reason)
            self.ended, self.problem = True, reason
            self.inbox.put(Disconnected(reason, reconnecting=False), self._now())
            if self.unconfirmed():
                self._lose_place(reason)
            self.on_news()

    def reject(self, error: ProtocolError) -> None:
        self.end(f"the server is not one that we can talk to: {error}", REFUSED)

    # Inside.

    def _holds(self, place: str | None) -> bool:
        return self._welcome is not None and self._welcome.resume == place

    def _plan_flush(self) -> None:
        if self._running and not self._flush_planned:
            self._flush_planned = True
            self._driver.soon(self._flush)

    def _greet(self, payload: bytes, at_ms: float) -> None:
        check_version(payload, "server")
        welcome = decode_from_server(payload)
        if not isinstance(welcome, Welcome) or (welcome.resumed and not self._welcome):
            raise ProtocolError("its first message was not the welcome that we asked for")
        if welcome.resumed:
            self._outbox.resume(welcome.received)
        elif self._welcome:
            restarted = welcome.server != self._server_id
            self._lose_place(
                "the server restarted" if restarted else "the server gave up our place"
            )
        if self._server_id not in (None, welcome.server):
            self._sync.restart()
        self._server_id, self._welcome = welcome.server, welcome
        self.pinger.pong(
            self._hello_ping, welcome.received_ms, welcome.replied_ms, arrived_ms=at_ms
        )
        if not self._sync.count:
            self.failed("the server's clock gave impossible times")
            return
        self.timeline = self.timeline or Timeline(self._sync)
        self._running, self.problem = True, None
        self.inbox.put(welcome, at_ms, weight(payload))
        self.on_news()
        self._flush()

    def _handle(self, payload: bytes, at_ms: float) -> None:
        message = decode_from_server(payload)
        if isinstance(message, Pong):
            self.awaits_pong, self.has_new_sample = False, True
            self.pinger.pong(
                message.number, message.received_ms, message.replied_ms, arrived_ms=at_ms
            )
        elif isinstance(message, Ack):
            self._outbox.acknowledge(message.received)
            self._flush()
            self.on_news()
        elif isinstance(message, Welcome):
            raise ProtocolError("it sent a second welcome")
        elif self.inbox.bytes > CAPACITY_BYTES + 4 * SERVER_FRAME_BYTES:
            raise ProtocolError("it keeps sending what we have not asked for")
        else:
            if not isinstance(message, Snapshot):
                self._outbox.count_received(payload)
            self.inbox.put(message, at_ms, weight(payload))

    def _beat(self, link: Link) -> None:
        with self.lock:
            if link is not self._link:
                return
            if self._now() - self._heard_ms > SILENT_MS:
                self.failed(f"the server has not answered for {SILENT_MS / 1000:g} s")
                return
            if self._running:
                # A reply that is held for a random time cannot lock on to our frames, during which
                # the game may keep this thread from stamping it.
                if (number := self.pinger.poll()) is not None:
                    hold_ms = self._rng.randint(0, int(HOLD_MS))
                    self.awaits_pong = True
                    self._send([encode(Ping(number, hold_ms)), self._ack()])
                self._flush()
            wait_ms = max(1.0, self.pinger.next_ms - self._now())
            self._driver.later(wait_ms if self._running else HOLD_MS, lambda: self._beat(link))

    def _ack(self) -> bytes:
        if not self.inbox.full:  # withholding it makes the server hold the backlog
            self._acked = self._outbox.report()
        return encode(Ack(self._acked, self.snapshot_seen))

    def _flush(self) -> None:
        with self.lock:
            self._flush_planned = False
            if self._running:
                payloads = self._outbox.take()
                if self._outbox.owes_ack and not self.inbox.full:
                    payloads.append(self._ack())
                self._send(payloads)

    def _send(self, payloads: list[bytes]) -> None:
        if self._link and payloads:
            self._link.send(payloads)
            self.bytes_out += sum(map(len, payloads))

    def _hang_up(self, code: int, reason: str) -> None:
        link, self._link = self._link, None
        self._running = self.awaits_pong = False
        if link:
            link.close(code, reason)

    def _grace_ended(self, welcome: Welcome) -> None:
        with self.lock:
            if self._welcome is welcome and not self.ended:
                if self._link:  # its hello asks to resume, which we no longer can
                    self.failed(self.problem or "")
                self._lose_place(f"no connection for {welcome.grace_ms / 1000:g} s")

    def _lose_place(self, reason: str) -> None:
        self._undelivered = [PLAIN.unpack(message.data) for message in self.unconfirmed()]
        self.inbox.put(SessionLost(reason, self._undelivered), self._now())
        self._hello.abandon = self._welcome.resume if self._welcome else None
        self._welcome, self._outbox = None, Outbox(self._now)
        self._acked = self.snapshot_seen = 0
        self._knock = secrets.token_urlsafe(16)
