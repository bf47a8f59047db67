"""Turning one input a frame into one input a step, so that everything counts exactly once."""

from typing import Any

from game_net.game.schema import Values


class Taps:
    """An input is a tuple of values; a value is *pressed* when it differs from `neutral`'s.

    The values at the indexes in `deltas` add up instead, as a mouse's motion does.
    """

    def __init__(self, neutral: Values, deltas: tuple[int, ...] = ()) -> None:
        self._neutral = neutral
        self._last_frame = self._last_step = neutral
        self._missed = neutral  # presses that began in frames that owed no step
        self._sums: dict[int, Any] = dict.fromkeys(deltas, 0)

    @property
    def waiting(self) -> bool:
        """Whether a press still waits for its step."""
        return self._missed != self._neutral

    def preview(self, given: Values) -> Values:
        """The input of the step to come, as far as it is known."""
        given = self._with_missed(given) if self.waiting else given
        return _with(given, self._sums) if self._sums else given

    def spread(self, given: Values, steps: int) -> list[Values]:
        """The inputs for the `steps` that this frame owes."""
        if not self._sums:
            return self._spread_presses(given, steps)
        for index in self._sums:
            self._sums[index] += given[index]
        inputs = self._spread_presses(_with(given, dict.fromkeys(self._sums, 0)), steps)
        return [
            _with(values, self._take_shares(steps - done)) for done, values in enumerate(inputs)
        ]

    def _take_shares(self, steps: int) -> dict[int, Any]:
        """One step's part of each sum. Whole numbers stay whole, as a wheel's clicks must."""
        shares = {
            i: round(n / steps) if type(n) is int else n / steps for i, n in self._sums.items()
        }
        self._sums = {i: n - shares[i] if steps > 1 else 0 for i, n in self._sums.items()}
        return shares

    def _with_missed(self, given: Values) -> Values:
        trios = zip(given, self._missed, self._neutral, strict=True)
        return tuple(missed if now == rest else now for now, missed, rest in trios)

    def _spread_presses(self, given: Values, steps: int) -> list[Values]:
        neutral = self._neutral
        before, self._last_frame = self._last_frame, given
        if given == before == self._last_step and not self.waiting:
            return [given] * steps

        kept = self._with_missed(given)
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


def _with(values: Values, replacements: dict[int, Any]) -> Values:
    return tuple(replacements.get(index, value) for index, value in enumerate(values))
