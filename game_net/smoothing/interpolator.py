"""Smooth motion from snapshots that arrive unevenly."""

import math
import warnings
from typing import Any, Generic

from game_net.smoothing.delay import AdaptiveDelay
from game_net.smoothing.reel import Reel
from game_net.state.blend import FIRST_SNAP, Blend
from game_net.state.copying import State
from game_net.state.pictures.scanner import Scanner

STOPPED_MS = 200.0  # a sender who is this late has stopped, as a cursor does
MOST_SNAPSHOTS = 1024
CLOCK_JUMP_MS = 1000.0
WRONG_CLOCK_MS = 1e12  # as far as `get_ticks()` is behind Unix time


class Interpolator(Generic[State]):
    """Draws something remote a little in the past, between the snapshots on either side.

    The state may be one entity or a dict of them, whose keys may come and go. A `delay_ms` given
    here is fixed; by default it follows the link. Snapshots are kept `history_ms` beyond it.
    """

    def __init__(
        self, blend: Blend | None = None, delay_ms: float | None = None, history_ms: float = 2000.0
    ) -> None:
        self._blend, self._fixed_delay_ms, self._history_ms = blend or Blend(), delay_ms, history_ms
        self._scanner = Scanner(blend=self._blend)
        self._arrived_ms = -math.inf
        self._start_again()

    @property
    def delay_ms(self) -> float:
        """How far behind the server's present the picture is, the link's latency included."""
        return self._delay.ms if self._fixed_delay_ms is None else self._fixed_delay_ms

    def add(self, server_ms: float, state: State, now_ms: float) -> None:
        """Take the state that held at `server_ms` and arrived at server time `now_ms`."""
        if not math.isfinite(server_ms + now_ms):
            raise ValueError(f"times must be finite numbers, not {server_ms!r} and {now_ms!r}")
        picture, stamps = self._scanner.scan(state), self._reel.stamps
        if stamps and min(self._arrived_ms, stamps[-1]) - now_ms > CLOCK_JUMP_MS:
            self._start_again()  # the server's clock went back, and these would hide what follows
        self._arrived_ms = now_ms
        if not self._reel.stamps or server_ms > self._reel.stamps[-1]:
            self._delay.arrived(server_ms, now_ms)
            self._delay.advance_to(now_ms)
        self._reel.add(server_ms, picture)
        self._reel.forget_before(now_ms - self.delay_ms - self._history_ms, MOST_SNAPSHOTS)

    def sample(self, now_ms: float) -> State | Any:  # Any, as most callers know it is not None
        """The state as of `now_ms - delay_ms`, yours to change; None before the first `add`."""
        if not self._reel.stamps:
            return None
        if now_ms < self._arrived_ms - WRONG_CLOCK_MS:
            warnings.warn("sample() takes the server's time, not the local clock's", stacklevel=2)
        self._delay.advance_to(now_ms)
        state: State = self._reel.paint(now_ms - self.delay_ms, self._delay.usual_gap_ms)
        return state

    def _start_again(self) -> None:
        self._reel, self._delay = Reel(self._blend, STOPPED_MS, FIRST_SNAP), AdaptiveDelay()
