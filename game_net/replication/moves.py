"""A player's inputs in a `RollbackGame`. Each holds until the next, so only changes are kept."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from typing import Any

from game_net.game.rules import Rules
from game_net.game.schema import Values
from game_net.state.copying import copy_state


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


def inputs_at(
    tick: int, players: Iterable[int], moves_of: Callable[[int], MoveLog], rules: Rules
) -> dict[int, Any]:
    """New objects, since a step may change what it is given."""
    return {player: rules.input_from(copy_state(moves_of(player).at(tick))) for player in players}


class Buttons:
    """Guesses that a button is let go after one tick, until someone has been seen to hold it.

    A key-down event lasts one tick. Guessing that it goes on would show a dozen jumps for one.
    """

    def __init__(self, neutral: Values) -> None:
        self._tapped = {index for index, idle in enumerate(neutral) if idle is False}

    def guess_next(self, before: Values, now: Values) -> Values:
        self._tapped -= {index for index in self._tapped if before[index] and now[index]}
        return tuple(False if index in self._tapped else value for index, value in enumerate(now))
