"""When to ping, and how a reply becomes a sample."""

from random import Random

from game_net.clock.sample import ClockSample
from game_net.clock.sync import ClockSync

# The estimate improves with each fast packet that it meets, so pings start in a burst and ease off.
BURST_GAP_MS, GAP_MS = 80.0, 250.0
EASING_MS = 2.5  # a ping: the burst lasts 2.5 s, and the full gap is reached after 14 s
UNEVENNESS = 0.4  # even gaps would lock on to the frame rate or a radio's schedule
MOST_UNANSWERED = 64


class Pinger:
    """Feeds a `ClockSync` over any transport, with plain numbers and no I/O of its own.

    Call `poll()` often and send each number that it gives. The server echoes the number with its
    own time; hand both to `pong()` the moment they arrive.
    """

    def __init__(self, sync: ClockSync, rng: Random | None = None) -> None:
        self.sync = sync
        self.dropped = 0
        """Replies that answered no ping or could not be true."""
        self.ping_ms = 0.0
        """The latest round trip."""
        self.next_ms = sync.local_now()
        """The local time at which the next ping is due."""
        self._rng = rng or Random()
        self._unanswered: dict[int, float] = {}
        self._number = 0
        self._since_burst = 0

    def poll(self) -> int | None:
        """The number of a ping to send right now, or None if none is due."""
        now = self.sync.local_now()
        if now < self.next_ms:
            return None
        self._since_burst += 1
        gap = min(max(BURST_GAP_MS, self._since_burst * EASING_MS), GAP_MS)
        self.next_ms = now + gap * self._rng.uniform(1 - UNEVENNESS, 1 + UNEVENNESS)
        self._number += 1
        self._unanswered[self._number] = now
        self._unanswered.pop(self._number - MOST_UNANSWERED, None)
        return self._number

    def pong(
        self,
        number: int,
        received_ms: float,
        replied_ms: float | None = None,
        *,
        arrived_ms: float | None = None,
    ) -> bool:
        """Take a reply, and say whether it was usable.

        `received_ms` and `replied_ms` are the server's times; one will do if it replies at once.
        `arrived_ms` is the local time at which the reply came, by default now.
        """
        arrived = self.sync.local_now() if arrived_ms is None else arrived_ms
        replied = received_ms if replied_ms is None else replied_ms
        steps = self.sync.steps
        try:
            sent = self._unanswered.pop(number)
            self.sync.add_sample(ClockSample(sent, received_ms, replied, arrived))
        except (KeyError, TypeError, ValueError, OverflowError):
            self.dropped += 1
            return False
        self.ping_ms = max(0.0, arrived - sent - (replied - received_ms))
        if self.sync.in_doubt or self.sync.steps != steps:
            self._since_burst = 0
            self.next_ms = min(self.next_ms, arrived + BURST_GAP_MS)
        return True

    def restart(self) -> None:
        """Begin again with a burst, as a new connection should."""
        self._unanswered.clear()
        self._since_burst = 0
        self.next_ms = self.sync.local_now()
