"""Client-side prediction, corrected by the server.

The player's inputs are applied at once and remembered, each with the state that it led to. A state
from the server is in the past: it includes the inputs up to some point, found from an ack or from
the shared clock. If it matches what we predicted for that point, nothing happens. If not, the
later inputs are replayed on top of it, and the picture eases from the old prediction to the new.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any, Generic

from game_net.clock.sync import ClockSync
from game_net.smoothing.effects import Step, run_step
from game_net.smoothing.fixed_step import check_step_ms
from game_net.smoothing.stride import Stride
from game_net.state.blend import Blend
from game_net.state.copying import State, copy_state, find_difference

LAST_BITS = 1e-9  # two machines' `sin` may differ by this, which is no correction to speak of
HISTORY_MS = 10_000.0  # far longer than any round trip that is still a game


@dataclass(slots=True)
class _Move(Generic[State]):
    seq: int
    local_ms: float
    input: Any
    result: State


class Reconciler(Generic[State]):
    """Predicts one player's state with `step(state, input, dt_s)`, for any server and transport.

    - `sync` is needed to reconcile without an ack, and `uplink_ms` overrides its half RTT.
    - Numbers that differ by at most `tolerance` count as equal. With 0, even types must match.
    - A correction fades over `fade_ms`, or snaps if `blend` calls it a teleport.
    """

    def __init__(
        self,
        step: Step[State],
        state: State,
        sync: ClockSync | None = None,
        step_ms: float = 1000 / 60,
        *,
        uplink_ms: float | None = None,
        tolerance: float = 0.001,
        fade_ms: float = 200.0,
        blend: Blend | None = None,
    ) -> None:
        self.state = copy_state(state)
        """The corrected prediction. Every step makes a new object."""
        self.corrections = 0
        self._step, self._dt_s = step, check_step_ms(step_ms) / 1000
        self._sync, self._uplink_ms = sync, uplink_ms
        self._tolerance, self._fade_ms, self._blend = tolerance, fade_ms, blend or Blend()

        self._moves: deque[_Move[State]] = deque(maxlen=math.ceil(HISTORY_MS / step_ms))
        self._settled = self.state  # the prediction just before the first remembered move
        self._seq = 0
        self._stride = Stride()
        self._newest = (-math.inf, -math.inf)  # the server_ms and ack of the newest state taken
        self._clock_steps = sync.steps if sync else 0

        self._local_ms = -math.inf  # the latest time that we were told
        self._fade_ends_ms = -math.inf
        self._fade = (self.state, self.state)  # a corrected state, and what was drawn before it

    def predict(self, input: Any, local_ms: float) -> int:
        """Apply an input now. Returns its sequence number, from 1, for a server that acks."""
        input = copy_state(input)
        before, self.state = self.state, self._advance(self.state, input, muted=False)
        self._stride.stepped(before, self.state)
        self._seq += 1
        self._local_ms = max(self._local_ms, local_ms)
        self._moves.append(_Move(self._seq, local_ms, input, self.state))
        return self._seq

    def reconcile(
        self, state: State, server_ms: float, acked: int | None = None, *, replay: bool = False
    ) -> None:
        """Take the server's state at `server_ms`; `acked` is the last input that it includes.

        Pass `replay` when something else that `step` reads has changed, such as the level.
        """
        if not math.isfinite(server_ms):
            raise ValueError(f"server_ms must be a finite number, not {server_ms!r}")
        cutoff_ms = self._cutoff_ms(server_ms) if acked is None else math.inf
        if self._is_stale(server_ms, acked):
            return
        moves, last_seq = self._moves, math.inf if acked is None else acked
        while moves and moves[0].seq <= last_seq and moves[0].local_ms <= cutoff_ms:
            self._settled = moves.popleft().result
        if replay or find_difference(self._settled, state, self._tolerance or None):
            self._replay_from(copy_state(state))

    def smoothed(self, local_ms: float, input: Any = None, fraction: float = 0.0) -> State:
        """What to draw: the prediction, with the last correction fading out.

        Between steps, give the current input and `FixedStep.fraction` to draw that far ahead.
        """
        self._local_ms = max(self._local_ms, local_ms)
        state = self.state
        if fraction > 0:
            following = self._advance(state, input, muted=True)
            state = self._blend.mix(state, state, following, fraction, self._stride.snap)
        if local_ms < self._fade_ends_ms:
            left = min(1.0, (self._fade_ends_ms - local_ms) / self._fade_ms)
            state = self._blend.mix(state, *self._fade, left * left, self._stride.snap)
        return state

    def snap(self) -> None:
        """Drop what is left of a correction, for a teleport too short for `blend` to notice."""
        self._fade_ends_ms = -math.inf

    def predicted(self, seq: int) -> State:
        """The prediction just after input `seq`, or the nearest that is still remembered."""
        index = len(self._moves) - 1 - max(0, self._seq - seq)
        return self._moves[index].result if index >= 0 else self._settled

    def _cutoff_ms(self, server_ms: float) -> float:
        """Inputs made after this local time had not reached the server by `server_ms`."""
        if self._sync is None:
            raise ValueError("reconcile() needs acked=..., or a Reconciler made with sync=...")
        uplink_ms = self._sync.rtt_ms / 2 if self._uplink_ms is None else self._uplink_ms
        return self._sync.local_time(server_ms) - uplink_ms

    def _is_stale(self, server_ms: float, acked: int | None) -> bool:
        newest_ms, newest_ack = self._newest
        if self._sync and self._sync.steps != self._clock_steps:  # old times no longer compare
            self._clock_steps, newest_ms = self._sync.steps, -math.inf
        ack = newest_ack if acked is None else acked
        stale = ack < newest_ack or (server_ms, ack) <= (newest_ms, newest_ack)
        self._newest = (newest_ms, newest_ack) if stale else (server_ms, ack)
        return stale

    def _replay_from(self, state: State) -> None:
        drawn = self.smoothed(self._local_ms)
        self._settled = state
        for move in self._moves:
            state = move.result = self._advance(state, move.input, muted=True)
        if find_difference(self.state, state, self._tolerance or LAST_BITS):
            self.corrections += 1
            if self._fade_ms > 0:
                self._fade, self._fade_ends_ms = (state, drawn), self._local_ms + self._fade_ms
        self.state = state

    def _advance(self, state: State, input: Any, *, muted: bool) -> State:
        # Steps change their arguments in place, so each gets copies.
        return run_step(self._step, copy_state(state), copy_state(input), self._dt_s, muted=muted)
