"""The fourth argument of `Game.step`, on either side."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from game_net.state.copying import copy_state

World = dict[int | str, Any]


class Surroundings:
    """An `Around`, for one player's step."""

    def __init__(self, player: int, tick: int, get_world: Callable[[], World]) -> None:
        self.tick = tick
        self.spawned: dict[str, Any] = {}
        self._player, self._get_world = player, get_world

    @property
    def world(self) -> Mapping[int | str, Any]:
        return MappingProxyType(self._get_world())

    def spawn(self, entity: Any) -> str:
        key = f"{self._player}:{self.tick}:{len(self.spawned)}"  # both sides can work it out
        self.spawned[key] = copy_state(entity)  # `Bullet(me.pos)` must not drag its player along
        return key
