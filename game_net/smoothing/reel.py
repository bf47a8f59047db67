"""Pictures in order of time, and the state at any moment among them."""

import math
from bisect import bisect_left, bisect_right
from typing import Any

from game_net.state.blend import Blend
from game_net.state.pictures.columns import Column
from game_net.state.pictures.painter import paint
from game_net.state.pictures.segment import Segment

EXTRAPOLATE_MS = 50.0  # bridges one late picture without going far through a wall
RETURN_MS = 100.0  # to take that back, once it is plain that no more are coming
SNAP_GAP_MS, MOST_REACH = 100.0, 3.0  # pictures further apart in time may be further in space


class Reel:
    """A client draws from one, and the server redraws what it drew from another.

    - After `patience_ms` with no new picture, the sender has stopped where it last said it was.
    - `first_snap` is for numbers that have never been seen to move steadily; with 0 they jump.
    """

    def __init__(self, blend: Blend, patience_ms: float, first_snap: float = 0.0) -> None:
        self.stamps: list[float] = []
        self.pictures: list[Column] = []
        self._blend, self._patience_ms, self._first_snap = blend, patience_ms, first_snap
        self._segment: Segment | None = None

    def add(self, stamp_ms: float, picture: Column) -> None:
        index = bisect_left(self.stamps, stamp_ms)
        if index == len(self.stamps) or self.stamps[index] != stamp_ms:
            self.stamps.insert(index, stamp_ms)
            self.pictures.insert(index, picture)

    def forget_before(self, oldest_ms: float, most: float = math.inf) -> None:
        stamps = self.stamps
        while len(stamps) > 2 and (stamps[1] < oldest_ms or len(stamps) > most):
            del stamps[0], self.pictures[0]

    def paint(self, at_ms: float, usual_gap_ms: float, switched_ms: float = -math.inf) -> Any:
        """A new state for a moment.

        What appears or switches does so at its picture's stamp, but anything that had happened by
        `switched_ms` is shown even if that means taking it from the picture ahead.
        """
        stamps = self.stamps
        after = min(bisect_right(stamps, at_ms), len(stamps) - 1)
        if after == 0:
            return paint(self.pictures[0])
        gap_ms, beyond_ms = stamps[after] - stamps[after - 1], at_ms - stamps[after]
        if beyond_ms < 0 and switched_ms <= stamps[after - 1]:
            base, other, amount = after - 1, after, 1 + beyond_ms / gap_ms
        else:
            kept = 1 - min(max(0.0, beyond_ms - self._patience_ms) / RETURN_MS, 1.0)
            base, other = after, after - 1
            amount = -kept * min(beyond_ms, EXTRAPOLATE_MS, 2 * gap_ms) / gap_ms
        return self._segment_from(base, other, gap_ms, usual_gap_ms).paint(amount)

    def _segment_from(self, base: int, other: int, gap_ms: float, usual_gap_ms: float) -> Segment:
        segment, pictures = self._segment, self.pictures
        if (
            segment is None
            or segment.base is not pictures[base]
            or segment.other is not pictures[other]
        ):
            segment = self._segment = Segment(
                pictures[base],
                pictures[other],
                self._blend,
                scans=max(1.0, gap_ms / (usual_gap_ms or gap_ms)),
                reach=min(max(1.0, gap_ms / SNAP_GAP_MS), MOST_REACH),
                first_snap=self._first_snap,
            )
        return segment
