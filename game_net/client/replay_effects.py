"""Which of a `RollbackGame`'s `once` effects are new.

A replay may repeat an effect, move it by a few ticks, or reveal one that the guess had missed. So
going back turns the effects after that point into credits, and an effect that finds one is not new.
"""

from collections.abc import Hashable

SAME_EFFECT_MS = 250.0


class ReplayEffects:
    def __init__(self, step_ms: float) -> None:
        self.tick = 0
        """The step being run."""
        self._reach = SAME_EFFECT_MS / step_ms
        self._happened: list[tuple[int, Hashable]] = []
        self._credits: list[tuple[int, Hashable]] = []

    def is_new(self, effect: Hashable) -> bool:
        self._happened.append((self.tick, effect))
        gaps = [
            (abs(tick - self.tick), row)
            for row, (tick, it) in enumerate(self._credits)
            if it == effect
        ]
        if gaps and min(gaps)[0] <= self._reach:
            del self._credits[min(gaps)[1]]
            return False
        return True

    def go_back_to(self, tick: int) -> None:
        while self._happened and self._happened[-1][0] > tick:
            self._credits.append(self._happened.pop())

    def forget_before(self, tick: int) -> None:
        self._happened = [each for each in self._happened if each[0] >= tick]
        self._credits = [each for each in self._credits if each[0] >= tick - self._reach]
