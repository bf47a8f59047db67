"""A `Game` class, checked, with the codecs for its inputs and states."""

import inspect
import math
import typing
from collections.abc import Iterable
from enum import Enum
from typing import Any

import msgspec
import msgspec.inspect
from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.game.checks import check_game, takes_around
from game_net.game.game import Around, BaseGame, Delta, Game
from game_net.game.identity import identity_of
from game_net.protocol.limits import INPUT_BYTES_PER_S, INPUTS_BYTES
from game_net.smoothing.effects import Step
from game_net.state.encoding import Codec
from game_net.state.msgpack import decode_with
from game_net.state.shapes import SHAPES, Kind, declared_fields, hints_of

Values = tuple[Any, ...]
"""An input's fields, in order."""

LARGEST_INPUT = 1e15  # squaring a larger number a few times would overflow


class Rules:
    def __init__(self, game: type[BaseGame]) -> None:
        check_game(game)
        self.game = game
        self.step_ms, self.dt_s = 1000 / game.step_hz, 1 / game.step_hz
        self.interval_ms = self.step_ms * math.ceil(game.step_hz / game.snapshot_hz - 1e-9)
        """The longest time between two snapshots."""
        classes = _with_annotated([*game.states, *(game.ahead if issubclass(game, Game) else ())])
        self._takes_around = issubclass(game, Game) and takes_around(game.step)
        self.codec = Codec(classes)

        self._input_names = tuple(declared_fields(game.Input))
        hints = typing.get_type_hints(game.Input, include_extras=True)
        row: Any = tuple[tuple(hints[name] for name in self._input_names)]  # type: ignore[misc]
        self._inputs = msgspec.msgpack.Decoder(list[row], strict=False, dec_hook=_vector_from)
        self._encode_inputs = msgspec.msgpack.Encoder(enc_hook=_vector_as_list).encode
        self._self_checking = all(_is_bounded(msgspec.inspect.type_info(h)) for h in hints.values())
        kinds = [p.kind for p in inspect.signature(game.Input).parameters.values()]
        self._positional = inspect.Parameter.KEYWORD_ONLY not in kinds
        idle = game.Input()
        types = [type(getattr(idle, name)) for name in self._input_names]
        self._numeric = [index for index, cls in enumerate(types) if cls in (int, float)]
        self._input_bytes = int(min(INPUT_BYTES_PER_S / game.step_hz, INPUTS_BYTES - 1))
        self.neutral = self.values_of(idle)
        self.deltas = tuple(i for i, name in enumerate(self._input_names) if hints[name] == Delta)
        if any(self.neutral[index] != 0 for index in self.deltas):
            raise TypeError(f"a Delta in {game.__name__}.Input needs a default of 0")
        self.identity = identity_of(game, [*classes, *_with_annotated([game.Input])])

    def step_in(self, around: Around) -> Step[Any]:
        """A `Game`'s step, as a function of three arguments."""
        step = self.game.step  # type: ignore[attr-defined]
        return (lambda *three: step(*three, around)) if self._takes_around else step

    def explain_state(self, state: dict[str, Any]) -> Exception | None:
        """An error that names the attribute of a `RollbackGame` which cannot be sent."""
        errors = (self.codec.explain(value, f"self.{name}") for name, value in state.items())
        if error := next(filter(None, errors), None):
            error.add_note("Tools that are no part of the state can go in self.scratch.")
        return error

    def values_of(self, input: Any) -> Values:
        """An input as the server will read it, so that both sides step with the same values."""
        if not isinstance(input, self.game.Input):
            raise TypeError(f"the input must be a {self.game.Input.__name__}, not {input!r}")
        values = [getattr(input, name) for name in self._input_names]
        for index in self._numeric:  # `dx=held[K_RIGHT]` is a number to anyone who writes it
            if type(values[index]) is bool:
                values[index] = int(values[index])
        packed = self._encode_inputs([values])
        if len(packed) > self._input_bytes:
            raise ValueError(
                f"this input is {len(packed):,} bytes and the limit is {self._input_bytes:,}, "
                "because one is sent for every step: use session.send() for large data"
            )
        try:
            return self.decode_inputs(packed)[0]
        except ProtocolError as error:
            cause = str(error).removeprefix("malformed message: ")
            for index, name in enumerate(self._input_names):
                cause = cause.replace(f"$[0][{index}]", name)
            raise ValueError(f"{input!r} is not valid: {cause}") from None

    def input_from(self, values: Values) -> Any:
        if self._positional:
            return self.game.Input(*values)
        return self.game.Input(**dict(zip(self._input_names, values, strict=True)))

    def input_batches(self, inputs: list[Values]) -> list[tuple[int, bytes]]:
        """Inputs packed in as few batches as the size limit allows, each with its count."""
        packed, half = self._encode_inputs(inputs), len(inputs) // 2
        if len(packed) > INPUTS_BYTES:
            return self.input_batches(inputs[:half]) + self.input_batches(inputs[half:])
        return [(len(inputs), packed)] if inputs else []

    def decode_inputs(self, packed: bytes | Raw) -> list[Values]:
        if len(packed) > INPUTS_BYTES:
            raise ProtocolError(f"inputs exceed the limit of {INPUTS_BYTES:,} bytes in a message")
        rows: list[Values] = decode_with(self._inputs, packed)
        try:
            if self._self_checking or all(map(_is_tame, rows)):
                return rows
        except RecursionError:
            raise ProtocolError("an input is nested too deeply") from None
        raise ProtocolError("an input holds NaN, infinity or a huge number")


_known: dict[type[BaseGame], Rules] = {}


def rules_of(game: type[BaseGame]) -> Rules:
    if game not in _known:
        _known[game] = Rules(game)
    return _known[game]


def _with_annotated(classes: Iterable[Any]) -> list[type]:
    """These classes, and the records and enums that their annotations name."""
    found: dict[str, type] = {}
    waiting = list(classes)
    while waiting:
        cls = waiting.pop()
        if arguments := typing.get_args(cls):
            waiting += arguments
        elif not isinstance(cls, type) or cls is Any or found.get(cls.__name__) is cls:
            continue
        elif issubclass(cls, Enum) or SHAPES[cls].kind is Kind.RECORD:
            if found.setdefault(cls.__name__, cls) is not cls:
                raise TypeError(f"two of the game's states are called {cls.__name__}: rename one")
            waiting += hints_of(cls).values()
    return list(found.values())


def _vector_as_list(value: Any) -> list[float]:
    if SHAPES[type(value)].kind is not Kind.VECTOR:
        raise TypeError(f"an input cannot hold a {type(value).__name__}")
    return list(value)


def _vector_from(cls: type, parts: Any) -> Any:
    if SHAPES[cls].kind is not Kind.VECTOR:
        raise TypeError(f"an input cannot hold a {cls.__name__}")
    return cls(*map(float, parts))


def _is_bounded(info: Any) -> bool:
    """Whether decoding a field of this type already rules out NaN and huge numbers."""
    if isinstance(info, msgspec.inspect.UnionType):
        return all(map(_is_bounded, info.types))
    if isinstance(info, msgspec.inspect.FloatType | msgspec.inspect.IntType):
        return info.ge is not None and info.le is not None
    return isinstance(info, msgspec.inspect.BoolType | msgspec.inspect.NoneType)


def _is_tame(value: Any) -> bool:
    cls = type(value)
    if cls is float or cls is int:
        return bool(abs(value) < LARGEST_INPUT)
    if cls is tuple or cls is set or cls is frozenset:
        return all(map(_is_tame, value))
    kind, split, _ = SHAPES[cls]
    if kind is Kind.SHARED or kind is Kind.OTHER:
        return True
    parts = split(value)
    return all(map(_is_tame, [*parts, *parts.values()] if type(parts) is dict else parts))
