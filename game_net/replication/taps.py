"""Turning one input a frame into one input a step, so that a tap counts exactly once."""

from game_net.game.rules import Values


class Taps:
    """An input is a tuple of values; a value is *pressed* when it differs from `neutral`'s."""

    def __init__(self, neutral: Values) -> None:
        self._neutral = neutral
        self._last_frame = self._last_step = neutral
        self._missed = neutral  # presses that began in frames that owed no step

    @property
    def waiting(self) -> bool:
        """Whether a press still waits for its step."""
        return self._missed != self._neutral

    def spread(self, given: Values, steps: int) -> list[Values]:
        """The inputs for the `steps` that this frame owes."""
        neutral = self._neutral
        before, self._last_frame = self._last_frame, given
        if given == before == self._last_step and not self.waiting:
            return [given] * steps

        kept = tuple(
            missed if now == rest else now
            for now, missed, rest in zip(given, self._missed, neutral, strict=True)
        )
        if steps == 0:
            self._missed = tuple(
                value if was == rest or missed != rest else rest
                for value, was, missed, rest in zip(
                    kept, before, self._missed, neutral, strict=True
                )
            )
            return []

        # A new press belongs to the last step alone; only what was already held fills the others.
        held = tuple(
            rest if was == rest else now
            for now, was, rest in zip(given, before, neutral, strict=True)
        )
        self._missed, self._last_step = neutral, kept
        return [held] * (steps - 1) + [kept]
