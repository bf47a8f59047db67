"""The benchmarks' game: entities of six fields, every one of which moves on every tick."""

import math
from dataclasses import dataclass
from random import Random

from game_net import Axis, Game

HZ = 30
SPEED = 200


@dataclass
class Beast:
    id: int
    x: float
    y: float
    angle: float
    hp: int = 100
    score: int = 0


@dataclass
class Steer:
    dx: Axis = 0
    dy: Axis = 0


def beast(number):
    rng = Random(number)
    return Beast(number, rng.uniform(0, 2000), rng.uniform(0, 2000), rng.uniform(0, 360))


def heading(number):
    return math.cos(number + 0.5), math.sin(number + 0.5)


def move(entity, dx, dy, dt):
    entity.x, entity.y = (entity.x + dx * SPEED * dt) % 2000, (entity.y + dy * SPEED * dt) % 2000


def herd(wild, step_hz=HZ):
    """A game with this many entities besides its players."""

    class Herd(Game):
        Input, states, snapshot_hz = Steer, (Beast,), HZ

        def __init__(self):
            self.world.update({number: beast(number) for number in range(1000, 1000 + wild)})
            self.movers = [(entity, *heading(entity.id)) for entity in self.world.values()]

        def join(self, player):
            return beast(player)

        @staticmethod
        def step(entity, steer, dt):
            move(entity, steer.dx, steer.dy, dt)

        def update(self, dt):
            for entity, dx, dy in self.movers:
                move(entity, dx, dy, dt)

    Herd.step_hz = step_hz
    return Herd
