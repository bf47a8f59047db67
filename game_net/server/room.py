"""A room: who is in it, and the messages between them."""

from collections.abc import Callable
from itertools import count
from typing import Any

from game_net.errors import ProtocolError
from game_net.protocol.messages import Ack, Join, Leave, Relay, Send
from game_net.protocol.stream import Parcel
from game_net.protocol.text import printable
from game_net.server.intake import Intake
from game_net.server.limits import Limits
from game_net.server.match import Match
from game_net.server.member import Member, Presence
from game_net.server.turns import Turns
from game_net.state.msgpack import encode


class Room:
    def __init__(
        self, name: str, limits: Limits, turns: Turns, on_gone: Callable[["Room", Member], None]
    ) -> None:
        self.name = name
        self.members: dict[int, Member] = {}
        self.match: Match[Any, Any] | None = None
        self._limits, self._turns, self._on_gone = limits, turns, on_gone
        self._ids = count(1)
        self._latest: dict[tuple[int, str], Parcel] = {}  # in the order sent
        self._slowed: list[Member] = []  # those whose next message waits for a reader

    def admit(self, name: str) -> Member:
        member = Member(next(self._ids), name, self._limits, self._turns, self._attend)
        self._tell_all(Join(member.id, name))
        self.members[member.id] = member
        member.first_roster = [(other.id, other.name) for other in self.members.values()]
        for (sender, _), parcel in self._latest.items():
            member.post(parcel, sender)
        return member

    def take_message(self, sender: Member, message: Send, weight: int) -> None:
        sender.intake.put(message, weight)
        if sender not in self._slowed:
            self._turns.add(self._attend, sender)

    def take_ack(self, reader: Member, ack: Ack) -> None:
        reader.acknowledge(ack)
        if self.match:
            self.match.saw_snapshot(reader, ack.snapshot)
        self._retry_slowed()

    def remove(self, member: Member) -> None:
        del self.members[member.id]
        for key in member.latest.by_key:
            del self._latest[member.id, key]
        if self.match:
            self.match.leave(member)
        self._tell_all(Leave(member.id, member.reason))
        self._retry_slowed()
        self._on_gone(self, member)

    def _attend(self, member: Member) -> None:
        """Do a little towards relaying a member's messages, or see them out."""
        if member.id not in self.members:
            return
        if member.intake.waiting:
            try:
                self._work_on_first_message(member)
            except ProtocolError as error:
                member.intake = Intake(self._turns.steady())
                member.leave(printable(str(error)))
                self._turns.add(self._attend, member)
        elif member.presence is Presence.LEAVING:
            self.remove(member)

    def _work_on_first_message(self, sender: Member) -> None:
        message, weight = sender.intake.waiting[0]
        if sender.intake.check_some(self._turns.steady()):
            if not self._relay(sender, message):
                self._slowed.append(sender)
                return
            sender.intake.drop_first()
            sender.incoming.take(weight)
            if sender.incoming.owes_ack:
                sender.flush_soon()
        self._turns.add(self._attend, sender)

    def _relay(self, sender: Member, sent: Send) -> bool:
        """False if a reader has no room for it yet. One who is leaving cannot be asked to wait."""
        now = self._turns.now()
        sent_ms = now if sent.server_ms is None else min(max(sent.server_ms, sender.joined_ms), now)
        replaces = None if sent.latest is None else (sender.id, sent.latest)
        parcel = Parcel(encode(Relay(sender.id, sent.data, sent_ms, sent.latest)), replaces)
        if sent.to is None:
            readers = [member for member in self.members.values() if member is not sender]
        else:  # if they have gone, the sender is about to hear so
            readers = [self.members[sent.to]] if sent.to in self.members else []
        has_room = all(reader.has_room_for(parcel, sender.id) for reader in readers)
        if not has_room and sender.presence is not Presence.LEAVING:
            return False
        if sent.latest is not None and sent.to is None:
            self._keep_for_late_joiners(sender, sent.latest, len(sent.data), parcel)
        for reader in readers:
            reader.post(parcel, sender.id)
        return True

    def _keep_for_late_joiners(self, sender: Member, key: str, size: int, parcel: Parcel) -> None:
        if not sender.latest.keep(key, size, limit := self._limits.latest_bytes):
            raise ProtocolError(f"over the limit of {limit} bytes of latest= messages: reuse keys")
        self._latest.pop((sender.id, key), None)
        self._latest[sender.id, key] = parcel

    def _retry_slowed(self) -> None:
        while self._slowed:
            self._turns.add(self._attend, self._slowed.pop(0))

    def _tell_all(self, message: Join | Leave) -> None:
        parcel = Parcel(encode(message))
        for member in self.members.values():
            member.post(parcel)
