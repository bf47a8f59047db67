"""The server's clocks, and the sharing of its one thread."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

TURN_MS = 3.0  # of work, before sockets and timers get a look in


class Turns:
    """Work that can wait a moment is done here, a little at a time and in rotation.

    `now` is the shared clock, which may jump. `steady` times everything else.
    """

    def __init__(
        self,
        now: Callable[[], float],
        steady: Callable[[], float],
        later: Callable[[float, Callable[[], None]], object],
    ) -> None:
        self.now, self.steady, self.later = now, steady, later
        self._jobs: OrderedDict[tuple[Any, ...], None] = OrderedDict()
        self._planned = False

    def add(self, job: Callable[..., None], *arguments: object) -> None:
        """Call it soon, and once however often it is added. A long job adds itself again."""
        self._jobs[job, *arguments] = None
        self._plan()

    def is_over(self, started_ms: float) -> bool:
        return self.steady() - started_ms > TURN_MS

    def _plan(self) -> None:
        if self._jobs and not self._planned:
            self._planned = True
            self.later(0, self._run)

    def _run(self) -> None:
        started_ms = self.steady()
        try:
            while self._jobs and not self.is_over(started_ms):
                (job, *arguments), _ = self._jobs.popitem(last=False)
                job(*arguments)
        finally:
            self._planned = False
            self._plan()
