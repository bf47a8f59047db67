"""The class that an authoritative game extends."""

from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Protocol, Self

from msgspec import Meta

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


class Referee(Protocol):
    """What a server does for the game that it runs."""

    def emit(self, data: Any, to: int | None) -> None: ...
    def respawned(self, player: int) -> None: ...
    def rewind(self, player: int) -> Scene: ...


class Game(Generic[PlayerState, PlayerInput]):
    """The rules of a game. The server makes one for each room; clients use only the static parts.

    Give `Input`, `states`, `join` and `step`. The other hooks are optional, and so is an
    `__init__` with no arguments that fills `world`. `Game[Player, Keys]` tells a type checker what
    a session takes and what its scenes hold.
    """

    Input: ClassVar[type]
    """A dataclass or Struct. Its defaults mean that nothing is pressed."""
    states: ClassVar[tuple[type, ...]] = ()
    """The classes of players, entities and events. Those in their annotations are found."""
    ahead: ClassVar[tuple[type, ...]] = ()
    """Entity classes that clients `advance` to the present, not interpolate in the past."""
    blend: ClassVar[Blend] = Blend()
    step_hz: ClassVar[float] = 60
    snapshot_hz: ClassVar[float] = 30
    precision: ClassVar[float | None] = None
    """Floats are sent rounded to this. By default they are exact, or nearly so while they move."""
    sight: float | None = None
    """Players are told only of what is this near them."""

    players: dict[int, PlayerState]
    """Each player's state, by id."""
    names: dict[int, str]
    world: dict[int | str, Any]
    """Everything else that clients see."""
    room: str
    tick: int
    """The step being run: the input's in `act`, the world's elsewhere."""
    now_ms: float
    """The server time of `tick`."""
    _referee: Referee
    _keys: "count[int]"

    @classmethod
    def open(cls, referee: Referee, room: str, now_ms: float) -> Self:
        """Set up before `__init__`, so that a game need not call `super().__init__()`."""
        game = cls.__new__(cls)
        game.players, game.names, game.world = {}, {}, {}
        game.room, game.tick, game.now_ms = room, 0, now_ms
        game._referee, game._keys = referee, count(1)
        return game

    # Hooks that both sides run. They may depend on nothing but their arguments and constants.

    @staticmethod
    def step(state: Any, input: Any, dt: float, /) -> Any:
        """Move one player by one input, in place or by returning the new state."""
        raise NotImplementedError

    @staticmethod
    def advance(entity: Any, me: Any, dt: float, /) -> Any:
        """Move an `ahead` entity by one step, given the local player as predicted for that step.

        Clients start from the entity's own `tick` field if it has one, else from the snapshot's.
        """
        raise NotImplementedError

    # Hooks that only the server runs.

    def join(self, player: int, /) -> PlayerState | None:
        """Return a new player's state, or None for a spectator."""
        raise NotImplementedError

    def leave(self, player: int, /) -> None:
        """A player has gone for good. Their state, if they had one, is still in `players`."""

    def act(self, player: int, input: PlayerInput, /) -> None:
        """What an input does to the world. It runs once, after the player's `step`."""

    def update(self, dt: float, /) -> None:
        """One step of the world."""

    def visible(self, player: int, entity: Any, /) -> bool:
        """Whether a player is told of an entity, or of another player's state."""
        return True

    # What those hooks can call.

    def add(self, entity: Any) -> int:
        """Put an entity in `world` under a new key."""
        key = next(key for key in self._keys if key not in self.world)
        self.world[key] = entity
        return key

    def emit(self, data: Any, to: int | None = None) -> None:
        """Send everyone, or one player, a `GameEvent`. It arrives exactly once."""
        self._referee.emit(data, to)

    def respawn(self, player: int, state: PlayerState) -> None:
        """Start a new life: everyone sees a jump, and shots at the old life miss."""
        self.players[player] = state
        self._referee.respawned(player)

    def rewind(self, player: int) -> Scene[PlayerState]:
        """In `act`: the scene that was on this player's screen when they made the input."""
        return self._referee.rewind(player)
