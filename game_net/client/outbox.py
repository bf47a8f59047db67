"""The client's reliable stream, which it sends at a pace that every server tolerates."""

from collections.abc import Callable

from game_net.protocol.limits import BYTES_SENT, COLLECTIONS_SENT, Allowance
from game_net.protocol.messages import Send, decode_from_client, encode
from game_net.protocol.stream import Key, Stream

CAPACITY_BYTES = 8 * 1024 * 1024


class _Payload(bytes):
    collections: int


class Outbox(Stream):
    def __init__(self, now: Callable[[], float]) -> None:
        super().__init__(CAPACITY_BYTES, _key_of_payload)
        self._now = now
        self._bytes = Allowance(BYTES_SENT, now())
        self._collections = Allowance(COLLECTIONS_SENT, now())

    def put_message(self, message: Send, collections: int) -> bool:
        payload = _Payload(encode(message))
        payload.collections = collections
        return self.put(payload, _key_of(message))

    def unconfirmed(self) -> list[Send]:
        messages = map(decode_from_client, self.undelivered())
        return [message for message in messages if isinstance(message, Send)]

    def may_send(self, payload: bytes) -> bool:
        now, collections = self._now(), getattr(payload, "collections", 0)
        return self._collections.spend(collections, now) and self._bytes.spend(len(payload), now)


def _key_of(message: Send) -> Key | None:
    return None if message.latest is None else (message.to, message.latest)


def _key_of_payload(payload: bytes) -> Key | None:
    message = decode_from_client(payload)
    return _key_of(message) if isinstance(message, Send) else None
