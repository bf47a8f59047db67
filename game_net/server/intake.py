"""One player's messages and commands, from their arrival until the room passes them on."""

from collections import deque
from collections.abc import Iterator

from game_net.errors import ProtocolError
from game_net.protocol.limits import BYTES_TAKEN, COLLECTIONS_TAKEN, Allowance
from game_net.protocol.messages import Command, Send
from game_net.state.encoding import Codec
from game_net.state.pieces import pieces_of


class Intake:
    """A message is acknowledged only when it leaves here, so a wait here slows its sender."""

    def __init__(self, now_ms: float) -> None:
        self.waiting: deque[tuple[Send | Command, int]] = deque()
        """Each with its weight."""
        self._bytes = 0
        self._unchecked: Iterator[bytes] | None = None  # what is left of the first one
        self._collections = Allowance(COLLECTIONS_TAKEN, now_ms)

    def put(self, message: Send | Command, weight: int) -> None:
        self._bytes += weight
        if self._bytes > 2 * BYTES_TAKEN.burst:
            raise ProtocolError("it keeps sending messages without waiting for an ack")
        self.waiting.append((message, weight))

    def check_some(self, first: Send, now_ms: float) -> bool:
        """Check a piece of the first message. True once nothing in it could upset a receiver."""
        if self._unchecked is None:
            self._unchecked = pieces_of(bytes(first.data))
        piece = next(self._unchecked, None)
        if piece is not None:
            codec = Codec()
            codec.unpack(piece)
            self.charge(codec.collections, now_ms)
        return piece is None

    def charge(self, collections: int, now_ms: float) -> None:
        if not self._collections.spend(collections, now_ms):
            raise ProtocolError("over the rate limit: 100,000 lists and dicts a second")

    def drop_first(self) -> None:
        self._bytes -= self.waiting.popleft()[1]
        self._unchecked = None
