"""Everything that crosses the network: the input, the states and the events."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from game_net import Axis, Scene

FULL_HEALTH = 100


@dataclass(slots=True)
class Controls:
    """One step's input. It comes from a stranger, so the server refuses values out of bounds."""

    dx: Axis = 0.0
    dy: Axis = 0.0
    aim: Annotated[float, Meta(ge=-180, le=180)] | None = None
    fire: bool = False
    dash: bool = False
    compensate: bool = True
    """Whether shots are judged against what the shooter saw."""


@dataclass(slots=True)
class Ship:
    """What a player predicts. A change by the server is a correction, so scores are elsewhere."""

    id: int
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0
    angle: float = 0.0
    gun_wait: int = 0  # steps until it can fire again
    dash_wait: int = 0
    alive: bool = True

    @property
    def position(self) -> tuple[float, float]:
        return self.x, self.y


@dataclass(slots=True)
class Pilot:
    """What only the server changes about a player. It is in `world`, under the player's id."""

    colour: int = 0
    health: int = FULL_HEALTH
    score: int = 0
    # Times are ints, which switch. Floats would be blended from one snapshot to the next.
    shield_until_ms: int = 0
    power_until_ms: int = 0


@dataclass(slots=True)
class Pickup:
    kind: str
    x: float
    y: float


@dataclass(slots=True)
class Round:
    """Announced seconds before it starts, so that every screen counts down together."""

    number: int
    starts_ms: int
    ends_ms: int
    live: bool = False


@dataclass(slots=True)
class Shot:
    """The server's verdict on a shot."""

    shooter: int
    x: float  # where it ended
    y: float
    victim: int | None
    damage: int


@dataclass(slots=True)
class Kill:
    shooter: int
    victim: int


@dataclass(slots=True)
class Collected:
    player: int
    pickup: Pickup


def pilot_of(scene: Scene, player: int) -> Pilot:
    """The world is drawn a little in the past, so for a moment a newcomer has no pilot."""
    return scene.world.get(player) or Pilot()


def pickups_in(scene: Scene) -> list[Pickup]:
    return [entity for entity in scene.world.values() if isinstance(entity, Pickup)]
