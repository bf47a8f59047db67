"""What has arrived and waits for the game's next `update()`."""

from collections import deque
from itertools import count

from msgspec import Struct

from game_net.client.events import Disconnected, SessionLost
from game_net.errors import ProtocolError
from game_net.protocol.limits import MIB, OVERHEAD_BYTES, SERVER_FRAME_BYTES
from game_net.protocol.messages import Move, Relay, Reliable, Snapshot, Welcome

CAPACITY_BYTES = 8 * MIB
SUPERSEDED_MS = 250.0  # a game that is running wants each `latest=` message; a stalled one does not

Item = Welcome | Reliable | Snapshot | Move | Disconnected | SessionLost


class Arrival(Struct):
    item: Item
    local_ms: float
    size: int


class Inbox:
    def __init__(self) -> None:
        self.waiting: dict[int, Arrival] = {}
        self.bytes = 0
        self._numbers = count()
        self._by_key: dict[tuple[int, str], deque[int]] = {}

    @property
    def full(self) -> bool:
        return self.bytes > CAPACITY_BYTES

    def put(self, item: Item, local_ms: float, size: int = OVERHEAD_BYTES) -> None:
        number = next(self._numbers)
        self.waiting[number] = Arrival(item, local_ms, size)
        self.bytes += size
        if isinstance(item, Relay) and item.latest is not None:
            older = self._by_key.setdefault((item.sender, item.latest), deque())
            while older and self.waiting[older[0]].local_ms < local_ms - SUPERSEDED_MS:
                self.bytes -= self.waiting.pop(older.popleft()).size
            older.append(number)

    def put_from_server(self, item: Item, local_ms: float, size: int) -> None:
        if self.bytes > CAPACITY_BYTES + 4 * SERVER_FRAME_BYTES:
            raise ProtocolError("it keeps sending what we have not asked for")
        self.put(item, local_ms, size)

    def take(self) -> list[Arrival]:
        taken = list(self.waiting.values())
        self.waiting.clear()
        self._by_key.clear()
        self.bytes = 0
        return taken
