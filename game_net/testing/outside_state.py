"""Names the state that a game keeps where no other machine can see it."""

import inspect
import logging
import pickle
import random
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, Self

from game_net.game.game import BaseGame, Game
from game_net.game.rules import rules_of
from game_net.state.shapes import SCALARS, SHAPES, Kind

log = logging.getLogger("game_net.testing")

RANDOM = "the random module"
_LIBRARIES = {"game_net", "msgspec", "numpy", "pygame", "pymunk", *sys.stdlib_module_names}

Place = tuple[str, Callable[[], Any]]
"""What to call it, and how to read it."""


class OutsideState:
    """A `Watcher` of the globals and class attributes that a game's `step` refers to.

    On the stepper every machine shares them, so a game that depends on them would seem to work.
    """

    def __init__(self, game: type[BaseGame], places: dict[str, Callable[[], Any]]) -> None:
        self._game, self._places = game, places
        self._before: dict[str, Any] = {}

    @classmethod
    def of(cls, game: type[BaseGame]) -> Self | None:
        """None if there is nothing to watch."""
        places = dict(_places_used_by(game))
        return cls(game, places) if places else None

    def begin(self) -> None:
        self._before = {name: _fingerprint(read()) for name, read in self._places.items()}

    def end(self) -> None:
        for name, read in list(self._places.items()):
            if _fingerprint(read()) != self._before[name]:
                del self._places[name]
                self._report(name)

    def _report(self, name: str) -> None:
        home = (
            "`self.world`, and read it from `around.world`"
            if issubclass(self._game, Game)
            else "`self`"
        )
        advice = "use `self.random`" if name == RANDOM else f"keep it in {home}"
        message = (
            f"{self._game.__name__}.step uses {name}, which changes as the game runs. Each machine "
            f"has its own, so they would drift apart: {advice}"
        )
        log.warning("%s", message)
        warnings.warn(message, stacklevel=2)


def _fingerprint(value: Any) -> object:
    try:
        return pickle.dumps(value)
    except Exception:  # it holds a Surface or a local class, say
        return repr(value)


def _places_used_by(game: type[BaseGame]) -> Iterator[Place]:
    """By `step`, and by the game's own functions and methods that it names, however indirectly."""
    classes = [game, *rules_of(game).codec.classes]
    waiting, seen = [inspect.getattr_static(game, "step")], set()
    while waiting:
        function = getattr(found := waiting.pop(), "__func__", found)
        if not isinstance(function, FunctionType) or function in seen or _is_library(function):
            continue
        seen.add(function)
        names = set(_names_in(function.__code__))
        modules = [
            it for name in names if isinstance(it := function.__globals__.get(name), ModuleType)
        ]
        spaces: list[tuple[str, Mapping[str, Any]]] = [("the global ", function.__globals__)]
        spaces += [
            (f"{it.__name__}.", vars(it)) for it in modules if not _is_library(it) or it is random
        ]
        spaces += [
            (f"{it.__name__}.", vars(it))
            for cls in classes
            for it in cls.__mro__
            if not _is_library(it)
        ]
        for prefix, space in spaces:
            for name in names & space.keys():
                value = space[name]
                if isinstance(getattr(value, "__self__", None), random.Random):
                    yield RANDOM, random.getstate
                elif callable(value) or isinstance(value, staticmethod | classmethod):
                    waiting.append(value)
                elif type(value) in SCALARS or SHAPES[type(value)].kind is not Kind.SHARED:
                    yield prefix + name, partial(space.get, name)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_library(thing: Any) -> bool:
    module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    return module.partition(".")[0] in _LIBRARIES
