"""The game's time, in ms since its room opened, from the server's."""

from game_net.clock.timeline import STEP_JUMP_MS
from game_net.protocol.messages import Snapshot

RESYNC_MS = 4000.0  # the longest that our clock takes to follow a step


class GameClock:
    def __init__(self, step_ms: float) -> None:
        self.epoch_ms = 0.0
        """The server time of tick 0, by the clock that `server_now()` follows."""
        self._step_ms = step_ms
        self._agreed_tick: int | None = None  # of the last snapshot that agreed with it

    def follow(self, snapshot: Snapshot, *, after_jump: bool = False) -> None:
        """Snapshots show a step of the server's clock before our own clock does, so wait for it."""
        epoch_ms = snapshot.server_ms - snapshot.tick * self._step_ms
        if (
            after_jump
            or self._agreed_tick is None
            or abs(epoch_ms - self.epoch_ms) < STEP_JUMP_MS
            or (snapshot.tick - self._agreed_tick) * self._step_ms > RESYNC_MS
        ):
            self.epoch_ms, self._agreed_tick = epoch_ms, snapshot.tick
