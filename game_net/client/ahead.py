"""Entities that a client advances to the present, such as a ball."""

from typing import Any

from game_net.client.prediction import Prediction
from game_net.game.rules import Rules
from game_net.smoothing.effects import run_step
from game_net.smoothing.fixed_step import tick_at
from game_net.smoothing.stride import Stride
from game_net.state.copying import copy_state

LONGEST_MS = 3000.0  # of steps in one go


class Ahead:
    def __init__(self, rules: Rules, prediction: Prediction) -> None:
        self._rules, self._prediction = rules, prediction
        self._classes = tuple(rules.game.ahead)
        self._entities: dict[int | str, tuple[int, Any]] = {}  # each at a tick
        self._stride = Stride()

    def restart(self, world: dict[int | str, Any], tick: int) -> None:
        self._entities = {
            key: (getattr(entity, "tick", tick), entity)
            for key, entity in world.items()
            if isinstance(entity, self._classes)
        }

    def replace_in(self, world: dict[int | str, Any], tick: int, fraction: float) -> None:
        for key in [key for key, entity in world.items() if isinstance(entity, self._classes)]:
            if key not in self._entities:
                del world[key]
        world.update({key: self._advanced(key, tick, fraction) for key in self._entities})

    def _advanced(self, key: int | str, tick: int, fraction: float) -> Any:
        at, entity = self._entities[key]
        for to_tick in range(
            max(at, tick - tick_at(LONGEST_MS, self._rules.step_ms)) + 1, tick + 1
        ):
            entity = self._advance(entity, to_tick)
        self._entities[key] = max(at, tick), entity
        following = self._advance(copy_state(entity), tick + 1)
        self._stride.stepped(entity, following)
        return self._rules.game.blend.mix(entity, entity, following, fraction, self._stride.snap)

    def _advance(self, entity: Any, tick: int) -> Any:
        rules = self._rules
        return run_step(
            rules.game.advance, entity, self._prediction.at(tick), rules.dt_s, muted=True
        )
