"""The whole server as a state machine: its connections, its rooms, and how it stops."""

import logging
from collections.abc import Callable

from game_net.protocol.channel import GOING_AWAY, Channel
from game_net.protocol.messages import Farewell
from game_net.server.member import PATIENCE_MS, Member, Presence
from game_net.server.peer import Peer
from game_net.server.policy import Policy
from game_net.server.rooms import SHUTTING_DOWN, Rooms, Stage
from game_net.server.side_door import SideDoor
from game_net.server.turns import Turns

log = logging.getLogger("game_net.server")

SWEEP_MS = 250.0
DELIVERED_CHECK_MS = 10.0  # while stopping
LONGEST_STOP_MS = 60_000.0  # for readers who are getting somewhere


class Hub:
    def __init__(self, policy: Policy, turns: Turns) -> None:
        self.limits = policy.limits
        self.rooms = Rooms(policy, turns)
        self.sides = SideDoor(policy.limits.connections, lambda: len(self.rooms.members))
        self.turns = turns
        self._peers: list[Peer] = []
        turns.later(SWEEP_MS, self._sweep)

    def accept(self, channel: Channel, room_name: str) -> Peer:
        self._peers.append(Peer(channel, room_name, self.rooms, self.sides, self.turns))
        return self._peers[-1]

    def stop(
        self, when_stopped: Callable[[], None] = lambda: None, farewell: Farewell | None = None
    ) -> None:
        """Take no more players or messages, deliver those already taken, and close.

        Without a farewell, players are left to try again.
        """
        self.rooms.stage = Stage.STOPPING
        for room in list(self.rooms.by_name.values()):
            if room.match:
                room.match.stop()
        deadline_ms = self.turns.steady() + LONGEST_STOP_MS

        def close_once_delivered() -> None:
            now_ms, places = self.turns.steady(), self.rooms.members.values()
            if now_ms < deadline_ms and any(_is_worth_waiting_for(m, now_ms) for _, m in places):
                self.turns.later(DELIVERED_CHECK_MS, close_once_delivered)
            else:
                self._close(farewell)
                when_stopped()

        close_once_delivered()

    def _close(self, farewell: Farewell | None) -> None:
        self.rooms.stage, places = Stage.STOPPED, list(self.rooms.members.values())
        for room, member in places:
            if member.outgoing.bytes and member.presence is Presence.CONNECTED:
                log.warning("player %d of room %r did not take all messages", member.id, room.name)
            member.send_now(member.ack())  # so that they know which of their own we took
            if last_words := member.farewell or farewell:
                member.say_farewell(last_words)
            member.hang_up(GOING_AWAY, SHUTTING_DOWN)
        for room in list(self.rooms.by_name.values()):
            room.close()
        for room, member in places:
            self.rooms.dismiss(room, member, SHUTTING_DOWN)
        for peer in self._peers:
            peer.shut_down()

    def _sweep(self) -> None:
        if self.rooms.stage is Stage.STOPPED:
            return
        self.turns.later(SWEEP_MS, self._sweep)
        now_ms = self.turns.steady()
        self._peers = [peer for peer in self._peers if peer.is_open]
        for peer in self._peers:
            peer.check_alive(now_ms)
        for room, member in self.rooms.members.values():
            room.check_on(member, now_ms)
        for room in [room for room in self.rooms.by_name.values() if room.closes_ms <= now_ms]:
            room.close()


def _is_worth_waiting_for(member: Member, now_ms: float) -> bool:
    if member.intake.waiting:
        return True
    is_reading = member.presence is not Presence.LEAVING and member.idle_ms(now_ms) < PATIENCE_MS
    return is_reading and member.outgoing.bytes > 0
