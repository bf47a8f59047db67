"""A player's inputs in a `RollbackGame`. Each holds until the next, so only changes are kept."""

from bisect import bisect_left, bisect_right

from game_net.game.schema import Values


class MoveLog:
    def __init__(self, neutral: Values) -> None:
        self._neutral = neutral
        self._ticks: list[int] = []
        self._inputs: list[Values] = []

    def at(self, tick: int) -> Values:
        """Past the newest this is a guess: that the player is still doing the same."""
        index = bisect_right(self._ticks, tick)
        return self._inputs[index - 1] if index else self._neutral

    def put(self, tick: int, values: Values) -> bool:
        """From this tick on. Returns whether that is news."""
        index = bisect_left(self._ticks, tick)
        if values == self.at(tick) and not (self._ticks and self._ticks[-1] > tick):
            return False
        self._ticks[index:], self._inputs[index:] = [tick], [values]
        return True

    def since(self, tick: int) -> list[tuple[int, Values]]:
        """What holds at that tick, and every change after it."""
        index = bisect_right(self._ticks, tick)
        return [(tick, self.at(tick)), *zip(self._ticks[index:], self._inputs[index:], strict=True)]

    def forget_before(self, tick: int) -> None:
        index = max(0, bisect_right(self._ticks, tick) - 1)
        del self._ticks[:index], self._inputs[:index]


class Buttons:
    """Guesses that a button is let go after one tick, until someone has been seen to hold it.

    A key-down event lasts one tick. Guessing that it goes on would show a dozen jumps for one.
    """

    def __init__(self, neutral: Values) -> None:
        self._tapped = {index for index, idle in enumerate(neutral) if idle is False}

    def guess_next(self, before: Values, now: Values) -> Values:
        self._tapped -= {index for index in self._tapped if before[index] and now[index]}
        return tuple(False if index in self._tapped else value for index, value in enumerate(now))
