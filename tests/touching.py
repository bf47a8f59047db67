"""Small games whose players touch, and scripted people to play them, for tests and benchmarks."""

import math
from dataclasses import dataclass
from random import Random

from game_net import Axis, Game, RollbackGame
from game_net.testing import Stepper

WIDTH, HEIGHT = 800, 480
MALLET, PUCK = 27, 15  # radii
MALLET_SPEED, TOP_SPEED, DRIFT_SPEED, FRICTION = 360, 700, 250, 0.3
REACTION_MS = (120, 280)  # between a person's changes of mind


@dataclass
class Keys:
    dx: Axis = 0
    dy: Axis = 0
    hit: bool = False


@dataclass
class Disc:
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0


def clamp(value, low, high):
    return max(low, min(high, value))


def glide(disc, dt):
    disc.x, disc.y = disc.x + disc.vx * dt, disc.y + disc.vy * dt
    if not PUCK <= disc.x <= WIDTH - PUCK:
        disc.x, disc.vx = clamp(disc.x, PUCK, WIDTH - PUCK), -disc.vx
    if not PUCK <= disc.y <= HEIGHT - PUCK:
        disc.y, disc.vy = clamp(disc.y, PUCK, HEIGHT - PUCK), -disc.vy


def steer(mallet, keys, dt):
    mallet.vx, mallet.vy = keys.dx * MALLET_SPEED, keys.dy * MALLET_SPEED
    mallet.x = clamp(mallet.x + mallet.vx * dt, MALLET, WIDTH - MALLET)
    mallet.y = clamp(mallet.y + mallet.vy * dt, MALLET, HEIGHT - MALLET)


def strike(mallet, puck):
    distance = math.hypot(puck.x - mallet.x, puck.y - mallet.y)
    if not 0 < distance < MALLET + PUCK:
        return
    nx, ny = (puck.x - mallet.x) / distance, (puck.y - mallet.y) / distance
    puck.x, puck.y = mallet.x + nx * (MALLET + PUCK), mallet.y + ny * (MALLET + PUCK)
    closing = min(0, (puck.vx - mallet.vx) * nx + (puck.vy - mallet.vy) * ny)
    puck.vx, puck.vy = puck.vx - 2 * closing * nx, puck.vy - 2 * closing * ny
    excess = max(1, math.hypot(puck.vx, puck.vy) / TOP_SPEED)
    puck.vx, puck.vy = puck.vx / excess, puck.vy / excess


class Hockey(RollbackGame):
    Input, states, input_delay = Keys, (Disc,), 0

    def __init__(self):
        self.world["puck"] = Disc(WIDTH / 2, HEIGHT / 2, 200.0, 130.0)

    def join(self, player):
        return Disc(WIDTH - 100.0 if self.players else 100.0, HEIGHT / 2)

    def step(self, inputs, dt):
        puck = self.world["puck"]
        drag = 1 - FRICTION * dt * (math.hypot(puck.vx, puck.vy) > DRIFT_SPEED)
        puck.vx, puck.vy = puck.vx * drag, puck.vy * drag
        glide(puck, dt)
        for side, (player, mallet) in enumerate(self.players.items()):
            steer(mallet, inputs[player], dt)
            mallet.x = clamp(mallet.x, side * WIDTH / 2, (side + 1) * WIDTH / 2)
            strike(mallet, puck)


@dataclass
class Fighter:
    x: float
    facing: int
    swing: int = 0
    flinch: int = 0


BODY, REACH, WALK, SWING_TICKS, FLINCH_TICKS = 60, 90, 240, 30, 12


class Fight(RollbackGame):
    Input, states, input_delay = Keys, (Fighter,), 0

    def join(self, player):
        return Fighter(600.0, -1) if self.players else Fighter(200.0, 1)

    def step(self, inputs, dt):
        for player, me in self.players.items():
            me.swing, me.flinch = max(0, me.swing - 1), max(0, me.flinch - 1)
            me.x = clamp(me.x + inputs[player].dx * WALK * dt, 0.0, float(WIDTH))
        if len(self.players) < 2:
            return
        left, right = self.players.values()
        overlap = max(0, BODY - (right.x - left.x))
        left.x, right.x = left.x - overlap / 2, right.x + overlap / 2
        for (player, me), foe in zip(self.players.items(), (right, left), strict=True):
            if inputs[player].hit and not me.swing and right.x - left.x < REACH:
                me.swing, foe.flinch = SWING_TICKS, FLINCH_TICKS


def fill(world, count):
    rng = Random(count)
    for key in range(count):
        speeds = rng.uniform(-200, 200), rng.uniform(-200, 200)
        world[key] = Disc(rng.uniform(20, WIDTH - 20), rng.uniform(20, HEIGHT - 20), *speeds)


def scatter(game, dt):
    for disc in game.world.values():
        glide(disc, dt)
        for mallet in game.players.values():
            strike(mallet, disc)


class Crowd(RollbackGame):
    Input, states, input_delay = Keys, (Disc,), 0

    def __init__(self):
        fill(self.world, 50)

    def join(self, player):
        return Disc(100.0 * player, HEIGHT / 2)

    def step(self, inputs, dt):
        for player, mallet in self.players.items():
            steer(mallet, inputs[player], dt)
        scatter(self, dt)


class CrowdAsGame(Game):
    Input, states = Keys, (Disc,)
    __init__, join, update = Crowd.__init__, Crowd.join, scatter
    step = staticmethod(steer)


def toward(gap, near=12):
    return (gap > near) - (gap < -near)


def chase_the_puck(scene, rng):
    puck, me = scene.world["puck"], scene.me
    is_left = me is next(iter(scene.players.values()))
    is_ours = (puck.x < WIDTH / 2) == is_left
    x = puck.x if is_ours and rng.random() < 0.8 else 100 if is_left else WIDTH - 100
    return Keys(toward(x - me.x), toward(puck.y - me.y))


def brawl(scene, rng):
    return Keys(scene.me.facing * rng.choice([1, 1, 1, 0, -1]), hit=rng.random() < 0.3)


def wander(scene, rng):
    return Keys(rng.randint(-1, 1), rng.randint(-1, 1))


def play_as_a_person(stepper, client, decide, rng):
    """They look at their own screen, and hold each choice of keys for a moment."""
    keys, until_ms = Keys(), 0.0

    def press():
        nonlocal keys, until_ms
        if client.scene.me and stepper.now_ms >= until_ms:
            keys, until_ms = decide(client.scene, rng), stepper.now_ms + rng.uniform(*REACTION_MS)
        return keys

    client.input = press


def start(game, link="cable", players=2, decide=None, seed=0):
    stepper, clients = Stepper(game, link, seed=seed), []
    for number in range(players):
        clients.append(stepper.connect())
        stepper.run(1500)
        if decide:
            play_as_a_person(stepper, clients[-1], decide, Random(seed * 100 + number))
    stepper.run(1500)
    return stepper, clients


def record(client):
    """A list that gains the client's scene each frame."""
    scenes = []
    client.on_frame = lambda: scenes.append(client.scene)
    return scenes
