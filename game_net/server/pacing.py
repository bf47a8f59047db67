"""When a match steps.

Ticks count from the room's opening on the steady clock, so a jump of the shared clock cannot repeat
or skip one. A match that is behind catches up in turns, so that it cannot hold up the other rooms.
"""

import logging
from collections.abc import Callable

from game_net.server.turns import Turns
from game_net.smoothing.fixed_step import tick_at

log = logging.getLogger("game_net.server")

CATCH_UP_MS = 250.0  # ticks that are more overdue than this are skipped
CLOCK_STEP_MS = 20.0  # a smaller change of the shared clock may be only its coarse ticking
CLOCK_WEIGHT = 0.02  # of each reading, in a moving average


class Pacing:
    def __init__(self, room: str, step_ms: float, turns: Turns) -> None:
        self.tick, self.is_stopped = 0, False
        self._room, self._step_ms, self._turns = room, step_ms, turns
        self.opened_ms, self._epoch_ms = turns.steady(), turns.now()  # tick 0 on each clock
        self._work: tuple[Callable[[], None], Callable[[], None]] | None = None
        self._awaited: Callable[[], None] | None = None  # by `run_once`
        self._has_warned = False

    def start(self, step: Callable[[], None], report: Callable[[], None]) -> None:
        """Call `step` for each tick, and `report` after each run of them."""
        self._work = step, report
        self._turns.later(self._step_ms, self._run)

    def run_once(self, report: Callable[[], None]) -> None:
        """For a match with no steps: call it now, or at the next tick if this one has been used."""
        if self._awaited is None and not self.is_stopped:
            self._awaited = report
            self._plan(self._run_awaited)

    def stop(self) -> None:
        self._work = self._awaited = None
        self.is_stopped = True

    def present_tick(self) -> int:
        return tick_at(self._turns.steady() - self.opened_ms, self._step_ms)

    def time_of(self, tick: int) -> float:
        """On the shared clock."""
        return self._epoch_ms + tick * self._step_ms

    def _run(self) -> None:
        if self._work is None:
            return
        (step, report), started_ms = self._work, self._turns.steady()
        self._follow_shared_clock(started_ms)
        due = tick_at(started_ms - self.opened_ms, self._step_ms)
        self._skip_to(due - max(1, round(CATCH_UP_MS / self._step_ms)))
        while self.tick < due and not self.is_stopped:
            self.tick += 1
            step()
            if self.tick == due or self._turns.is_over(started_ms):
                report()
                break
        self._plan(self._run)

    def _run_awaited(self) -> None:
        if report := self._awaited:
            self._follow_shared_clock(self._turns.steady())
            self._awaited, self.tick = None, max(self.tick + 1, self.present_tick())
            report()

    def _plan(self, job: Callable[[], None]) -> None:
        """For the next tick."""
        wait_ms = self.opened_ms + (self.tick + 1) * self._step_ms - self._turns.steady()
        self._turns.later(wait_ms, job) if wait_ms > 0 else self._turns.add(job)

    def _follow_shared_clock(self, steady_ms: float) -> None:
        change = self._turns.now() - (steady_ms - self.opened_ms) - self._epoch_ms
        self._epoch_ms += change if abs(change) > CLOCK_STEP_MS else change * CLOCK_WEIGHT

    def _skip_to(self, tick: int) -> None:
        if tick > self.tick and not self._has_warned:
            self._has_warned = True
            log.warning("room %r skips steps: its game is too slow, or was paused", self._room)
        self.tick = max(self.tick, tick)
