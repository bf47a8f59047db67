"""A small game for tests and benchmarks: runners in an open field who can shoot at each other."""

import math
from dataclasses import dataclass
from random import Random

from game_net import Axis, Game
from game_net.testing import Stepper

SPEED = 240
RADIUS = 14


@dataclass
class Runner:
    x: float = 0.0
    y: float = 0.0
    steps: int = 0
    hits: int = 0


@dataclass
class Keys:
    dx: Axis = 0
    dy: Axis = 0
    aim: tuple[float, float] | None = None
    rewind: bool = True


def is_hit(aim, runner):
    return math.dist(aim, (runner.x, runner.y)) <= RADIUS


class Field(Game):
    Input = Keys
    states = (Runner,)

    def __init__(self):
        self.shots = []

    def join(self, player):
        return Runner(y=100.0 * player)

    @staticmethod
    def step(runner, keys, dt):
        runner.x += keys.dx * SPEED * dt
        runner.y += keys.dy * SPEED * dt
        runner.steps += 1

    def act(self, player, keys):
        if keys.aim:
            seen = self.rewind(player).players if keys.rewind else self.players
            others = [runner for other, runner in seen.items() if other != player]
            self.shots.append(any(is_hit(keys.aim, runner) for runner in others))


def wandering(seed=0):
    """An input function that changes direction a few times a second."""
    rng, keys = Random(seed), Keys(1, 0)

    def next_input():
        nonlocal keys
        if rng.random() < 0.05:
            keys = Keys(rng.choice([-1, 0, 1]), rng.choice([-1, 1]))
        return keys

    return next_input


def started(players=1, game=Field, link="cable", settle_ms=2000, **options):
    """A stepper and its clients, a little after they joined."""
    stepper = Stepper(game, link, **options)
    clients = [stepper.connect(f"player {n}") for n in range(players)]
    stepper.run(settle_ms)
    return stepper, *clients


def of_type(kind, events):
    return [event for event in events if isinstance(event, kind)]
