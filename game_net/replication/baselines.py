"""Each snapshot is the changes since an earlier one, its *baseline*. Both ends keep those here.

The server counts on the last one that it sent. If a client gets a snapshot before its baseline, it
keeps it and says so, and the server goes back to the newest that the client could use.
"""

from typing import NamedTuple

from game_net.protocol.messages import Snapshot
from game_net.replication.views import View, ViewChanges

UNSEEN_MS = 1000.0  # of snapshots may be on their way; a slower reader gets fewer, not older, ones


def most_unseen(interval_ms: float) -> int:
    return max(2, round(UNSEEN_MS / interval_ms))


class Sent:
    def __init__(self) -> None:
        self.baseline = 0
        """The tick of the snapshot that the next is written against, or 0 for none."""
        self._views = {0: View()}
        self._usable = self._rebased_after = 0

    @property
    def baseline_view(self) -> View:
        return self._views[self.baseline]

    def add(self, tick: int, view: View) -> None:
        self._views[tick], self.baseline = view, tick

    def confirmed(self, usable: int, stranded: int) -> None:
        """The client's newest snapshot that it could use, and its newest that it could not."""
        if usable > self._usable and usable in self._views:
            self._usable = usable
            self._views = {tick: view for tick, view in self._views.items() if tick >= usable}
            self.baseline = max(self.baseline, usable)
        if stranded > max(self._usable, self._rebased_after):
            self.rebase()

    def rebase(self) -> None:
        """What was sent since the client's last word may never arrive."""
        self.baseline, self._rebased_after = self._usable, max(self._views)


class Unpacked(NamedTuple):
    snapshot: Snapshot
    view: View


class Received:
    def __init__(self, changes: ViewChanges, interval_ms: float) -> None:
        self.usable = 0
        """The tick of the newest snapshot that has been unpacked."""
        self._changes, self._most = changes, 2 * most_unseen(interval_ms) + 2
        self._views: dict[int, View] = {}
        self._waiting: dict[int, Snapshot] = {}  # by tick; their baselines have yet to come

    @property
    def stranded(self) -> int:
        """The tick of the newest snapshot that waits for its baseline, or 0."""
        return max(self._waiting, default=0)

    def take(self, snapshot: Snapshot) -> list[Unpacked]:
        """The snapshots that can be unpacked now that this one has come, oldest first."""
        self._waiting[snapshot.tick], unpacked = snapshot, []
        for tick, each in (
            sorted(self._waiting.items()) if len(self._waiting) > 1 else [(snapshot.tick, snapshot)]
        ):
            if base := self._views.get(tick - each.baseline_age) if each.baseline_age else View():
                view = self._views[tick] = self._applied(base, each)
                self.usable = max(self.usable, tick)
                unpacked.append(Unpacked(self._waiting.pop(tick), view))
        for kept in (self._views, self._waiting):
            while len(kept) > self._most:
                del kept[min(kept)]
        if self._waiting:
            self._waiting = {
                tick: each for tick, each in self._waiting.items() if tick > self.usable
            }
        return unpacked

    def _applied(self, base: View, snapshot: Snapshot) -> View:
        return View(
            self._changes.world.applied(base.world, snapshot.world),
            self._changes.own.applied(base.own, snapshot.own),
            self._changes.own.applied(base.aliases, snapshot.aliases),
        )
