"""The whole server as a state machine: its connections, its rooms, and how it stops."""

import logging
from collections.abc import Callable

from game_net.protocol.channel import GOING_AWAY, Channel
from game_net.server.member import Member, Presence
from game_net.server.peer import Peer
from game_net.server.policy import Policy
from game_net.server.rooms import SHUTTING_DOWN, Rooms, Stage
from game_net.server.turns import Turns

log = logging.getLogger("game_net.server")

SWEEP_MS = 250.0
# While stopping: how often to look, how long to wait for a reader who is getting nowhere, and how
# long for one who is.
DELIVERED_CHECK_MS, PATIENCE_MS, LONGEST_STOP_MS = 10.0, 3000.0, 60_000.0


class Hub:
    def __init__(self, policy: Policy, turns: Turns) -> None:
        self.limits = policy.limits
        self.rooms = Rooms(policy, turns)
        self.turns = turns
        self._peers: list[Peer] = []
        turns.later(SWEEP_MS, self._sweep)

    def accept(self, channel: Channel, room_name: str) -> Peer:
        self._peers.append(Peer(channel, room_name, self.rooms, self.turns))
        return self._peers[-1]

    def stop(self, when_stopped: Callable[[], None] = lambda: None) -> None:
        """Take no more players or messages, deliver those already taken, and close."""
        self.rooms.stage = Stage.STOPPING
        for room in self.rooms.by_name.values():
            if room.match:
                room.match.stop()
        self._close_once_delivered(self.turns.steady() + LONGEST_STOP_MS, when_stopped)

    def _close_once_delivered(self, deadline_ms: float, when_stopped: Callable[[], None]) -> None:
        now_ms, places = self.turns.steady(), list(self.rooms.members.values())
        if now_ms < deadline_ms and any(_is_worth_waiting_for(m, now_ms) for _, m in places):
            self.turns.later(
                DELIVERED_CHECK_MS, lambda: self._close_once_delivered(deadline_ms, when_stopped)
            )
            return
        self.rooms.stage = Stage.STOPPED
        for room, member in places:
            if member.outgoing.bytes and member.presence is Presence.CONNECTED:
                log.warning("player %d of room %r did not take all messages", member.id, room.name)
            member.send_now(member.ack())  # so that they know which of their own we took
            member.hang_up(GOING_AWAY, SHUTTING_DOWN)
        for room, member in places:
            self.rooms.dismiss(room, member, SHUTTING_DOWN)
        for peer in self._peers:
            peer.close(GOING_AWAY, SHUTTING_DOWN)
        when_stopped()

    def _sweep(self) -> None:
        if self.rooms.stage is Stage.STOPPED:
            return
        self.turns.later(SWEEP_MS, self._sweep)
        now_ms = self.turns.steady()
        self._peers = [peer for peer in self._peers if peer.is_open]
        for peer in self._peers:
            peer.check_alive(now_ms)
        for _, member in self.rooms.members.values():
            member.check_in_time(now_ms)


def _is_worth_waiting_for(member: Member, now_ms: float) -> bool:
    if member.intake.waiting:
        return True
    is_reading = member.presence is not Presence.LEAVING and member.idle_ms(now_ms) < PATIENCE_MS
    return is_reading and member.outgoing.bytes > 0
