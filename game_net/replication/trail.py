"""A player's recent states on the server, each under the tick of its input.

Inputs arrive in clumps, so between two snapshots the newest state moves by anything from no steps
to several. Others are shown the trail instead, as few ticks back as keeps it even.
"""

from collections import deque
from typing import Any

from game_net.state.copying import copy_state

LONGEST_MS = 400.0  # others would rather see a very slow player jerk than lag further
REVIEW_SNAPSHOTS = 10
WINDOW_SNAPSHOTS = 300
STARVED_SNAPSHOTS = 3  # of that window: 1%


class Trail:
    def __init__(self, step_ms: float) -> None:
        self.delay_ticks = 0
        """How far this player's inputs run behind the world, leaving out the rare worst."""
        self._longest = round(LONGEST_MS / step_ms)
        self._states: deque[tuple[int, Any]] = deque()
        self._lags: deque[int] = deque(maxlen=WINDOW_SNAPSHOTS)
        self._until_review = 1

    def extend(self, tick: int, state: Any) -> None:
        self._states.append((tick, copy_state(state)))

    def cut(self) -> None:
        self._states.clear()

    def shown(self, tick: int, newest: Any) -> Any:
        """The state for the snapshot of this tick."""
        states = self._states
        if not states:
            return newest
        if (lag := tick - states[-1][0]) <= self._longest:  # more is an outage, past hiding
            self._lags.append(lag)
            self._until_review -= 1
            if not self._until_review:
                self._review()
        while len(states) > 1 and states[1][0] <= tick - self.delay_ticks:
            states.popleft()
        return states[0][1] if len(states) > 1 else newest

    def _review(self) -> None:
        self._until_review = REVIEW_SNAPSHOTS
        allowed = len(self._lags) * STARVED_SNAPSHOTS // WINDOW_SNAPSHOTS
        needed = max(0, sorted(self._lags)[-1 - allowed])
        self.delay_ticks += max(-1, min(needed - self.delay_ticks, 1))  # each change is a hitch
