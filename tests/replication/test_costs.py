"""Bytes follow what changed, and lag ends with its cause."""

from random import Random

import numpy as np
import pygame
import pytest

from game_net.protocol.messages import Snapshot, decode_from_server
from game_net.replication.baselines import Sent
from game_net.replication.views import View
from game_net.testing import Link
from tests.games import Keys, started, wandering
from tests.replication.worlds import Box, Plain, Things, exactly
from tests.server.test_game import record

EMPTY_BYTES = 40  # a snapshot in which only the player's count of steps has changed, and its pings


def bytes_per_snapshot(world, update=lambda world, tick: None, join=Things.join):
    hooks = {"update": lambda self, dt: update(self.world, self.tick), "join": join}
    hooks["__init__"] = lambda self: self.world.update(world)
    stepper, client = started(game=type("Priced", (Things,), hooks), settle_ms=0)
    client.fps = 15
    stepper.run(1000)
    before = client.traffic[0]
    stepper.run(1000)
    assert client.scene.world.keys() == stepper.game().world.keys()
    return (client.traffic[0] - before) / 30 - EMPTY_BYTES


LEVELS = {
    "lists": lambda: [[(x * y) % 3 for x in range(100)] for y in range(100)],
    "names": lambda: [["grass"] * 100 for _ in range(100)],
    "dict": lambda: {y: dict.fromkeys(range(50), 1) for y in range(50)},
    "numpy": lambda: np.zeros((1000, 1000), "u1"),
    "bytearrays": lambda: [bytearray(100_000) for _ in range(50)],
}


@pytest.mark.parametrize("level", LEVELS)
def test_a_large_level_costs_only_its_edits(level):
    def dig(world, tick):
        world["level"]["tiles"][tick % 50][tick * 7 % 50] = tick % 200

    assert bytes_per_snapshot({"level": {"name": "cave", "tiles": LEVELS[level]()}}, dig) < 150


def test_a_players_own_state_costs_only_its_changes():
    def join(self, player):
        return Plain(x=0.0, y=0.0, steps=0, explored=LEVELS["lists"]())

    assert bytes_per_snapshot({}, join=join) < 30


@pytest.mark.parametrize(
    "hold", [lambda flock: dict(enumerate(flock)), lambda flock: {"a": Box({"b": [flock]})}]
)
def test_a_moving_number_costs_about_two_bytes_at_any_depth_and_a_still_one_nothing(hold):
    flock = [Box("bird", n * 1.7) for n in range(1000)]

    def fly(world, tick):
        for bird in flock[:100]:
            bird.x += 1.3

    assert bytes_per_snapshot(hold(flock), fly) < 100 * 3.5 + 30


def test_a_log_costs_only_its_new_lines():
    def chat(world, tick):
        world["log"][:] = [*world["log"][1:], f"line {tick}"]

    assert bytes_per_snapshot({"log": [f"old line {n}" for n in range(500)]}, chat) < 70


@pytest.mark.parametrize("link", ["lan", "cable"])
def test_a_hiccup_or_two_add_no_lag(link):
    stepper, me = started(link=link, settle_ms=5000)
    usual_ms = me.replica.delay_ms
    delays = record(me, lambda _: me.replica.delay_ms)
    for _ in range(2):
        me.stall(500)
        stepper.run(4000)
    assert max(delays) < usual_ms + 15
    assert me.scene.me.steps - stepper.game().players[1].steps < 5


def test_the_lag_of_a_bad_link_ends_within_10_s_of_it():
    stepper, me = started(link="mobile", settle_ms=20_000)
    me.set_link("cable")
    stepper.run(10_000)
    assert me.replica.delay_ms < 65


class News(Things):
    def update(self, dt):
        self.world.update(tick=self.tick, news=Random(self.tick).randbytes(3000))  # 90 kB/s


@pytest.mark.parametrize("kb_per_s", [10, 30, 70])
@pytest.mark.parametrize("is_playing", [True, False])
def test_a_narrow_link_gets_fewer_snapshots_and_not_older_ones(kb_per_s, is_playing):
    game = News if is_playing else type("Watched", (News,), {"join": lambda *_: None})
    stepper, me = started(game=game, link=Link(15, 1, kb_per_s=kb_per_s), settle_ms=14_000)
    me.replica.interpolate = False
    ticks = record(me, lambda scene: (scene.world["tick"], stepper.game().tick))
    stepper.run(5000)
    assert max(now - shown for shown, now in ticks) * 1000 / 60 < 200 + 4 * 3000 / kb_per_s
    assert len({shown for shown, _ in ticks}) * 3000 / 5000 > kb_per_s / 2


@pytest.mark.parametrize("link", ["wifi", "mobile"])
def test_jitter_and_loss_cost_no_snapshots(link):
    stepper, me = started(game=News, link=link)
    seen, take = set(), me.replica.take
    me.replica.take = lambda snapshot, *rest: (seen.add(snapshot.tick), take(snapshot, *rest))
    stepper.run(20_000)
    assert len(seen) > 590


@pytest.mark.parametrize("seed", range(3))
def test_snapshots_may_be_skipped_repeated_and_reordered(seed):
    class Busy(Things):
        def update(self, dt):
            if self.tick < 500:
                self.world[self.tick % 7] = Box([self.tick], self.tick / 3)

    (stepper, me), rng, held = started(game=Busy), Random(seed), []
    socket, me.input = me._network.sockets[0], wandering()
    receive = socket._receive

    def meddle(payloads):
        if isinstance(decode_from_server(payloads[0]), Snapshot) and (luck := rng.random()) < 0.3:
            held.extend([payloads] * int(luck * 10))
            return
        receive(payloads)
        while held and rng.random() < 0.5:
            receive(held.pop(rng.randrange(len(held))))

    socket._receive = meddle
    stepper.run(9000)
    assert exactly(me.scene.world) == exactly(stepper.game().world)
    assert (me.connected, me.replica.corrections) == (True, 0)


def test_a_cut_does_not_cost_the_level_again():
    stepper, me = started(game=Things)
    stepper.game().world["level"] = Random(1).randbytes(500_000)
    stepper.run(1000)
    me.cut()
    stepper.run(2000)
    assert 500_000 < me.traffic[0] < 520_000


class Foggy(Things):
    sight = 150

    def visible(self, player, entity):
        return entity != "secret"


@pytest.mark.parametrize("stale_tick", [1, 3, 1000])
def test_word_of_a_snapshot_that_was_never_sent_loses_no_baseline(stale_tick):
    sent = Sent()
    for tick in (2, 4):
        sent.add(tick, View())
    sent.confirmed(stale_tick, 0)
    sent.rebase()
    assert sent.baseline == 0


def test_sight_shows_what_is_near_by_any_position_and_all_that_has_none():
    stepper, me, other = started(2, game=Foggy)
    game = stepper.game()
    game.players[me.id].y, game.players[other.id].y = 0.0, 400.0
    for y in (100, 300):
        game.world[f"pos {y}"] = Plain(pos=pygame.Vector2(100, y))
        game.world[f"x and y {y}"] = Plain(x=100, y=y)
        game.world[f"dict {y}"] = {"x": -100, "y": y}
        game.world[f"rect {y}"] = Plain(rect=pygame.Rect(0, y, 10, 10))
        game.world[f"vector {y}"] = pygame.Vector3(0, 0, y)
    game.world.update(score=[1, 2], plan="secret")
    stepper.run(500)
    near = [f"{kind} 100" for kind in ("pos", "x and y", "dict", "rect", "vector")]
    assert list(me.scene.world) == [*near, "score"]
    assert list(me.scene.players) == [me.id]

    me.input = Keys(dy=1)
    stepper.run(1400)
    assert "pos 100" not in me.scene.world
    assert me.scene.world["pos 300"].pos == (100, 300)
    assert me.scene.players.keys() == {me.id, other.id}
