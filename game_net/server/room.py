"""A room: who is in it, and the messages between them."""

from itertools import count
from typing import TYPE_CHECKING

from game_net.protocol.messages import Join, Leave, ProtocolError, Relay, Send, encode
from game_net.protocol.stream import weight
from game_net.server.member import Member, replacement_key

if TYPE_CHECKING:
    from game_net.server.hub import Hub
    from game_net.server.match import Match


class Room:
    def __init__(self, hub: "Hub", name: str) -> None:
        self.hub, self.name = hub, name
        self.members: dict[int, Member] = {}
        self.match: Match | None = None
        self._ids = count(1)
        self._latest: dict[tuple[int, str], Relay] = {}  # in the order sent

    def admit(self, name: str) -> Member:
        member = Member(self, next(self._ids), name)
        self.tell_all(encode(Join(member.id, name)))
        self.members[member.id] = member
        member.first_roster = [(other.id, other.name) for other in self.members.values()]
        for message in self._latest.values():
            payload = encode(message)
            member.stream.capacity_bytes += weight(payload)  # not the joiner's fault
            member.post(payload, replacement_key(message))
        return member

    def who_knocked(self, knock: str | None) -> Member | None:
        return next((m for m in self.members.values() if knock and m.knock == knock), None)

    def remove(self, member: Member, reason: str) -> None:
        del self.members[member.id]
        for key in member.latest_sizes:
            del self._latest[member.id, key]
        if self.match:
            self.match.leave(member)
        self.tell_all(encode(Leave(member.id, reason)))

    def tell_all(self, payload: bytes) -> None:
        for member in self.members.values():
            member.post(payload)

    def relay(self, sender: Member, sent: Send) -> None:
        now = self.hub.now()
        sent_ms = now if sent.server_ms is None else min(max(sent.server_ms, sender.joined_ms), now)
        message = Relay(sender.id, sent.data, sent_ms, sent.latest)
        payload, key = encode(message), replacement_key(message)
        if sent.to is not None:
            if receiver := self.members.get(sent.to):  # if not, the sender is about to hear so
                receiver.post(payload, key)
            return
        if sent.latest is not None:
            self._keep(sender, sent.latest, message, weight(payload))
        for member in self.members.values():
            if member is not sender:
                member.post(payload, key)

    def _keep(self, sender: Member, key: str, message: Relay, size: int) -> None:
        total = sender.latest_bytes + size - sender.latest_sizes.get(key, 0)
        if total > (limit := self.hub.limits.latest_bytes):
            raise ProtocolError(f"over the limit of {limit} bytes of latest= messages: reuse keys")
        sender.latest_bytes, sender.latest_sizes[key] = total, size
        self._latest.pop((sender.id, key), None)
        self._latest[sender.id, key] = message
