"""A `Game` class, checked, with the codecs for its inputs, commands and states."""

import math
import typing
from collections.abc import Iterable
from enum import Enum
from typing import Any

from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.game.checks import check_game, check_secrets, takes_around
from game_net.game.fingerprint import fingerprint_of
from game_net.game.game import Around, BaseGame, Delta, Game
from game_net.game.schema import Schema, Values, encode_rows
from game_net.protocol.limits import COMMAND_BYTES, INPUT_BYTES_PER_S, INPUTS_BYTES
from game_net.protocol.messages import Command, Refusal
from game_net.smoothing.effects import Step
from game_net.state.encoding import Codec
from game_net.state.privacy import Censor, private_fields, secrets_of
from game_net.state.shapes import SHAPES, Kind, hints_of


class Rules:
    def __init__(self, game: type[BaseGame]) -> None:
        check_game(game)
        self.game = game
        self.step_ms, self.dt_s = 1000 / game.step_hz, 1 / game.step_hz
        self.interval_ms = self.step_ms * math.ceil(game.step_hz / game.snapshot_hz - 1e-9)
        """The longest time between two snapshots."""
        self.has_step = getattr(game, "step", None) is not Game.step
        self.is_turn_based = not self.has_step and getattr(game, "update", None) is Game.update
        """Nothing in it happens by itself, so it needs no ticks."""
        self.takes_around = issubclass(game, Game) and takes_around(game.step)

        classes = _with_annotated([*game.states, *(game.ahead if issubclass(game, Game) else ())])
        sent_by_players = _with_annotated([game.Input, *game.commands])
        check_secrets(game, [*classes, *sent_by_players])
        self.has_secrets = any([secrets_of(cls) for cls in classes])  # noqa: C419 (each is checked)
        self.codec = Codec(classes, Censor() if self.has_secrets else None)
        self.fingerprint = fingerprint_of(game, [*classes, *sent_by_players])

        self._commands = {cls.__name__: Schema(cls) for cls in game.commands}
        self._input = Schema(game.Input)
        self._input_bytes = int(min(INPUT_BYTES_PER_S / game.step_hz, INPUTS_BYTES - 1))
        self.input_from = self._input.build
        self.neutral = self.values_of(game.Input())
        self.deltas = tuple(i for i, hint in enumerate(self._input.hints) if hint == Delta)
        if any(self.neutral[index] != 0 for index in self.deltas):
            raise TypeError(f"a Delta in {game.__name__}.Input needs a default of 0")

    def step_in(self, around: Around | None) -> Step[Any]:
        """A `Game`'s step, as a function of three arguments."""
        step = self.game.step  # type: ignore[attr-defined]
        return (lambda *three: step(*three, around)) if self.takes_around else step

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
        return self._input.checked(input, self._input_bytes)

    def input_batches(self, inputs: list[Values]) -> list[tuple[int, bytes]]:
        """Inputs packed in as few batches as the size limit allows, each with its count."""
        packed, half = encode_rows(inputs), len(inputs) // 2
        if len(packed) > INPUTS_BYTES:
            return self.input_batches(inputs[:half]) + self.input_batches(inputs[half:])
        return [(len(inputs), packed)] if inputs else []

    def decode_inputs(self, packed: bytes | Raw) -> list[Values]:
        if len(packed) > INPUTS_BYTES:
            raise ProtocolError(f"inputs exceed the limit of {INPUTS_BYTES:,} bytes in a message")
        return self._input.decode(packed)

    def pack_command(self, command: Any) -> Command:
        if isinstance(command, type):
            raise TypeError(f"that is the class: make one first, as in {command.__name__}(...)")
        schema = self._commands.get(type(command).__name__)
        if schema is None or type(command) is not schema.cls:
            known = ", ".join(f"{name}(...)" for name in self._commands) or "none"
            raise TypeError(
                f"{command!r:.60} is not one of {self.game.__name__}.commands, which has {known}"
            )
        values = schema.checked(command, COMMAND_BYTES)
        return Command(schema.cls.__name__, Raw(encode_rows([values])))

    def unpack_command(self, message: Command | Refusal) -> Any:
        if message.kind not in self._commands:
            raise ProtocolError(f"{message.kind[:40]!r} is not one of the game's commands")
        if len(message.fields) > COMMAND_BYTES:
            raise ProtocolError(f"a command exceeds the limit of {COMMAND_BYTES:,} bytes")
        schema = self._commands[message.kind]
        rows = schema.decode(message.fields)
        if len(rows) != 1:
            raise ProtocolError("a message must hold exactly one command")
        return schema.build(rows[0])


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
        elif private_fields(cls):
            raise TypeError(f"{cls.__name__} cannot hide its Private fields: make it a dataclass")
    return list(found.values())
