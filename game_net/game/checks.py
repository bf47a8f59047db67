"""Names a mistake in a game's class, before anything runs."""

import inspect
import math
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

from msgspec import Struct

from game_net.game.game import BaseGame, Game, NoInput
from game_net.game.rollback import RollbackGame
from game_net.state.privacy import private_fields
from game_net.state.shapes import declared_fields

LONGEST_INPUT_DELAY = 30


def check_game(game: type[BaseGame]) -> None:
    if not (isinstance(game, type) and issubclass(game, Game | RollbackGame)):
        raise TypeError(f"game must be a subclass of game_net.Game or RollbackGame, not {game!r}")
    name = game.__name__
    needs_input = getattr(game, "step", None) is not Game.step or game.Input is not NoInput
    if needs_input and not declared_fields(game.Input):
        raise TypeError(
            f"{name}.Input must be a dataclass or Struct with typed fields, as in dx: int = 0"
        )
    try:
        game.Input()
    except TypeError:
        raise TypeError(f"every field of {name}.Input needs a default: its idle value") from None
    if not all(isinstance(getattr(game, each, ()), tuple | list) for each in ("states", "ahead")):
        raise TypeError(f"{name}.states and .ahead must be tuples of classes, as in (Ship,)")
    _check_commands(game)
    if not (isinstance(game.keep_empty_s, int | float) and game.keep_empty_s >= 0):
        raise ValueError(f"{name}.keep_empty_s must be a number of seconds")
    if not 0 < game.step_hz <= 240:
        raise ValueError(f"{name} needs a step_hz up to 240")
    _check_positive(game, "snapshot_hz")
    _check_rollback(game) if issubclass(game, RollbackGame) else _check_predicted(game)


def check_secrets(game: type[BaseGame], classes: list[type]) -> None:
    if issubclass(game, RollbackGame):
        for cls in (game, *classes):
            for field in private_fields(cls):
                raise TypeError(
                    f"{cls.__name__}.{field} is Private, but a RollbackGame cannot keep secrets: "
                    "every client runs it all. Use a Game"
                )


def takes_around(step: Callable[..., Any]) -> bool:
    """A fourth argument with a default is the game's own, unless it is called `around`."""
    return not _takes(step, 3) or "around" in inspect.signature(step).parameters


def _check_commands(game: type[BaseGame]) -> None:
    name, commands = game.__name__, game.commands
    if not (isinstance(commands, tuple | list) and all(map(_is_command_class, commands))):
        raise TypeError(f"{name}.commands must be a tuple of dataclasses or Structs, as in (Play,)")
    if commands:
        _check_defined(game, BaseGame, "command")
    if commands and not _takes(game.command, 3):
        raise TypeError(f"{name}.command is a method: def command(self, player, command)")


def _is_command_class(cls: Any) -> bool:
    return isinstance(cls, type) and (is_dataclass(cls) or issubclass(cls, Struct))


def _check_predicted(game: type[Game]) -> None:
    if game.Input is not NoInput or game.ahead:
        _check_defined(game, Game, "join", "step", *(["advance"] if game.ahead else []))
    has_self = next(iter(inspect.signature(game.step).parameters), "") == "self"
    is_method = has_self and not isinstance(inspect.getattr_static(game, "step"), staticmethod)
    if (
        is_method
        or not (_takes(game.step, 3) or _takes(game.step, 4))
        or not _takes(game.advance, 3)
    ):
        raise TypeError(
            f"{game.__name__}.step takes (state, input, dt) or (state, input, dt, around), and "
            "advance takes (entity, me, dt). Clients run them too: make each a @staticmethod"
        )
    for setting in ("precision", "sight"):
        if getattr(game, setting) is not None:
            _check_positive(game, setting)


def _check_rollback(game: type[RollbackGame]) -> None:
    name = game.__name__
    _check_defined(game, RollbackGame, "join", "step")
    if isinstance(inspect.getattr_static(game, "step"), staticmethod) or not _takes(game.step, 3):
        raise TypeError(f"{name}.step is an ordinary method: def step(self, inputs, dt)")
    if type(game.input_delay) is not int or not 0 <= game.input_delay <= LONGEST_INPUT_DELAY:
        raise ValueError(f"{name}.input_delay is a count of ticks, up to {LONGEST_INPUT_DELAY}")
    for setting in ("visible", "sight"):
        if hasattr(game, setting):
            raise TypeError(f"{name}.{setting} cannot hide anything: every client runs it all")


def _check_defined(game: type[BaseGame], kind: type[BaseGame], *hooks: str) -> None:
    for hook in hooks:
        if getattr(game, hook) is getattr(kind, hook):
            raise TypeError(f"{game.__name__} must define {hook}()")


def _check_positive(game: type[BaseGame], setting: str) -> None:
    value = getattr(game, setting)
    if not (isinstance(value, int | float) and 0 < value < math.inf):
        raise ValueError(f"{game.__name__}.{setting} must be a number above 0, not {value!r}")


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True
