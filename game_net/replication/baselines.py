"""Each snapshot is the changes since an earlier one, its *baseline*. Both ends keep those here.

The server counts on the last one that it sent. If a client gets a snapshot before its baseline, it
keeps it and says so, and the server goes back to the newest that the client could use.
"""

from collections import deque

from game_net.protocol.messages import Snapshot
from game_net.replication.views import View, ViewChanges

KEPT = 8  # by a client. Against an older baseline a snapshot is stranded, which mends itself


class Sent:
    def __init__(self) -> None:
        self.baseline, self.baseline_view = 0, View()
        """The snapshot that the next is written against: its tick, or 0 for none, and its view."""
        self._views = deque([(0, self.baseline_view)])  # from the newest that the client could use
        self._rebased_after = 0

    @property
    def is_at_newest(self) -> bool:
        """Otherwise the client may have a later view than the baseline, or may not."""
        return self.baseline == self._views[-1][0]

    def add(self, tick: int, view: View) -> None:
        self.baseline, self.baseline_view = tick, view
        self._views.append((tick, view))

    def confirmed(self, usable: int, stranded: int) -> None:
        """The client's newest snapshot that it could use, and its newest that it could not."""
        views = self._views
        for tick, _ in views:
            if tick >= usable:
                break
        while tick == usable != views[0][0]:  # one that we never sent confirms nothing
            views.popleft()
        if self.baseline < views[0][0]:
            self.baseline, self.baseline_view = views[0]
        if stranded > self._rebased_after and stranded > views[0][0]:
            self.rebase()

    def rebase(self) -> None:
        """What was sent since the client's last word may never arrive."""
        (self.baseline, self.baseline_view), self._rebased_after = (
            self._views[0],
            self._views[-1][0],
        )


class Received:
    def __init__(self, changes: ViewChanges) -> None:
        self.usable = 0
        """The tick of the newest snapshot that has been unpacked."""
        self._changes = changes
        self._views: dict[int, View] = {}
        self._waiting: dict[int, Snapshot] = {}  # by tick; their baselines have yet to come

    @property
    def stranded(self) -> int:
        """The tick of the newest snapshot that waits for its baseline, or 0."""
        return max(self._waiting) if self._waiting else 0

    def take(self, snapshot: Snapshot) -> list[tuple[Snapshot, View]]:
        """The snapshots that can be unpacked now that this one has come, oldest first."""
        waiting, views, unpacked = self._waiting, self._views, []
        waiting[snapshot.tick] = snapshot
        for tick in sorted(waiting):
            age = waiting[tick].baseline_age
            if base := views.get(tick - age) if age else View():
                views[tick] = self._applied(base, waiting[tick])
                unpacked.append((waiting.pop(tick), views[tick]))
                self.usable = max(self.usable, tick)
        while len(views) > KEPT:
            del views[min(views)]
        while waiting and (len(waiting) > KEPT or min(waiting) <= self.usable):
            del waiting[min(waiting)]
        return unpacked

    def _applied(self, base: View, snapshot: Snapshot) -> View:
        return View(
            self._changes.world.applied(base.world, snapshot.world),
            self._changes.own_applied(base.own, snapshot.own),
            self._changes.exact.applied(base.notes, snapshot.notes),
        )
