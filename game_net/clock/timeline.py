"""Smooth server time: the estimate, with its corrections spread out."""

from game_net.clock.sync import ClockSync

GENTLE_RATE = 0.008  # under 1%, which no one sees or hears
GENTLE_GAP_MS = 10.0
HURRY_MS = 400.0  # the part of a gap that is past gentle closes with this time constant
FASTEST_RATE = 0.5  # time still runs forwards
STEP_JUMP_MS = 50.0  # a smaller step of the server's clock is absorbed in about a second
ALWAYS_JUMP_MS = 1000.0  # absorbing more would leave the time wrong for seconds


class Timeline:
    """The server's time, smoothly: it follows a `ClockSync` by running slightly fast or slow.

    Once the sync has a sample, it jumps only in `jump()`. Call that once a frame.
    """

    def __init__(self, sync: ClockSync) -> None:
        self._sync = sync
        self._start()

    def _start(self) -> None:
        sync = self._sync
        self._samples_at_start, self._steps = sync.count, sync.steps
        self._local_ms = sync.local_now()
        self._offset_ms = sync.server_time(self._local_ms) - self._local_ms

    def now(self) -> float:
        if not self._samples_at_start:
            self._start()
        local = self._sync.local_now()
        elapsed = local - self._local_ms
        if elapsed > 0:
            self._local_ms = local
            gap = self._gap()
            if not self._too_far(gap):
                hurry = max(0.0, abs(gap) - GENTLE_GAP_MS) / HURRY_MS
                most = elapsed * min(GENTLE_RATE + hurry, FASTEST_RATE)
                self._offset_ms += max(-most, min(gap, most))
        return self._local_ms + self._offset_ms

    def jump(self) -> float:
        """Jump to the estimate if it is too far away to absorb. Returns how far, usually 0."""
        steps, gap = self._sync.steps, self._gap()
        jump = gap if self._too_far(gap) else 0.0
        self._offset_ms += jump
        self._steps = steps
        return jump

    def _gap(self) -> float:
        return self._sync.server_time(self._local_ms) - self._local_ms - self._offset_ms

    def _too_far(self, gap: float) -> bool:
        return abs(gap) > (ALWAYS_JUMP_MS if self._sync.steps == self._steps else STEP_JUMP_MS)
