"""Messages that arrive exactly once and in order, across any number of connections.

Each end counts the reliable messages that it has taken, and tells the other now and then and on
resuming. The sender keeps a message until that count covers it. Only so much is sent ahead of the
count, so a backlog waits here, where it is bounded and a newer message can replace it, and not in
the kernel, which would hide megabytes.

Where both ends can, a long message travels in parts and a `Window` paces them, so that bulk data
leaves room on the link for everything else.
"""

from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from itertools import count
from typing import NamedTuple

from game_net.errors import ProtocolError
from game_net.protocol.limits import KIB, OVERHEAD_BYTES
from game_net.protocol.messages import Ack, Part
from game_net.protocol.window import LEAST_BYTES, Window
from game_net.state.msgpack import encode

UNACKED_BYTES = 256 * KIB
ACK_EVERY_TAKEN_BYTES = UNACKED_BYTES // 8
ACK_EVERY_ARRIVED_BYTES = LEAST_BYTES // 2
PARTS_IN_WINDOW = 4


class Parcel(NamedTuple):
    """An encoded message on its way."""

    payload: bytes
    replaces: tuple[Hashable, ...] | None = None
    """An unsent parcel with the same value here is dropped for this one."""
    collections: int = 0
    """What it counts for against the rate of lists and dicts."""


def weight(payload: bytes) -> int:
    return len(payload) + OVERHEAD_BYTES


class Outgoing:
    """One end's reliable messages, from being queued until the other end has taken them."""

    def __init__(self) -> None:
        self.bytes = 0
        """The weight of them all."""
        self._waiting: OrderedDict[Hashable, Parcel] = OrderedDict()
        self._unacked: deque[Parcel] = deque()
        self._unacked_bytes = self._acked = 0
        self._unique = count()
        self._window: Window | None = None
        self._rest = memoryview(b"")  # of the message that is going out in parts

    @property
    def is_all_sent(self) -> bool:
        return not (self._waiting or self._rest)

    def growth_from(self, parcel: Parcel) -> int:
        replaced = self._waiting.get(parcel.replaces)
        return weight(parcel.payload) - (weight(replaced.payload) if replaced else 0)

    def put(self, parcel: Parcel) -> None:
        self.bytes += self.growth_from(parcel)
        slot = parcel.replaces or next(self._unique)
        self._waiting[slot] = parcel
        self._waiting.move_to_end(slot)

    def take(
        self, now_ms: float, may_send: Callable[[Parcel], bool] = lambda _: True
    ) -> list[bytes]:
        """What may be sent now."""
        taken, window = [], self._window
        while (window is None or window.is_open) and (self._rest or self._may_start(may_send)):
            taken.append(self._next_payload())
            if window:
                window.sent(len(taken[-1]), now_ms)
        return taken

    def acknowledge(self, ack: Ack, now_ms: float) -> bool:
        """Returns whether the other end has got any further."""
        taken = self._forget_up_to(ack.received)
        arrived = self._window is not None and self._window.arrived(ack.arrived_bytes, now_ms)
        return taken or arrived

    def start_connection(self, received: int, *, in_parts: bool) -> None:
        """Queue again whatever the last connection did not deliver."""
        self._forget_up_to(received)
        undelivered = self.undelivered()
        self._waiting.clear()
        self._unacked.clear()
        self.bytes = self._unacked_bytes = 0
        self._window, self._rest = Window() if in_parts else None, memoryview(b"")
        for parcel in undelivered:
            self.put(parcel)

    def undelivered(self) -> list[Parcel]:
        return [*self._unacked, *self._waiting.values()]

    def _may_start(self, may_send: Callable[[Parcel], bool]) -> bool:
        if not self._waiting or self._unacked_bytes >= UNACKED_BYTES:
            return False
        return may_send(next(iter(self._waiting.values())))

    def _next_payload(self) -> bytes:
        part_bytes = self._window.size // PARTS_IN_WINDOW if self._window else 0
        longest = part_bytes * 3 // 2  # so that no last part is tiny
        if not self._rest:
            _, parcel = self._waiting.popitem(last=False)
            self._unacked.append(parcel)
            self._unacked_bytes += weight(parcel.payload)
            if self._window is None or len(parcel.payload) <= longest:
                return parcel.payload
            self._rest = memoryview(parcel.payload)
        size = part_bytes if len(self._rest) > longest else longest
        data, self._rest = bytes(self._rest[:size]), self._rest[size:]
        return encode(Part(data, last=not self._rest))

    def _forget_up_to(self, received: int) -> bool:
        newly = received - self._acked
        if not 0 <= newly <= len(self._unacked) - bool(self._rest):
            raise ProtocolError("acknowledged messages that were never sent")
        freed = sum(weight(self._unacked.popleft().payload) for _ in range(newly))
        self.bytes -= freed
        self._unacked_bytes -= freed
        self._acked = received
        return newly > 0


class Incoming:
    """The other end's reliable messages: what has arrived, and how many we have taken."""

    def __init__(self, longest_bytes: int) -> None:
        self.count = 0
        self._longest_bytes = longest_bytes
        self.start_connection()

    def start_connection(self) -> None:
        self._parts = bytearray()
        self._arrived_bytes = self._reported_bytes = self._newly_taken_bytes = 0

    def arrived(self, payload: bytes) -> None:
        """Note a message, or a part of one, for the sender's window."""
        self._arrived_bytes += len(payload)

    def add_part(self, part: Part) -> bytes | None:
        """Returns the message once it is whole."""
        self._parts += part.data
        if len(self._parts) > self._longest_bytes:
            raise ProtocolError(f"a message exceeds the limit of {self._longest_bytes:,} bytes")
        if not part.last:
            return None
        whole, self._parts = bytes(self._parts), bytearray()
        return whole

    def take(self, message_weight: int) -> None:
        """Count a message as ours to deliver."""
        self.count += 1
        self._newly_taken_bytes += message_weight

    @property
    def owes_ack(self) -> bool:
        return (
            self._newly_taken_bytes >= ACK_EVERY_TAKEN_BYTES
            or self._arrived_bytes - self._reported_bytes >= ACK_EVERY_ARRIVED_BYTES
        )

    def ack(self, snapshot: int = 0) -> Ack:
        self._newly_taken_bytes, self._reported_bytes = 0, self._arrived_bytes
        return Ack(self.count, snapshot, self._arrived_bytes)
