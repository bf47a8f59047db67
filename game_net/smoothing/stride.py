"""How far a predicted player moves in a step, which tells a push from a teleport in any unit."""

import math
from collections import deque
from typing import Any

from game_net.state.blend import FIRST_SNAP
from game_net.state.positions import place_of

SNAP_STEPS = 50.0  # a correction longer than most of a second's running is a teleport
SAMPLE_EVERY, SAMPLES = 8, 32  # steps, and moves remembered


class Stride:
    def __init__(self) -> None:
        self.length = 0.0
        """A usual step, or 0 until something has moved."""
        self._moves: deque[float] = deque(maxlen=SAMPLES)
        self._until_sample = 1

    @property
    def snap(self) -> float:
        return SNAP_STEPS * self.length or FIRST_SNAP

    def stepped(self, before: Any, after: Any) -> None:
        self._until_sample -= 1
        if not self._until_sample:
            self._until_sample = SAMPLE_EVERY
            start, end = place_of(before), place_of(after)
            if start and end and (move := math.dist(start, end)):
                self._moves.append(move)
                # Most steps are no faster than this, and the rare wrap or jump does not count.
                self.length = sorted(self._moves)[(len(self._moves) - 1) * 3 // 4]
