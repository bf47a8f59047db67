"""The client's side of being one player in a room, which outlasts any one connection."""

import secrets
from collections.abc import Callable

from game_net.errors import OutboxFullError
from game_net.protocol.limits import (
    BYTES_SENT,
    COLLECTIONS_SENT,
    LATEST_BYTES,
    MIB,
    SERVER_FRAME_BYTES,
    Allowance,
    LatestSizes,
)
from game_net.protocol.messages import Command, Send, Welcome, decode_from_client
from game_net.protocol.stream import Incoming, Outgoing, Parcel
from game_net.state.msgpack import encode

OUTBOX_BYTES = 8 * MIB


class Membership:
    """Messages may be queued from the start. It counts for the server from the first `welcome`."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.welcome: Welcome | None = None
        """The latest."""
        self.join_key = secrets.token_urlsafe(16)
        """The server knows us by this if its first welcome is lost."""
        self.outgoing = Outgoing()
        self.incoming = Incoming(SERVER_FRAME_BYTES)
        self._now = now
        self._bytes = Allowance(BYTES_SENT, now())
        self._collections = Allowance(COLLECTIONS_SENT, now())
        self._latest = LatestSizes()

    @property
    def resume_token(self) -> str | None:
        return self.welcome.resume if self.welcome else None

    def enter(self, welcome: Welcome) -> None:
        received = welcome.received if welcome.resumed else 0
        self.outgoing.start_connection(received, in_parts=welcome.parts)
        self.incoming.start_connection()
        self.welcome = welcome

    def post(self, message: Send | Command, collections: int, problem: str | None) -> None:
        """Queue a message, unless the server would refuse it or too much is waiting."""
        sent = message if isinstance(message, Send) and message.latest is not None else None
        replaces = (sent.to, sent.latest) if sent else None
        parcel = Parcel(encode(message), replaces, collections)
        if self.outgoing.bytes + self.outgoing.growth_from(parcel) > OUTBOX_BYTES:
            cause = problem or "the link or another player is too slow"
            raise OutboxFullError(
                f"{OUTBOX_BYTES // MIB} MiB of messages are waiting to be sent ({cause}): "
                "send less, or use latest="
            )
        if sent and sent.latest is not None and sent.to is None:
            limit = (self.welcome and self.welcome.latest_bytes) or LATEST_BYTES
            if not self._latest.keep(sent.latest, len(sent.data), limit):
                raise ValueError(
                    f"the server keeps at most {limit:,} bytes of a player's latest= messages for "
                    f"late joiners, and {len(self._latest.by_key):,} keys fill that: reuse keys"
                )
        self.outgoing.put(parcel)

    def take(self) -> list[bytes]:
        """What may be sent now, at a pace that every server tolerates."""
        return self.outgoing.take(self._now(), self._may_send)

    def undelivered(self) -> list[object]:
        """Each `Send` and `Command` that the server has not confirmed."""
        return [decode_from_client(parcel.payload) for parcel in self.outgoing.undelivered()]

    def _may_send(self, parcel: Parcel) -> bool:
        now, size = self._now(), len(parcel.payload)
        return (
            self._bytes.covers(size, now)
            and self._collections.spend(parcel.collections, now)
            and self._bytes.spend(size, now)
        )
