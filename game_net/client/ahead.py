"""What a client draws at the present besides its player: `ahead` entities, and its own spawns."""

import math
from typing import Any, NamedTuple

from game_net.client.prediction import Prediction
from game_net.game.around import World
from game_net.game.game import Game
from game_net.game.rules import Rules
from game_net.replication.views import scene_from
from game_net.smoothing.effects import run_step
from game_net.smoothing.fixed_step import tick_at
from game_net.smoothing.stride import Stride
from game_net.state.copying import copy_state
from game_net.state.pictures.columns import Column
from game_net.state.pictures.painter import paint
from game_net.state.positions import place_of

LONGEST_MS = 3000.0  # of steps in one go
UNSEEN = 0.1  # of an entity's own step: a smaller error is only the rounding of a moving float


class _Moment(NamedTuple):
    tick: int
    entity: Any


class Ahead:
    def __init__(self, rules: Rules, me: Prediction) -> None:
        assert issubclass(rules.game, Game)
        self._rules, self._game, self._me = rules, rules.game, me
        self._classes = tuple(rules.game.ahead)
        self._entities: dict[int | str, _Moment] = {}
        self._drawn: dict[int | str, _Moment] = {}  # as they were before the last snapshot
        self._arriving: dict[str, tuple[float, Any]] = {}  # spawns, and when the picture has them
        self._stride = Stride()

    def restart(self, picture: Column, tick: int, spawn_lags: dict[str, int]) -> None:
        spawned = self._me.steps.spawned
        for spawn_tick in [each for each in spawned if each <= self._me.acked_tick]:
            for key, entity in spawned.pop(spawn_tick).items():
                if key in spawn_lags and not isinstance(entity, self._classes):
                    self._arriving[key] = tick * self._rules.step_ms, entity
        if not self._classes:
            return
        self._drawn = self._drawn or self._entities
        # The server made our own spawns late and moved them at once, so they keep their head start.
        self._entities = {
            key: _Moment(getattr(entity, "tick", tick + 1 - spawn_lags.get(str(key), 1)), entity)
            for key, entity in scene_from(paint(picture))[1].items()
            if isinstance(entity, self._classes)
        }

    def add_to(self, world: World, tick: int, fraction: float, shown_ms: float) -> float:
        """Returns how far the worst of them has just jumped."""
        if self._arriving:
            self._arriving = {k: pair for k, pair in self._arriving.items() if shown_ms < pair[0]}
            world.update(
                {k: copy_state(e) for k, (_, e) in self._arriving.items() if k not in world}
            )
        jump = self._move_reported(world, tick, fraction) if self._classes else 0.0
        for spawn_tick, entities in self._me.steps.spawned.items():
            for key, entity in copy_state(entities).items():
                if spawn_tick <= tick and isinstance(entity, self._classes):
                    moment = self._advanced(_Moment(spawn_tick, entity), tick)
                    entity = self._between_steps(moment.entity, tick, fraction)
                world[key] = entity
        return jump

    def _move_reported(self, world: World, tick: int, fraction: float) -> float:
        for key in [key for key, entity in world.items() if isinstance(entity, self._classes)]:
            if key not in self._entities:
                del world[key]
        jump, drawn, self._drawn = 0.0, self._drawn, {}
        for key, moment in self._entities.items():
            if key in drawn and drawn[key].tick >= moment.tick:
                moment = self._advanced(moment, drawn[key].tick)
                jump = max(jump, self._error_between(drawn[key].entity, moment.entity))
            moment = self._entities[key] = self._advanced(moment, tick)
            world[key] = self._between_steps(moment.entity, tick, fraction)
        return jump

    def _error_between(self, drawn: Any, truth: Any) -> float:
        start, end = place_of(drawn), place_of(truth)
        error = math.dist(start, end) if start and end else 0.0
        return error if error > UNSEEN * self._stride.length else 0.0

    def _advanced(self, moment: _Moment, tick: int) -> _Moment:
        at, entity = moment
        for to_tick in range(max(at, tick - tick_at(LONGEST_MS, self._rules.step_ms)), tick):
            entity = self._advance(entity, to_tick + 1)
        return _Moment(max(at, tick), entity)

    def _between_steps(self, entity: Any, tick: int, fraction: float) -> Any:
        following = self._advance(copy_state(entity), tick + 1)
        self._stride.stepped(entity, following)
        return self._game.blend.mix(entity, entity, following, fraction, self._stride.snap)

    def _advance(self, entity: Any, tick: int) -> Any:
        return run_step(self._game.advance, entity, self._me.at(tick), self._rules.dt_s, muted=True)
