"""What worlds of many shapes cost, on the stepper. It needs NumPy.

"Frame" is a client's `update()` and `play()`. "Server" is all other CPU for each snapshot, the
game's and the stepper's included.
"""

import logging
import time
from dataclasses import dataclass, field
from random import Random

import numpy as np
import pygame

from game_net import Game
from game_net.testing import Stepper
from tests.benchmarks.report import table
from tests.games import Keys

MEASURED_MS = 2000


@dataclass
class Body:
    pos: pygame.Vector2
    vel: pygame.Vector2
    kind: str = "tree"
    bag: list = field(default_factory=list)


@dataclass
class Mote:
    x: float
    y: float
    dx: float
    dy: float


def motes(count, rng):
    return [Mote(*(rng.uniform(-200, 200) for _ in range(4))) for _ in range(count)]


def fly(flock, dt):
    for mote in flock:
        mote.x += mote.dx * dt
        mote.y += mote.dy * dt


def flock(moving, still=0):
    def build(game, rng):
        game.world.update(enumerate(everything := motes(moving + still, rng)))
        return lambda dt: fly(everything[:moving], dt)

    return build


def nested(game, rng):
    squads = [motes(10, rng) for _ in range(50)]
    zones = {f"zone {n}": {"squads": [{"units": s} for s in squads[n::5]]} for n in range(5)}
    game.world["map"] = {"zones": zones}
    return lambda dt: fly(squads[0] + squads[7], dt)


def with_bags(game, rng):
    bodies = [Body(pygame.Vector2(n, n), pygame.Vector2(9, 5), bag=["rope", n]) for n in range(500)]
    game.world.update(enumerate(bodies))
    return lambda dt: [body.pos.update(body.pos + body.vel * dt) for body in bodies[:50]]


def as_dicts(game, rng):
    game.world.update(enumerate(dicts := [vars(mote) for mote in motes(300, rng)]))
    return lambda dt: [d.update(x=d["x"] + d["dx"] * dt, y=d["y"] + d["dy"] * dt) for d in dicts]


def grid(make):
    def build(game, rng):
        tiles = game.world["map"] = make()

        def dig(dt):
            if game.tick % 30 == 0:
                tiles[rng.randrange(300)][rng.randrange(300)] += 1

        return dig

    return build


def fountain(game, rng):
    def spawn(dt):
        fly(game.world.values(), dt)
        for mote in motes(8 + game.tick % 3 // 2, rng):
            game.add(mote)
        for key in list(game.world)[:-500]:
            del game.world[key]

    return spawn


WORLDS = {
    "32 moving": flock(32),
    "1,000 moving": flock(1000),
    "10,000 moving": flock(10_000),
    "20 moving, 2,000 still": flock(20, 2000),
    "200 moving, 20,000 still": flock(200, 20_000),
    "20 of 500 moving, six levels deep": nested,
    "50 of 500 moving, each with a list": with_bags,
    "300 moving dicts": as_dicts,
    "A 300x300 grid of lists, 2 edits a second": grid(lambda: [[0] * 300 for _ in range(300)]),
    "A 1000x1000 NumPy grid, 2 edits a second": grid(lambda: np.zeros((1000, 1000), "u1")),
    "500 spawns a second, each lasting 1 s": fountain,
}


def cost(build):
    class World(Game):
        Input, states = Keys, (Mote, Body)

        def __init__(self):
            self.update = build(self, Random(1))

        def join(self, player):
            return Mote(0.0, 0.0, 50.0, 0.0)

        @staticmethod
        def step(me, keys, dt):
            fly([me], dt)

    stepper, frames_s = Stepper(World, "lan"), []
    client = stepper.connect(fps=0)

    def run(ms):
        for _ in range(ms // 16):
            stepper.run(16)
            start_s = time.process_time()
            client.update()
            client.scene = client.play(Keys())
            frames_s.append(time.process_time() - start_s)

    run(3000)
    frames_s.clear()
    start_s, received = time.process_time(), client.traffic[0]
    run(MEASURED_MS)
    rest_s = time.process_time() - start_s - sum(frames_s)
    if client.ended:
        return "-", "-", "-"
    frame_ms, server_ms = sum(frames_s) / len(frames_s) * 1000, rest_s * 1000 / (MEASURED_MS * 0.03)
    return frame_ms, server_ms, (client.traffic[0] - received) / MEASURED_MS


def main():
    logging.disable(logging.ERROR)
    rows = ((name, *cost(build)) for name, build in WORLDS.items())
    table("Worlds", ["World", "Frame, ms", "Server, ms", "kB/s"], rows)


if __name__ == "__main__":
    main()
