"""How far a predicted player moves in a step, which tells a push from a teleport in any unit."""

import math
from collections import deque
from typing import Any

from game_net.state.blend import COORDINATES, FIRST_SNAP
from game_net.state.shapes import SHAPES, Kind

SNAP_STEPS = 50.0  # a correction longer than most of a second's running is a teleport
SAMPLE_EVERY, SAMPLES = 8, 32  # steps, and moves remembered
_NUMBERS = (int, float)
_POSITIONS = ("pos", "position", "rect", "_Sprite__rect", "")


class Stride:
    def __init__(self) -> None:
        self.snap = FIRST_SNAP
        self._moves: deque[float] = deque(maxlen=SAMPLES)
        self._until_sample = 1

    def stepped(self, before: Any, after: Any) -> None:
        self._until_sample -= 1
        if not self._until_sample:
            self._until_sample = SAMPLE_EVERY
            if 0 < (move := _distance(before, after)) < math.inf:
                self._moves.append(move)
                # Most steps are no faster than this, and the rare wrap or jump does not count.
                self.snap = SNAP_STEPS * sorted(self._moves)[(len(self._moves) - 1) * 3 // 4]


def _distance(before: Any, after: Any) -> float:
    """Between the positions of two states, or 0 if they have none that we can find."""
    kind, split, _ = SHAPES[type(before)]
    if type(before) is not type(after) or kind is Kind.SHARED or kind is Kind.OTHER:
        return 0.0
    starts, ends = split(before), split(after)
    if kind is Kind.RECORD or kind is Kind.MAPPING:
        for name in _POSITIONS:
            if name in starts and name in ends:
                return _distance(starts[name], ends[name])
        names = COORDINATES & starts.keys() & ends.keys()
        starts, ends = [starts[name] for name in names], [ends[name] for name in names]
    are_points = len(starts) == len(ends) <= 4 and all(type(n) in _NUMBERS for n in starts + ends)
    return math.dist(starts, ends) if are_points else 0.0
