"""The fourth argument of `Game.step`: the world, the tick and `spawn`."""

import math
from dataclasses import dataclass
from itertools import pairwise

import pytest

from game_net import Game
from tests.touching import Keys, record, start

LINKS = ["cable", "mobile"]


@dataclass
class Hero:
    x: float = 0.0
    y: float = 0.0
    level: int = 1


@dataclass
class Bullet:
    x: float


class Cave(Game):
    Input, states, ahead = Keys, (Hero,), (Bullet,)

    def __init__(self):
        self.world.update(wall=100.0, level=1)

    def join(self, player):
        return Hero()

    @staticmethod
    def step(hero, keys, dt, around):
        hero.x = min(hero.x + keys.dx * 120 * dt, around.world["wall"])
        hero.y = 50 * math.sin(around.tick / 30)  # a lift
        if keys.hit:
            around.spawn(Bullet(hero.x))

    @staticmethod
    def advance(bullet, me, dt):
        bullet.x += 200 * dt

    def update(self, dt):
        for bullet in bullets(self):
            self.advance(bullet, None, dt)


class InterpolatedBullets(Cave):
    states, ahead = (Hero, Bullet), ()


def bullets(scene):
    return [entity for entity in scene.world.values() if isinstance(entity, Bullet)]


@pytest.mark.parametrize("link", LINKS)
def test_a_lift_and_a_wall_that_has_moved_give_no_corrections(link):
    stepper, (player,) = start(Cave, link, 1)
    corrections = player.replica.corrections
    stepper.game().world["wall"] = 300.0
    stepper.run(1000)
    player.input = Keys(dx=1)
    stepper.run(10_000)
    assert player.scene.me.x == 300
    assert player.replica.corrections == corrections


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("game", [Cave, InterpolatedBullets])
@pytest.mark.parametrize("seed", range(3))
def test_a_spawned_bullet_is_drawn_in_the_next_frame_once_and_never_goes_back(link, game, seed):
    stepper, (player, other) = start(game, link, seed=seed)
    scenes, frames = record(player), iter([Keys(hit=True)])
    player.input = lambda: next(frames, Keys())
    stepper.run(3000)
    assert {len(bullets(scene)) for scene in scenes[1:]} == {1}
    assert all(bullets(a)[0].x <= bullets(b)[0].x for a, b in pairwise(scenes[1:]))
    assert bullets(player.scene)[0].x > 450
    assert len(bullets(other.scene)) == 1


@pytest.mark.parametrize("link", LINKS)
def test_no_scene_mixes_two_levels(link):
    stepper, (player, other) = start(Cave, link)
    scenes, game = record(player), stepper.game()
    for level in range(2, 8):
        game.world["level"] = level
        for id in (player.id, other.id):
            game.respawn(id, Hero(level=level))
        stepper.run(777)
    assert scenes[-1].me.level == 7
    assert all(scene.me.level == scene.world["level"] for scene in scenes)
    assert all(scene.players[other.id].level == scene.me.level for scene in scenes)


def test_a_step_cannot_change_the_world():
    class Vandal(Cave):
        @staticmethod
        def step(hero, keys, dt, around):
            if keys.hit:
                around.world["wall"] = 0

    stepper, (player,) = start(Vandal, players=1)
    player.input = Keys(hit=True)
    with pytest.raises(TypeError, match="does not support item assignment"):
        stepper.run(100)
