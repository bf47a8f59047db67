"""What a game pays: in each frame, and at the start."""

import os
import statistics
import time

import pygame

from game_net import Interpolator, Reconciler, Server, Session
from game_net.engines.pygame import draw_overlay
from tests.benchmarks.herd import Beast, Steer, beast, heading, herd, move
from tests.benchmarks.report import percentile, table
from tests.games import started
from tests.waiting import python, run_python

SECONDS = 8
PACKAGE = "import time; start = time.perf_counter(); {}; print(time.perf_counter() - start)"
FIRST_SYNC = """
import sys, time
from game_net import Session, SteadyClock
start = time.perf_counter()
Session(sys.argv[1], SteadyClock()).wait_synced()
print(time.perf_counter() - start)
"""


def costs_us(work, between, count):
    for _ in range(count):
        between()
        start = time.perf_counter()
        work()
        yield (time.perf_counter() - start) * 1e6


def in_a_loop(work, before=lambda: None):
    """Median and p99 in a real loop, which sleeps between frames and so leaves caches cold."""
    frames = pygame.time.Clock()
    costs = list(costs_us(work, lambda: (frames.tick(60), before()), SECONDS * 60))[60:]
    return statistics.median(costs), percentile(costs, 99)


def warm(work, between=lambda: None):
    return statistics.median(costs_us(work, between, 500))


def timed_frames(work):
    return *in_a_loop(work), warm(work)


def warm_frame(entities):
    """On the stepper, where one frame can follow another at once."""
    stepper, client = started(game=herd(entities - 1, 60), settle_ms=500)
    client.fps = 0
    return warm(lambda: (client.update(), client.play(Steer(0.6, 0.8))), lambda: stepper.run(16))


def serving(wild):
    return python("-m", "tests.benchmarks.servers", "game_net_60", wild)


def frame_rows():
    relay = python("-m", "tests.benchmarks.servers", "relay", 0)
    with relay as server, Session(f"127.0.0.1:{server.stdout.readline()}") as session:
        yield "Idle `update()`", *timed_frames(session.update)
        yield "`server_now()`", *timed_frames(session.server_now)
        position = pygame.Vector2(1, 2)
        yield "`send()` of a vector", *timed_frames(lambda: session.send(position, latest="pos"))

    for entities in (32, 320, 3200):
        with serving(entities - 1) as server:
            url = f"127.0.0.1:{server.stdout.readline()}"
            with Session(url, game=herd(entities - 1, 60)) as session:

                def frame():
                    session.update()
                    return session.play(Steer(0.6, 0.8))

                yield (
                    f"`update()` and `play()`, {entities:,} entities",
                    *in_a_loop(frame),
                    warm_frame(entities),
                )
                assert len(frame().world) == entities - 1
                if entities == 32:
                    screen = pygame.display.set_mode((1280, 720))
                    overlay = in_a_loop(lambda: draw_overlay(screen, session), frame)  # noqa: B023
                    yield "`draw_overlay()`", *overlay, ""

    for name, shape in {
        "dataclasses": lambda e: e,
        "dicts": vars,
        "with vectors": vectored,
    }.items():
        other = Interpolator(delay_ms=0)
        for stamp in (0, 50):
            world = {number: beast(number) for number in range(32)}
            for entity in world.values():
                move(entity, *heading(entity.id), stamp / 1000)
            other.add(stamp, {key: shape(entity) for key, entity in world.items()}, stamp)
        yield f"`Interpolator.sample()`, 32 {name}", *timed_frames(lambda: other.sample(20))  # noqa: B023

    me = Reconciler(herd(0).step, beast(1))

    def mispredict():
        seq = me.predict(Steer(1, 0), time.monotonic() * 1000)
        me.reconcile(Beast(1, float(seq % 7), 0.0, 0.0), seq, acked=max(0, seq - 12))
        me.smoothed(time.monotonic() * 1000)

    yield "`Reconciler`: predict, replay 12 inputs, draw", *timed_frames(mispredict)


def vectored(entity):
    return {"id": entity.id, "pos": pygame.Vector2(entity.x, entity.y), "angle": entity.angle}


def start_rows():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled once

    def median_ms(*arguments):
        return statistics.median(float(run_python("-c", *arguments)[1]) for _ in range(9)) * 1000

    for line in (
        "import game_net",
        *(f"from game_net import {n}" for n in ("Reconciler", "Session")),
    ):
        yield f"`{line}`", median_ms(PACKAGE.format(line))
    with Server() as server:
        yield "`Session(url)` to `synced`, on loopback", median_ms(FIRST_SYNC, server.url)


def main():
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    table("In each frame", ["Call", "Median, µs", "p99, µs", "Warm, µs"], frame_rows())
    table("At the start", ["In a new process", "ms"], start_rows())


if __name__ == "__main__":
    main()
