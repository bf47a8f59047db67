"""What the server keeps for each player of a game: their inputs, their trail and their view."""

import math
from bisect import bisect_right
from collections import deque
from typing import Any, NamedTuple

from game_net.netcode.blend import Blend
from game_net.netcode.delay import AdaptiveDelay
from game_net.netcode.interpolator import state_at
from game_net.netcode.rewind import SentHistory
from game_net.netcode.states import copy_state
from game_net.netcode.taps import Values
from game_net.server.member import Member

LONGEST_TRAIL_MS = 400.0  # others would rather see a very slow player jerk than lag further


class Move(NamedTuple):
    tick: int
    values: Values
    shown_ms: float  # the moment that the player's screen showed
    snapshot: int  # the newest that they had then


class Trail:
    """A player's recent states, each stamped with the time of its input.

    Inputs arrive in clumps, so the newest state moves by anything from no steps to several between
    two snapshots. Others are shown the trail instead, just far enough back to be even.
    """

    def __init__(self) -> None:
        self._delay = AdaptiveDelay()
        self._stamps: list[float] = []
        self._states: list[Any] = []

    @property
    def lateness_ms(self) -> float:
        """How late this player's inputs come, leaving out the rare worst."""
        return min(self._delay.ms, LONGEST_TRAIL_MS)

    def extend(self, stamp_ms: float, state: Any, now_ms: float) -> None:
        self._delay.arrived(stamp_ms, now_ms)
        self._stamps.append(stamp_ms)
        self._states.append(copy_state(state))

    def cut(self) -> None:
        self._stamps.clear()
        self._states.clear()

    def shown(self, now_ms: float, newest: Any, blend: Blend) -> Any:
        at_ms = max(self._delay.shown_at(now_ms), now_ms - LONGEST_TRAIL_MS)
        passed = max(0, bisect_right(self._stamps, at_ms) - 1)
        del self._stamps[:passed], self._states[:passed]
        if len(self._stamps) < 2:
            return newest
        return state_at(at_ms, self._stamps, self._states.__getitem__, blend)


class Seat:
    def __init__(self, member: Member, tick: int) -> None:
        self.member = member
        self.life = 0
        self.tick = tick  # of the last input applied
        self.waiting: deque[Move] = deque()
        self.shown_ms, self.shown_snapshot = -math.inf, 0
        self.trail = Trail()
        self.sent = SentHistory()
