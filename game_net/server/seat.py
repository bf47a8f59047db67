"""What the server keeps for each player of either kind of game."""

from msgspec import Raw

from game_net.game.rules import Rules
from game_net.protocol.limits import SERVER_FRAME_BYTES
from game_net.protocol.messages import Snapshot
from game_net.replication.baselines import Sent
from game_net.replication.throttle import Throttle
from game_net.replication.views import View, ViewChanges
from game_net.server.member import Member, Presence
from game_net.state.msgpack import encode
from game_net.state.pictures.columns import Column


class Report:
    """One round of snapshots. Players who have seen alike share the work of writing them."""

    def __init__(self, changes: ViewChanges, tick: int, server_ms: float, now_ms: float) -> None:
        self.tick, self.now_ms = tick, now_ms
        self._changes, self._server_ms = changes, server_ms
        self._written: dict[tuple[Column, Column], Raw] = {}

    def snapshot(self, baseline: int, base: View, view: View, acked_tick: int, life: int) -> bytes:
        changes, worlds = self._changes, (base.world, view.world)
        if (world := self._written.get(worlds)) is None:
            world = self._written[worlds] = changes.world.between(*worlds)
        own = changes.own_between(base.own, view.own)
        notes = changes.exact.between(base.notes, view.notes)
        age = baseline and self.tick - baseline
        payload = encode(
            Snapshot(self.tick, self._server_ms, acked_tick, life, age, world, own, notes)
        )
        if len(payload) > SERVER_FRAME_BYTES:
            raise ValueError(
                f"a snapshot takes {len(payload):,} bytes and the limit is {SERVER_FRAME_BYTES:,}: "
                "load a large level from a file on each side"
            )
        return payload


class Seat:
    def __init__(self, member: Member, rules: Rules) -> None:
        self.member = member
        self.needs_snapshot = True
        self._last_word = 0, 0
        self._interval_ms = rules.interval_ms
        self._sent, self._throttle = Sent(), Throttle(rules.interval_ms)

    @property
    def can_take_snapshot(self) -> bool:
        return self.member.presence is Presence.CONNECTED and self._throttle.has_room()

    def hurry(self) -> None:
        """The next snapshot is the last, and cannot wait for room on the link."""
        self._throttle = Throttle(self._interval_ms)

    def is_keeping_up(self, now_ms: float) -> bool:
        is_connected = self.member.presence is Presence.CONNECTED
        return is_connected and not self._throttle.is_far_behind(now_ms)

    def connected(self) -> None:
        self._sent.rebase()
        self._last_word = 0, 0
        self.needs_snapshot = True
        self._throttle = Throttle(self._interval_ms)

    def start_afresh(self) -> None:
        self._sent = Sent()

    def has_been_sent(self, view: View, changes: ViewChanges) -> bool:
        return self._sent.is_at_newest and changes.are_none(self._sent.baseline_view, view)

    def saw_snapshot(self, usable: int, stranded: int, now_ms: float) -> None:
        if (usable, stranded) == self._last_word:  # each input repeats it
            return
        self._last_word = usable, stranded
        self._sent.confirmed(usable, stranded)
        if is_stranded := stranded > usable:
            self.needs_snapshot = True
        self._throttle.seen(stranded if is_stranded else usable, now_ms)

    def send_view(self, report: Report, view: View, acked_tick: int, life: int = 0) -> None:
        sent = self._sent
        payload = report.snapshot(sent.baseline, sent.baseline_view, view, acked_tick, life)
        sent.add(report.tick, view)
        self.needs_snapshot = False
        self._throttle.sent(report.tick, len(payload), report.now_ms)
        self.member.send_now(payload)
