"""Motion looks right in any unit, and one scene is one moment."""

import math
from dataclasses import dataclass
from itertools import pairwise

import pygame
import pytest

from game_net import Blend, Delta, GameEvent, Interpolator, Reconciler
from game_net.testing import Link
from tests.games import Keys, of_type, started, wandering
from tests.replication.worlds import Box, Plain, Things
from tests.server.test_game import record


def world_of(make, **settings):
    """A game whose world is `make(seconds)` on each tick."""

    def update(self, dt):
        self.world.update(make(self.tick * dt))

    return type("Made", (Things,), {"update": update, **settings})


def frames(game, read, ms=4000, link="cable"):
    stepper, client = started(game=game, link=link)
    client.fps, seen = 144, record(client, lambda scene: read(scene.world))
    stepper.run(ms)
    return seen


def interpolated(make, read):
    track, seen = Interpolator(delay_ms=50), []
    for ms in range(6000):
        if ms % 33 == 0:
            track.add(ms, make(ms / 1000), ms)
        if ms % 7 == 0 and ms > 2000:
            seen.append(read(track.sample(ms)))
    return seen


WAYS = {"game": lambda make, read: frames(world_of(make), read), "interpolator": interpolated}
POINTS = {
    "vector": (pygame.Vector2, lambda at: at.x),
    "tuple": (lambda x, y: (x, y), lambda at: at[0]),
    "list": (lambda x, y: [x, y], lambda at: at[0]),
    "object": (lambda x, y: Plain(x=x, y=y, timer=x * 1e6), lambda at: at.x),
    "dict": (lambda x, y: {"x": x, "y": y, "timer": x * 1e6}, lambda at: at["x"]),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("point", "width"), [*((p, 1) for p in POINTS), ("vector", 1e-4), ("dict", 1e6)]
)
def test_slow_things_glide_and_wrapping_things_jump_in_any_unit(way, point, width):
    at, x_of = POINTS[point]
    seen = WAYS[way](
        lambda s: {"snail": at(s / 500 * width, 0.0), "dart": at(s % 1 * width, 0.0)},
        lambda world: (x_of(world["snail"]) / width, x_of(world["dart"]) / width),
    )
    snail, dart = ([b - a for a, b in pairwise(track)] for track in zip(*seen, strict=True))
    assert snail.count(0) == 0
    assert dart.count(0) / len(dart) < 0.05
    assert not [move for move in dart if -0.9 < move < -0.02]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("turn", "wrap", "turns_per_s"),
    [
        (math.tau, math.remainder, 0.4),
        (math.tau, math.fmod, 3),
        (360, math.fmod, 0.43),  # under 2 pi degrees a snapshot
        (360, math.remainder, 3),
    ],
)
def test_an_angle_turns_evenly_in_either_unit(way, turn, wrap, turns_per_s):
    angles = WAYS[way](
        lambda s: {"gun": Plain(angle=wrap(s * turns_per_s * turn, turn))},
        lambda world: world["gun"].angle,
    )
    turns = [math.remainder(b - a, turn) / turn * 144 / turns_per_s for a, b in pairwise(angles)]
    assert 0.7 < min(turns) <= max(turns) < 1.3


def test_a_given_snap_keeps_its_meaning():
    def hops(s):
        return {"frog": pygame.Vector2(1, 1) * 100 * (int(s) % 2)}

    def xs(snap):
        return set(frames(world_of(hops, blend=Blend(snap=snap)), lambda w: w["frog"].x))

    assert xs(140) == {0, 100}
    assert len(xs(150)) > 10


def test_a_rect_moves_in_whole_steps_and_a_switch_does_not_blend():
    game = world_of(
        lambda s: {"it": Plain(rect=pygame.Rect(s * 300, 0, 5, 5), fuse=round(s * 30) / 2)},
        blend=Blend(switch="fuse"),
    )
    seen = frames(game, lambda world: (world["it"].rect.x, world["it"].fuse))
    assert {b[0] - a[0] for a, b in pairwise(seen)} <= {1, 2, 3}
    assert {fuse % 0.5 for _, fuse in seen} == {0}


@pytest.mark.parametrize("unit", [0.001, 1, 1000])
def test_a_correction_eases_and_a_teleport_jumps_in_any_unit(unit):
    me = Reconciler(lambda pos, dx, dt: pos + (dx * unit, 0), pygame.Vector2(), tolerance=0)  # noqa: RUF005
    for ms in range(20):
        me.predict(4, ms)
    me.reconcile(pygame.Vector2(120 * unit, 0), 0, acked=20)
    assert me.smoothed(20).x == pytest.approx(80 * unit, rel=0.01)
    me.reconcile(pygame.Vector2(900 * unit, 0), 1, acked=20)
    assert me.smoothed(21).x == 900 * unit


BULLETS = {
    "objects": (
        lambda y: Box(y),
        lambda b: setattr(b, "x", b.x + 10) or b,
        lambda b: (b.x, b.value),
    ),
    "vectors": (lambda y: pygame.Vector2(0, y), lambda b: b.__iadd__((10, 0)), tuple),
    "dicts": (
        lambda y: {"at": 0.0, "y": y},
        lambda b: b.update(at=b["at"] + 10) or b,
        lambda b: (b["at"], b["y"]),
    ),
    "rebuilt": (lambda y: (0.0, y), lambda b: (b[0] + 10, b[1]), tuple),
    "with ids": (
        lambda y: Plain(id=y * 99, x=0.0, y=y),
        lambda b: Plain(**vars(b) | {"x": b.x + 10}),
        lambda b: (b.x, b.y),
    ),
}


@pytest.mark.parametrize("kind", BULLETS)
def test_bullets_in_a_list_are_drawn_only_where_they_were(kind):
    fire, fly, place_of = BULLETS[kind]

    class Gun(Things):
        def update(self, dt):
            bullets = [fly(b) for b in self.world.get("bullets", []) if place_of(b)[0] < 600]
            fired = [fire(float(self.tick))] if self.tick % 4 == 0 else []
            self.world["bullets"] = bullets + fired

    seen = frames(Gun, lambda world: [place_of(bullet) for bullet in world["bullets"]])
    assert {y % 4 for places in seen for _, y in places} == {0}
    assert sum(places[3][0] % 20 != 0 for places in seen) > len(seen) / 3


def test_a_flag_that_the_server_pins_to_a_runner_stays_on_them():
    class Carry(Things):
        def update(self, dt):
            self.world["flag"] = Box(None, self.players[1].x)

    stepper, runner = started(game=Carry, link="mobile")
    runner.input, watcher = wandering(), stepper.connect(link="lan")
    stepper.run(2000)
    gaps = record(watcher, lambda scene: abs(scene.world["flag"].x - scene.players[1].x))
    stepper.run(10_000)
    assert sorted(gaps)[len(gaps) * 99 // 100] < 0.01


@pytest.mark.parametrize(
    ("link", "snapshot_hz", "seed"),
    [("lan", 30, 0), ("mobile", 30, 0), *(("awful", 10, seed) for seed in (0, 3, 7))],
)
def test_an_event_shown_in_step_with_the_picture_finds_what_it_names(link, snapshot_hz, seed):
    class Drops(Things):
        def act(self, player, keys):
            if self.tick > 180 and self.tick % 7 == 0:
                self.emit(self.add(Box()))

    Drops.snapshot_hz = snapshot_hz
    (stepper, client), due, found = started(game=Drops, link=link, seed=seed), [], []

    def look():
        found.extend(key in client.scene.world for key in due)
        due.clear()
        for event in of_type(GameEvent, client.events):
            client.at(
                event.server_ms + client.replica.delay_ms, lambda _, e=event: due.append(e.data)
            )
        client.events.clear()

    client.on_frame = look
    stepper.run(20_000)
    assert found.count(True) > 140
    assert found.count(False) == 0


def test_the_switches_show_the_servers_word_as_it_comes():
    stepper, me, other = started(2, link=Link(100))
    me.input = other.input = Keys(dx=1)
    stepper.run(1000)
    assert me.scene.me.x > me.replica.confirmed.x + 40
    xs = record(me, lambda scene: scene.players[other.id].x)
    stepper.run(500)
    assert len(set(xs)) == len(xs)

    me.replica.predict = me.replica.interpolate = False
    xs = record(me, lambda scene: scene.players[other.id].x)
    stepper.run(1000)
    assert me.scene.me == me.replica.confirmed
    assert len(set(xs)) == pytest.approx(30, abs=1)


@dataclass
class Mouse:
    turn: Delta = 0
    wheel: Delta = 0
    fire: bool = False


class Turret(Things):
    Input = Mouse

    @staticmethod
    def step(me, mouse, dt):
        me.x, me.hits = me.x + mouse.turn, me.hits + mouse.wheel

    def act(self, player, mouse):
        self.shots += [True] * mouse.fire


@pytest.mark.parametrize("fps", [3, 30, 62.5, 144, 500])
def test_a_delta_adds_up_to_the_same_at_any_frame_rate(fps):
    stepper, me = started(game=Turret)
    moves = iter([Mouse(12.5, 1, fire=n == 7) for n in range(80)])
    me.fps, me.input = fps, lambda: next(moves, Mouse())
    stepper.run(80_000 / fps + 1000)
    runner = stepper.game().players[1]
    assert runner.x == me.scene.me.x == pytest.approx(1000)
    assert repr(runner.hits) == "80"
    assert (len(stepper.game().shots), me.replica.corrections) == (1, 0)
