"""What one player has been sent, from which the server redraws what they saw."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

from game_net.replication.deltas import Table
from game_net.smoothing.interpolator import state_at
from game_net.state.blend import Blend

LONGEST_REWIND_MS = 1500.0  # a 250 ms link that loses packets needs over a second
UNSEEN_MS = 1000.0  # of snapshots in flight; a slower reader gets fewer, not older, ones


class SentHistory:
    """Times are in ms since the game began."""

    def __init__(self) -> None:
        self.baseline: Table = []
        """What the next snapshot's changes apply to."""
        self._stamps: list[float] = []
        self._tables: list[Table] = []
        self._seen_ms = 0.0

    def has_room(self, snapshot_hz: float) -> bool:
        unseen = len(self._stamps) - bisect_right(self._stamps, self._seen_ms)
        return unseen < max(2, snapshot_hz * UNSEEN_MS / 1000)

    def add(self, stamp_ms: float, table: Table) -> None:
        self.baseline = table
        self._stamps.append(stamp_ms)
        self._tables.append(table)
        keep_from_ms = min(self._seen_ms, stamp_ms - LONGEST_REWIND_MS)
        while len(self._stamps) > 2 and self._stamps[1] <= keep_from_ms:
            del self._stamps[0], self._tables[0]

    def seen(self, stamp_ms: float) -> None:
        if self._stamps:
            self._seen_ms = max(self._seen_ms, min(stamp_ms, self._stamps[-1]))

    def start_again(self) -> None:
        """A new connection starts with a whole snapshot."""
        self.baseline = []
        self.seen(float("inf"))

    def redraw(
        self, at_ms: float, newest_ms: float, entities: Callable[[Table], Any], blend: Blend
    ) -> Any:
        """The picture at `at_ms` on a client that had the snapshots up to `newest_ms`."""
        if not self._stamps:
            return entities([])
        had = self._stamps[: max(1, bisect_right(self._stamps, newest_ms))]
        return state_at(at_ms, had, lambda index: entities(self._tables[index]), blend)
