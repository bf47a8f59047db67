"""What the two kinds of game share, and the kind in which a client predicts its own player."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Protocol

from msgspec import Meta

from game_net.clock.timers import Timer
from game_net.state.blend import Blend

if TYPE_CHECKING:  # with defaults, so that a plain `Game` needs no arguments
    from typing_extensions import TypeVar

    PlayerState = TypeVar("PlayerState", default=Any)
    PlayerInput = TypeVar("PlayerInput", default=Any)
else:
    from typing import TypeVar

    PlayerState, PlayerInput = TypeVar("PlayerState"), TypeVar("PlayerInput")

Axis = Annotated[int, Meta(ge=-1, le=1)] | Annotated[float, Meta(ge=-1, le=1)]
"""An input field from -1 to 1. The server refuses anything else."""

ADDS_UP = "adds up"
Delta = Annotated[int, ADDS_UP] | Annotated[float, ADDS_UP]
"""An input field that adds up over frames, as a mouse's motion does. None of it is lost."""


@dataclass(slots=True)
class Scene(Generic[PlayerState]):
    """A game as one player sees it. It is empty until the first snapshot comes."""

    me: PlayerState | None = None
    players: dict[int, PlayerState] = field(default_factory=dict)
    world: dict[int | str, Any] = field(default_factory=dict)
    tick: float = field(default=0.0, compare=False)
    """The moment at which `me` is drawn, for drawing whatever follows the tick."""


class Around(Protocol):
    """The optional fourth argument of `Game.step`."""

    @property
    def world(self) -> Mapping[int | str, Any]:
        """To read, not to change. On a client it is the newest that the server has reported."""

    @property
    def tick(self) -> int:
        """The step being run, which is the same on both sides."""

    def spawn(self, entity: Any) -> str:
        """Add an entity to the world, and return its key. The player sees it at once."""


@dataclass
class NoInput:
    """The input of a game that is played by commands alone."""


class Host(Protocol):
    """What a server does for either kind of game."""

    def emit(self, data: Any, to: int | None) -> None: ...
    def kick(self, player: int, reason: str) -> None: ...
    def close_room(self, reason: str) -> None: ...
    def identity_of(self, player: int) -> str: ...


class Referee(Host, Protocol):
    """What a server does for a `Game`."""

    def after(self, seconds: float, callback: Callable[[], object]) -> Timer: ...
    def respawned(self, player: int) -> None: ...
    def rewind(self, player: int) -> Scene: ...


class BaseGame(Generic[PlayerState, PlayerInput]):
    """Extend `Game` or `RollbackGame`.

    As in `Game[Player, Keys]`, either can tell a type checker what a session takes and what its
    scenes hold. Either may have an `__init__` with no arguments that fills `world`.
    """

    Input: ClassVar[type] = NoInput
    """A dataclass or Struct. Its defaults mean that nothing is pressed."""
    states: ClassVar[tuple[type, ...]] = ()
    """The classes of players, entities and events. Those in their annotations are found."""
    commands: ClassVar[tuple[type, ...]] = ()
    """The dataclasses that players may give to `session.command`."""
    keep_empty_s: ClassVar[float] = 0
    """How long a room stays open with nobody in it."""
    listed: bool = False
    """Whether `list_rooms` shows the room. A game may change it as it runs."""
    blend: ClassVar[Blend] = Blend()
    step_hz: ClassVar[float] = 60
    snapshot_hz: ClassVar[float] = 30

    players: dict[int, PlayerState]
    """Each player's state, by id."""
    names: dict[int, str]
    world: dict[int | str, Any]
    """Everything else that clients see."""
    options: dict[str, Any]
    """This room's own copy of the server's `options`."""
    room: str
    tick: int
    """The step being run."""
    now_ms: float
    """The server time of `tick`."""
    _referee: Host
    _last_key: int

    def __class_getitem__(cls, types: Any) -> Any:
        """`Game[Seat]` will do for a game with no input."""
        is_short = not isinstance(types, tuple) and len(cls.__parameters__) == 2  # type: ignore[attr-defined]
        return super().__class_getitem__((types, NoInput) if is_short else types)  # type: ignore[misc]

    def join(self, player: int, /) -> PlayerState | None:
        """On the server: return a new player's state, or None for a spectator.

        Raise `Refused` to turn them away.
        """

    def leave(self, player: int, /) -> None:
        """On the server: a player has gone for good. Their state is still in `players`."""

    def command(self, player: int, command: Any, /) -> None:
        """On the server: carry out a command, or raise `Refused`. Spectators send them too."""
        raise NotImplementedError

    def went_away(self, player: int, /) -> None:
        """On the server: nothing has come from a player for a few seconds."""

    def came_back(self, player: int, /) -> None:
        """On the server: a player who went away is here again."""

    def room_listing(self) -> Any:
        """On the server: what `list_rooms` shows as this room's `info`."""

    def room_closed(self) -> None:
        """On the server: the last chance to save. Anyone who was still here is in `players`."""

    def add(self, entity: Any) -> int:
        """Put an entity in `world` under a new key."""
        self._last_key += 1
        while self._last_key in self.world:
            self._last_key += 1
        self.world[self._last_key] = entity
        return self._last_key

    def emit(self, data: Any, to: int | None = None) -> None:
        """Send everyone, or one player, a `GameEvent`. It arrives exactly once."""
        self._referee.emit(data, to)

    def kick(self, player: int, reason: str = "") -> None:
        """Put a player out, and keep their identity out for as long as the room lasts."""
        self._referee.kick(player, reason)

    def close_room(self, reason: str = "the game is over") -> None:
        """End everyone's session, once they have been sent the last of the game."""
        self._referee.close_room(reason)

    def identity_of(self, player: int) -> str:
        """On the server: text that is the same whenever this player comes, so fit for a save.

        It is a digest of their session's `identity`, and cannot be used in its place.
        """
        return self._referee.identity_of(player)


class Game(BaseGame[PlayerState, PlayerInput]):
    """A game in which each client predicts its own player, and sees the rest a little in the past.

    Give `Input`, `states`, `join` and `step`, or for a turn-based game `states`, `commands` and
    `command`. The server makes one for each room; clients use only the static parts.
    """

    ahead: ClassVar[tuple[type, ...]] = ()
    """Entity classes that clients `advance` to the present, not interpolate in the past."""
    precision: ClassVar[float | None] = None
    """Floats are sent rounded to this. By default they are exact, or nearly so while they move."""
    sight: float | None = None
    """Players are told only of what is this near them."""
    _referee: Referee

    # Hooks that both sides run. They may depend on nothing but their arguments and constants.

    @staticmethod
    def step(*arguments: Any, **keywords: Any) -> Any:
        """`step(state, input, dt)` or `step(state, input, dt, around)`.

        Move one player by one input, in place or by returning the new state.
        """
        raise NotImplementedError

    @staticmethod
    def advance(entity: Any, me: Any, dt: float, /) -> Any:
        """Move an `ahead` entity by one step, given the local player as predicted for that step.

        Clients start from the entity's own `tick` field if it has one, else from the snapshot's.
        """
        raise NotImplementedError

    # Hooks that only the server runs.

    def act(self, player: int, input: PlayerInput, /) -> None:
        """What an input does to the world. It runs once, after the player's `step`.

        In here, `tick` is the input's own, which is a little behind the world's.
        """

    def update(self, dt: float, /) -> None:
        """One step of the world."""

    def visible(self, player: int, entity: Any, /) -> bool:
        """Whether a player is told of an entity, or of another player's state."""
        return True

    # What those hooks can call.

    def after(self, seconds: float, callback: Callable[[], object]) -> Timer:
        """Call it once, that much later, unless the timer is cancelled or the room closes."""
        return self._referee.after(seconds, callback)

    def respawn(self, player: int, state: PlayerState) -> None:
        """Start a new life: everyone sees a jump, and shots at the old life miss."""
        self.players[player] = state
        self._referee.respawned(player)

    def rewind(self, player: int) -> Scene[PlayerState]:
        """In `act`: the scene that was on this player's screen when they made the input."""
        return self._referee.rewind(player)


AnyGame = TypeVar("AnyGame", bound=BaseGame)


def blank_game(
    cls: type[AnyGame], referee: Host, room: str, options: dict[str, Any], now_ms: float
) -> AnyGame:
    """Set up before `__init__`, so that a game need not call `super().__init__()`."""
    game = cls.__new__(cls)
    game.players, game.names, game.world, game.options = {}, {}, {}, options
    game.room, game.tick, game.now_ms = room, 0, now_ms
    game._referee, game._last_key = referee, 0
    return game


def initialise(game: BaseGame) -> None:
    game.__init__()  # type: ignore[misc]
    for name in ("players", "names", "world"):
        if not isinstance(getattr(game, name), dict):
            raise TypeError(f"self.{name} is game_net's own dict: give yours another name")
