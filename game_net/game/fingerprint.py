"""A short text that is the same on two machines only if they would read a game's data alike."""

import typing
import zlib
from collections.abc import Iterable
from enum import Enum
from types import UnionType
from typing import Any, ClassVar

import msgspec

from game_net.game.game import BaseGame, NoInput
from game_net.state.shapes import SCALARS, SHAPES, Kind, declared_fields, hints_of

FORMAT = 4  # of inputs and snapshots
NAME_CHARS = 18  # a refusal quotes two of these, and has to fit in a close frame


def fingerprint_of(game: type[BaseGame], classes: Iterable[type]) -> str:
    # A subclass that only carries settings, or hooks that clients never run, is the same game.
    shared = {"step", "advance"} if game.Input is not NoInput else {"states", "commands"}
    author = next(cls for cls in game.__mro__ if shared & vars(cls).keys())
    idle = game.Input()
    outline = (
        FORMAT,
        1000 / game.step_hz,
        [getattr(game, setting, None) for setting in ("precision", "input_delay")],
        [(name, _constant(getattr(idle, name))) for name in declared_fields(game.Input)],
        sorted(cls.__name__ for cls in game.commands),
        sorted({_class_outline(cls) for cls in classes}),
    )
    return f"{author.__name__[:NAME_CHARS]}/{zlib.crc32(ascii(outline).encode()):08x}"


def _class_outline(cls: type) -> str:
    if issubclass(cls, Enum):
        members = [(name, _constant(member.value)) for name, member in cls.__members__.items()]
        return f"{cls.__name__}{members}"
    hints = hints_of(cls)
    names = declared_fields(cls) or [
        k for k, v in hints.items() if typing.get_origin(v) is not ClassVar
    ]
    return f"{cls.__name__}{[(name, _hint_outline(hints.get(name))) for name in names]}"


def _hint_outline(hint: Any) -> str:
    """Without modules, which differ between a script and its import, or pygame and pygame-ce."""
    origin, parts = typing.get_origin(hint), [_hint_outline(arg) for arg in typing.get_args(hint)]
    if origin in (typing.Union, UnionType):
        return "|".join(sorted(parts))
    if origin:
        return f"{_hint_outline(origin)}{parts}"
    if isinstance(hint, msgspec.Meta):
        return repr(hint)
    return getattr(hint, "__name__", None) or _constant(hint)


def _constant(value: Any) -> str:
    """As `repr`, without what differs between runs, such as an address or a set's order."""
    if type(value) in SCALARS:
        return repr(value)
    if isinstance(value, Enum):
        return value.name
    if SHAPES[type(value)].kind in (Kind.SEQUENCE, Kind.VECTOR):
        return repr([_constant(part) for part in value])
    return type(value).__name__
