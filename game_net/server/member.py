"""The server's side of a player in a room, which outlasts any one connection."""

import secrets
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto

from game_net.protocol.channel import REFUSED, TRY_AGAIN, Channel
from game_net.protocol.limits import (
    CLIENT_FRAME_BYTES,
    COMMANDS_RUN,
    KIB,
    STUCK_MS,
    Allowance,
    LatestSizes,
)
from game_net.protocol.messages import GAME, Ack, Farewell
from game_net.protocol.stream import Incoming, Outgoing, Parcel
from game_net.server.intake import Intake
from game_net.server.limits import Limits
from game_net.server.turns import Turns
from game_net.server.visitor import Visitor
from game_net.state.msgpack import encode

SHARE_BYTES = 32 * KIB  # each sender may add this to a full outbox: chat need not wait for bulk
EVENT_OUTBOXES = 3  # a game cannot be slowed, so its events may add this many times the limit
PATIENCE_MS = 3000.0  # for a reader who is getting nowhere with their last messages
LEFT, LOST = "left", "lost their connection"


class Presence(Enum):
    CONNECTED = auto()
    CUT_OFF = auto()  # their place is kept for the grace period
    LEAVING = auto()  # they go as soon as their last messages have been passed on


class Member:
    def __init__(
        self,
        id: int,
        visitor: Visitor,
        limits: Limits,
        turns: Turns,
        attend: Callable[["Member"], None],
    ) -> None:
        """`attend` is the room's job for a member who has messages to pass on, or is leaving."""
        self.id, self.name, self.visitor = id, visitor.name, visitor
        self.join_key: str | None = None
        """From the client's hello, until it shows that it got our welcome."""
        self.first_roster: list[tuple[int, str]] = []
        """The room as it was on joining. The joins and leaves since then are in `outgoing`."""
        self.joined_ms = turns.now()
        self.presence, self.reason = Presence.CUT_OFF, ""
        self.is_away = False
        """As far as the game and the others have been told."""
        self.farewell: Farewell | None = None
        """To say once they have been sent everything else."""
        self.commands = Allowance(COMMANDS_RUN, turns.steady())
        self._limits, self._turns, self._attend = limits, turns, attend
        self._channel: Channel | None = None
        self._begin_session()

    def _begin_session(self) -> None:
        self.resume_token = secrets.token_urlsafe(24)
        self.outgoing, self.incoming = Outgoing(), Incoming(CLIENT_FRAME_BYTES)
        self.intake, self.latest = Intake(self._turns.steady()), LatestSizes()
        self.heard_ms = self._cut_off_ms = self._progress_ms = self._turns.steady()
        self._overflow: Counter[int] = Counter()  # what each sender has added to a full outbox

    # Coming and going.

    def connect(self, channel: Channel, received: int, *, in_parts: bool) -> None:
        self.outgoing.start_connection(received, in_parts=in_parts)
        self.hang_up(TRY_AGAIN, "the player connected again")
        self.incoming.start_connection()
        self.intake = Intake(self._turns.steady())  # what waited there is about to be sent again
        self._channel, self.presence = channel, Presence.CONNECTED

    def start_afresh(self, farewell: Farewell) -> None:
        """End their session, and keep their place for another."""
        self.say_farewell(farewell)
        self._begin_session()

    def hang_up(self, code: int, reason: str) -> None:
        channel, self._channel = self._channel, None
        if self.presence is Presence.CONNECTED:
            self.presence, self._cut_off_ms = Presence.CUT_OFF, self._turns.steady()
        if channel:
            channel.close(code, reason)

    def say_farewell(self, farewell: Farewell) -> None:
        if self.visitor.takes_notices:
            self.send_now(self.ack(), encode(farewell))
        self.hang_up(REFUSED, farewell.reason)

    def leave(self, reason: str) -> None:
        """They have gone, or have to go without another word from the room."""
        self.hang_up(REFUSED, reason)
        self._start_leaving(reason)

    def dismiss(self, farewell: Farewell, reason: str) -> None:
        """Take no more from them, but deliver what they are owed. Others are told `reason`."""
        self.intake = Intake(self._turns.steady())
        if self.presence is not Presence.LEAVING:
            self.farewell = farewell
            self._start_leaving(reason)
            self.flush_soon()
        self.attend_soon()

    def check_in_time(self, now_ms: float) -> None:
        grace_ms = self._limits.grace_s * 1000
        if self.presence is Presence.CUT_OFF and now_ms - self._cut_off_ms > grace_ms:
            self.leave(LOST)
        elif self._is_full and self.idle_ms(now_ms) > STUCK_MS:
            self.leave("fell too far behind in reading messages")

    def _start_leaving(self, reason: str) -> None:
        if self.presence is not Presence.LEAVING:
            self.presence, self.reason = Presence.LEAVING, reason
            self.attend_soon()

    def attend_soon(self) -> None:
        self._turns.add(self._attend, self)

    # Writing to them.

    def idle_ms(self, now_ms: float) -> float:
        """How long it is since they got any further with the messages that wait for them."""
        return now_ms - self._progress_ms

    def has_room_for(self, parcel: Parcel, sender: int) -> bool:
        if not self._is_full or self.presence is Presence.LEAVING:
            return True
        return self._overflow[sender] + self.outgoing.growth_from(parcel) <= SHARE_BYTES

    def post(self, parcel: Parcel, sender: int = GAME) -> None:
        if not self.outgoing.bytes:
            self._progress_ms = self._turns.steady()
        elif self._is_full:
            self._overflow[sender] += self.outgoing.growth_from(parcel)
            if self._overflow[GAME] > EVENT_OUTBOXES * self._limits.outbox_bytes:
                self.leave("fell too far behind in reading the game's events")
        self.outgoing.put(parcel)
        self.flush_soon()

    def acknowledge(self, ack: Ack) -> None:
        now_ms = self._turns.steady()
        if self.outgoing.acknowledge(ack, now_ms):
            self._progress_ms = now_ms
            if not self._is_full:
                self._overflow.clear()
            if self.outgoing.bytes:
                self.flush_soon()

    def send_now(self, *payloads: bytes) -> None:
        """Send these ahead of any waiting messages. Without a connection, they are dropped."""
        if self._channel:
            self._channel.send(list(payloads))

    def ack(self) -> bytes:
        return encode(self.incoming.ack())

    def flush_soon(self) -> None:
        self._turns.add(self._flush)

    def _flush(self) -> None:
        if self._channel:
            payloads = [self.ack()] if self.incoming.owes_ack else []
            if payloads := payloads + self.outgoing.take(self._turns.steady()):
                self._channel.send(payloads)
            if self.farewell and self.outgoing.is_all_sent:
                self.say_farewell(self.farewell)

    @property
    def _is_full(self) -> bool:
        return self.outgoing.bytes > self._limits.outbox_bytes
