"""The kind of game in which every client predicts everything, and running one tick of it."""

from collections.abc import Mapping
from random import Random
from types import SimpleNamespace
from typing import Any, ClassVar

from game_net.game.game import BaseGame, Host, PlayerInput, PlayerState, blank_game


class RollbackGame(BaseGame[PlayerState, PlayerInput]):
    """A game for two to eight players who touch. Give `Input`, `states`, `join` and `step`.

    The server and every client run `__init__` and `step`. Every attribute of `self` is part of the
    state, and is sent and rolled back, except `scratch`.
    """

    # What is in a slot is not in `vars(game)`, and so is not part of the state.
    __slots__ = ("_random", "_referee", "now_ms", "scratch", "tick")

    input_delay: ClassVar[int] = 2
    """Ticks from a key to its step. Each hides that much of the others' lag."""
    snapshot_hz: ClassVar[float] = 2
    """Inputs are passed on as they come. The server's state only has to catch what drifts."""

    scratch: SimpleNamespace
    """For this machine's own tools, such as a physics engine. Keep nothing there that matters."""
    _random: Random | None
    _opened_ms: float

    def step(self, inputs: dict[int, PlayerInput], dt: float, /) -> None:
        """One step of the whole game, given an input for each of `players`."""
        raise NotImplementedError

    @property
    def random(self) -> Random:
        """Gives the same numbers on every machine, and in every replay."""
        if self._random is None:
            self._random = Random(round(self._opened_ms * 1000) << 32 | self.tick)
        return self._random


class Silence:
    """A client's `Host`. Only the server's steps are final, so only they reach beyond the game."""

    def emit(self, data: Any, to: int | None) -> None:
        pass

    def kick(self, player: int, reason: str) -> None:
        pass

    def close_room(self, reason: str) -> None:
        pass

    def identity_of(self, player: int) -> str:
        raise RuntimeError("only the server knows identities: ask in join() or command()")


def blank_rollback_game(
    cls: type[RollbackGame], referee: Host, room: str, options: dict[str, Any], now_ms: float
) -> RollbackGame:
    game = blank_game(cls, referee, room, options, now_ms)
    game.scratch, game._random, game._opened_ms = SimpleNamespace(), None, now_ms
    return game


def run_tick(game: RollbackGame, tick: int, inputs: Mapping[int, Any]) -> None:
    game.tick, game.now_ms, game._random = tick, game._opened_ms + tick * 1000 / game.step_hz, None
    game.step(dict(inputs), 1 / game.step_hz)
