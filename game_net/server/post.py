"""A room's post: each player's messages and commands, passed on in order and a little at a time."""

from collections.abc import Callable

from game_net.errors import ProtocolError
from game_net.protocol.limits import COMMANDS_RUN
from game_net.protocol.messages import Command, Relay, Send
from game_net.protocol.stream import Parcel
from game_net.protocol.text import printable
from game_net.server.intake import Intake
from game_net.server.limits import Limits
from game_net.server.member import Member, Presence
from game_net.server.turns import Turns
from game_net.state.msgpack import encode

COMMANDS_AT_ONCE = 4  # for a player who is over the rate, so that the server wakes less often

RunCommand = Callable[[Member, Command], None]


class Post:
    def __init__(self, members: dict[int, Member], limits: Limits, turns: Turns) -> None:
        self._members, self._limits, self._turns = members, limits, turns
        self._latest: dict[tuple[int, str], Parcel] = {}  # in the order sent
        self._slowed: dict[Member, None] = {}  # those whose next message has to wait

    def take(self, sender: Member, message: Send | Command, weight: int) -> None:
        sender.intake.put(message, weight)
        if sender not in self._slowed:
            sender.attend_soon()

    def give_latest(self, member: Member) -> None:
        for (sender, _), parcel in self._latest.items():
            member.post(parcel, sender)

    def forget(self, member: Member) -> None:
        for key in member.latest.by_key:
            del self._latest[member.id, key]
        self.retry_slowed()

    def retry_slowed(self) -> None:
        for member in self._slowed:
            member.attend_soon()
        self._slowed.clear()

    def pass_on_some(self, sender: Member, run_command: RunCommand) -> None:
        try:
            self._work_on_first_message(sender, run_command)
        except ProtocolError as error:
            sender.intake = Intake(self._turns.steady())
            sender.leave(printable(str(error)))
        if sender not in self._slowed:
            sender.attend_soon()

    def _work_on_first_message(self, sender: Member, run_command: RunCommand) -> None:
        (message, weight), now_ms = sender.intake.waiting[0], self._turns.steady()
        self._slowed.pop(sender, None)
        if isinstance(message, Send):
            if not sender.intake.check_some(message, now_ms):
                return
            if self._relay(sender, message):
                self._count_as_taken(sender, weight)
            else:
                self._slowed[sender] = None
        elif sender.commands.spend(1, now_ms):
            sender.intake.charge(len(message.fields) // 8, now_ms)  # lists that it may hold
            self._count_as_taken(sender, weight)  # first, since the game may send them away
            run_command(sender, message)
        else:
            self._slowed[sender] = None
            self._turns.later(COMMANDS_AT_ONCE * 1000 / COMMANDS_RUN.per_s, self.retry_slowed)

    def _count_as_taken(self, sender: Member, weight: int) -> None:
        sender.intake.drop_first()
        sender.incoming.take(weight)
        if sender.incoming.owes_ack:
            sender.flush_soon()

    def _relay(self, sender: Member, sent: Send) -> bool:
        """False if a reader has no room for it yet. One who is leaving cannot be asked to wait."""
        now = self._turns.now()
        sent_ms = now if sent.server_ms is None else min(max(sent.server_ms, sender.joined_ms), now)
        replaces = None if sent.latest is None else (sender.id, sent.latest)
        parcel = Parcel(encode(Relay(sender.id, sent.data, sent_ms, sent.latest)), replaces)
        if sent.to is None:
            readers = [member for member in self._members.values() if member is not sender]
        else:  # if they have gone, the sender is about to hear so
            readers = [self._members[sent.to]] if sent.to in self._members else []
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
