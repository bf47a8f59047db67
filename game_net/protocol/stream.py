"""Messages that arrive exactly once and in order, across any number of connections.

Each end counts the reliable messages that it has received, and tells the other now and then and on
resuming. The sender keeps a message until that count covers it. Only a window of messages is sent
ahead of the count, so a backlog waits here, where it is bounded and a newer message can replace
it, and not in the kernel, which would hide megabytes.
"""

from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from itertools import count

from game_net.protocol.messages import ProtocolError

WINDOW_BYTES = 256 * 1024
ACK_EVERY_BYTES = WINDOW_BYTES // 8
OVERHEAD_BYTES = 128  # what keeping a message costs beyond its payload

Key = tuple[Hashable, ...]


def weight(payload: bytes) -> int:
    return len(payload) + OVERHEAD_BYTES


class Stream:
    """One end's share of the reliable messages in both directions."""

    def __init__(self, capacity_bytes: int, key_of: Callable[[bytes], Key | None]) -> None:
        """`key_of` finds a payload's key again, for when it has to be sent a second time."""
        self.capacity_bytes, self._key_of = capacity_bytes, key_of
        self.received = 0
        self._unreported_bytes = 0
        self._waiting: OrderedDict[Hashable, bytes] = OrderedDict()
        self._unacked: deque[bytes] = deque()
        self._acked = 0
        self._waiting_bytes = self._unacked_bytes = 0
        self._unique = count()

    def put(self, payload: bytes, key: Key | None = None) -> bool:
        """Queue a message in place of any unsent one with its key. False if there is no room."""
        replaced = self._waiting.get(key)
        growth = weight(payload) - (0 if replaced is None else weight(replaced))
        if self._waiting_bytes + self._unacked_bytes + growth > self.capacity_bytes:
            return False
        slot = key or next(self._unique)
        self._waiting[slot] = payload
        self._waiting.move_to_end(slot)
        self._waiting_bytes += growth
        return True

    def may_send(self, payload: bytes) -> bool:
        return True

    def take(self) -> list[bytes]:
        """What may be sent now."""
        taken = []
        while self._waiting and self._unacked_bytes < WINDOW_BYTES:
            if not self.may_send(next(iter(self._waiting.values()))):
                break
            _, payload = self._waiting.popitem(last=False)
            self._waiting_bytes -= weight(payload)
            self._unacked_bytes += weight(payload)
            self._unacked.append(payload)
            taken.append(payload)
        return taken

    def acknowledge(self, received: int) -> None:
        if not 0 <= received - self._acked <= len(self._unacked):
            raise ProtocolError("acknowledged messages that were never sent")
        for _ in range(received - self._acked):
            self._unacked_bytes -= weight(self._unacked.popleft())
        self._acked = received

    def resume(self, received: int) -> None:
        """Queue again what the last connection did not deliver."""
        self.acknowledge(received)
        undelivered = self.undelivered()
        self._waiting.clear()
        self._unacked.clear()
        self._waiting_bytes = self._unacked_bytes = 0
        for payload in undelivered:
            self.put(payload, self._key_of(payload))

    def undelivered(self) -> list[bytes]:
        return [*self._unacked, *self._waiting.values()]

    def count_received(self, payload: bytes) -> None:
        self.received += 1
        self._unreported_bytes += weight(payload)

    @property
    def owes_ack(self) -> bool:
        return self._unreported_bytes >= ACK_EVERY_BYTES

    def report(self) -> int:
        """The count for an Ack."""
        self._unreported_bytes = 0
        return self.received
