"""Smooth motion from snapshots that arrive unevenly."""

import math
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Generic

from game_net.smoothing.delay import AdaptiveDelay
from game_net.state.blend import Blend
from game_net.state.copying import State, copy_state

EXTRAPOLATE_MS = 50.0  # bridges one late snapshot without going far through a wall
STOPPED_MS = 2000.0  # a sender silent for this long has stopped, where it last said it was
SNAP_GAP_MS, MOST_REACH = 100.0, 3.0  # snapshots further apart in time may be further in space
MOST_SNAPSHOTS = 1024
CLOCK_JUMP_MS = 1000.0
WRONG_CLOCK_MS = 1e12  # as far as `get_ticks()` is behind Unix time


def state_at(
    at_ms: float, stamps: Sequence[float], state: Callable[[int], State], blend: Blend
) -> State:
    """A new state for any moment, given that `state(i)` held at `stamps[i]`."""
    after = min(bisect_right(stamps, at_ms), len(stamps) - 1)
    beyond_ms = at_ms - stamps[after]
    if after == 0 or beyond_ms > STOPPED_MS:
        return copy_state(state(after))
    start, end = state(after - 1), state(after)
    gap_ms = stamps[after] - stamps[after - 1]
    reach = min(max(1.0, gap_ms / SNAP_GAP_MS), MOST_REACH)
    if beyond_ms < 0:
        return blend.mix(start, start, end, 1 + beyond_ms / gap_ms, reach)
    return blend.mix(end, start, end, min(beyond_ms, EXTRAPOLATE_MS, 2 * gap_ms) / gap_ms, reach)


class Interpolator(Generic[State]):
    """Draws something remote a little in the past, between the snapshots on either side.

    The state may be one entity or a dict of them, whose keys may come and go. A `delay_ms` given
    here is fixed; by default it follows the link. Snapshots are kept `history_ms` beyond it.
    """

    def __init__(
        self, blend: Blend | None = None, delay_ms: float | None = None, history_ms: float = 2000.0
    ) -> None:
        self._history_ms = history_ms
        self._blend = blend or Blend()
        self._fixed_delay_ms = delay_ms
        self._stamps: list[float] = []
        self._states: list[State] = []
        self._delay = AdaptiveDelay()
        self._arrived_ms = -math.inf

    @property
    def delay_ms(self) -> float:
        """How far behind the server's present the picture is, the link's latency included."""
        return self._delay.ms if self._fixed_delay_ms is None else self._fixed_delay_ms

    def add(self, server_ms: float, state: State, now_ms: float) -> None:
        """Take the state that held at `server_ms` and arrived at server time `now_ms`."""
        self.keep(server_ms, copy_state(state), now_ms)

    def keep(self, server_ms: float, state: State, now_ms: float) -> None:
        """`add` without the copy, for a state that nothing will change afterwards."""
        if not math.isfinite(server_ms + now_ms):
            raise ValueError(f"times must be finite numbers, not {server_ms!r} and {now_ms!r}")
        stamps, states = self._stamps, self._states
        if stamps and min(self._arrived_ms, stamps[-1]) - now_ms > CLOCK_JUMP_MS:
            stamps.clear()  # the server's clock went back, and these would hide all that follow
            states.clear()
            self._delay = AdaptiveDelay()
        self._arrived_ms = now_ms

        if not stamps or server_ms > stamps[-1]:
            self._delay.arrived(server_ms, now_ms)
            self._delay.advance_to(now_ms)
        index = bisect_left(stamps, server_ms)
        if index == len(stamps) or stamps[index] != server_ms:
            stamps.insert(index, server_ms)
            states.insert(index, state)
        oldest_ms = now_ms - self.delay_ms - self._history_ms
        while len(stamps) > 2 and (stamps[1] < oldest_ms or len(stamps) > MOST_SNAPSHOTS):
            del stamps[0], states[0]

    def sample(self, now_ms: float) -> State | None:
        """The state as of `now_ms - delay_ms`, yours to change; None before the first `add`."""
        if not self._stamps:
            return None
        if now_ms < self._arrived_ms - WRONG_CLOCK_MS:
            warnings.warn("sample() takes the server's time, not the local clock's", stacklevel=2)
        self._delay.advance_to(now_ms)
        return state_at(now_ms - self.delay_ms, self._stamps, self._states.__getitem__, self._blend)
