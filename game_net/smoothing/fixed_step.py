"""A fixed step, whatever the frame rate."""

import math

_ROUNDING = 1e-6  # of a step: a frame that lands on a boundary must not fall just short of it


def tick_at(elapsed_ms: float, step_ms: float) -> int:
    return math.floor(elapsed_ms / step_ms + _ROUNDING)


def check_step_ms(step_ms: float) -> float:
    if not 0 < step_ms < math.inf:
        raise ValueError(f"step_ms must be a positive number of milliseconds, not {step_ms!r}")
    return step_ms


class FixedStep:
    """Tells a game how many steps each frame owes, so that 144 fps does not mean 144 inputs.

    After a freeze it owes at most `catch_up_ms` of steps and skips the rest.
    """

    def __init__(self, step_ms: float = 1000 / 60, catch_up_ms: float = 250.0) -> None:
        self.step_ms = check_step_ms(step_ms)
        self.tick = 0
        """Steps since the first call, skipped ones included."""
        self.fraction = 0.0
        """How far the last frame was into the next step, from 0 to 1."""
        self._most = max(1, round(catch_up_ms / step_ms))
        self._start_ms: float | None = None

    def steps(self, now_ms: float) -> int:
        if self._start_ms is None or tick_at(now_ms - self._start_ms, self.step_ms) < self.tick:
            self._start_ms = now_ms - self.tick * self.step_ms  # also if time jumped backwards
        tick = tick_at(now_ms - self._start_ms, self.step_ms)
        owed, self.tick = tick - self.tick, tick
        self.fraction = max(0.0, (now_ms - self._start_ms) / self.step_ms - tick)
        return min(owed, self._most)
