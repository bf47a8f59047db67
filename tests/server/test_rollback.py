"""A `RollbackGame` on the stepper: everyone predicts it all, and the server has the last word."""

import math
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import count, pairwise

import pygame
import pytest

from game_net import GameEvent, RollbackGame, once
from game_net.testing import Link, NondeterminismError, Stepper, check_determinism
from tests.touching import (
    MALLET,
    Disc,
    Fight,
    Hockey,
    Keys,
    brawl,
    chase_the_puck,
    record,
    start,
    wander,
)

SLOW = Link(delay_ms=100)


@dataclass
class Walker:
    x: float = 0.0
    presses: int = 0
    bag: list = field(default_factory=list)


class Walk(RollbackGame):
    Input, states, input_delay = Keys, (Walker, Disc), 0

    def join(self, player):
        return Walker() if len(self.players) < 3 else None

    def step(self, inputs, dt):
        for player, me in self.players.items():
            me.x += inputs[player].dx * 120 * dt
            if inputs[player].hit:
                me.presses += 1
                self.pressed(player, me)

    def pressed(self, player, me):
        pass


def tap(stepper, client, then_ms=100):
    """A key that is down for one frame."""
    frames = iter([Keys(hit=True)])
    client.input = lambda: next(frames, Keys())
    stepper.run(then_ms)


def come_to_rest(stepper, clients):
    for client in clients:
        client.input = Keys()
    stepper.run(3000)


def announced(client):
    return [event.data for event in client.events if isinstance(event, GameEvent)]


@pytest.mark.parametrize("link", ["lan", "cable", "mobile", "awful"])
def test_everyone_ends_with_the_servers_state(link):
    stepper, clients = start(Walk, link, 3, wander)
    stepper.run(5000)
    come_to_rest(stepper, clients)
    assert any(me.x for me in stepper.game().players.values())
    for client in clients:
        assert client.scene.players == stepper.game().players


@pytest.mark.parametrize("link", ["cable", "mobile"])
def test_the_puck_is_not_drawn_inside_the_players_own_mallet(link):
    stepper, (left, _) = start(Hockey, link, decide=chase_the_puck)
    scenes = record(left)
    stepper.run(20_000)
    gaps = [math.dist((s.me.x, s.me.y), (s.world["puck"].x, s.world["puck"].y)) for s in scenes]
    assert MALLET < min(gaps) < 2 * MALLET


def test_fighters_never_swap_sides_and_the_foe_flinches_in_the_frame_of_the_hit():
    stepper, (left, right) = start(Fight, "mobile", decide=brawl)
    scenes = record(left)
    stepper.run(20_000)
    hits = [now for before, now in pairwise(scenes) if now.me.swing > before.me.swing + 20]
    assert all(scene.me.x < scene.players[right.id].x for scene in scenes)
    assert len(hits) > 5
    assert all(scene.players[right.id].flinch for scene in hits if scene.me.swing >= 29)


def test_a_correction_is_eased_out_and_counted():
    stepper, (mover, watcher) = start(Walk, SLOW)
    scenes = record(watcher)
    mover.input = Keys(dx=1)
    stepper.run(1500)
    steps = [b.players[mover.id].x - a.players[mover.id].x for a, b in pairwise(scenes)]
    assert (mover.replica.corrections, watcher.replica.corrections) == (0, 1)
    assert watcher.replica.correction_distance == pytest.approx(26, abs=4)
    assert min(steps) >= 0
    assert max(steps) < watcher.replica.correction_distance / 3
    assert watcher.scene.players[mover.id].x == pytest.approx(mover.scene.me.x, abs=2.5)


def test_a_held_button_is_guessed_to_stay_down():
    stepper, (holder, watcher) = start(Walk, SLOW)
    holder.input = Keys(hit=True)
    stepper.run(1000)
    assert watcher.scene.players[holder.id].presses == pytest.approx(holder.scene.me.presses, abs=1)


def test_input_delay_hides_a_short_lag():
    class Delayed(Walk):
        input_delay = 3

    stepper, clients = start(Delayed, Link(delay_ms=10), decide=wander)
    stepper.run(5000)
    assert [client.replica.corrections for client in clients] == [0, 0]


def test_players_join_watch_resume_and_leave_in_mid_game():
    stepper, (first, second, third, spectator) = start(Walk, "wifi", 4, wander)
    assert spectator.scene.me is None
    second.cut()
    spectator.cut()
    stepper.run(3000)
    third.close()
    stepper.run(1000)
    late = stepper.connect()
    late.input = Keys(dx=1)
    stepper.run(3000)
    come_to_rest(stepper, [first, second, late])
    assert list(stepper.game().players) == [first.id, second.id, late.id]
    assert late.scene.me.x > 100
    for client in (first, second, spectator, late):
        assert client.scene.players == stepper.game().players


@pytest.mark.parametrize("seed", range(6))
def test_a_sound_plays_once_on_each_client_and_an_event_comes_once(seed):
    heard = []

    class Noisy(Walk):
        def pressed(self, player, me):
            once(heard.append, "beep")
            self.emit(me.presses)

    link = Link(30, 12, loss=0.005, spikes=0.02, spike_ms=50)  # no stall outlasts the server's wait
    stepper, (player, *others) = start(Noisy, link, 3, wander, seed)
    for _ in range(10):
        tap(stepper, player, 400)
    stepper.run(2000)
    assert len(heard) == 10 * 3
    for client in (player, *others):
        assert announced(client) == list(range(1, 11))


def test_a_predicted_goal_that_did_not_happen_is_not_announced():
    class Penalty(Walk):
        def pressed(self, player, me):
            if not any(other.x for other in self.players.values()):  # the keeper has not moved
                self.world["goals"] = 1
                self.emit("goal")

    stepper, (striker, keeper) = start(Penalty, SLOW)
    keeper.input = Keys(dx=1)
    stepper.run(50)
    tap(stepper, striker, 50)
    assert striker.scene.world == {"goals": 1}
    stepper.run(1000)
    assert striker.scene.world == {}
    assert announced(striker) == []


def test_random_and_add_agree_on_every_machine():
    class Litter(Walk):
        def pressed(self, player, me):
            self.add(Disc(self.random.random(), self.random.randrange(1000)))

    stepper, (player, watcher) = start(Litter, SLOW)
    tap(stepper, player, 40)
    predicted = player.scene.world
    stepper.run(2000)
    assert len(predicted) == 1
    assert predicted == stepper.game().world
    assert predicted == watcher.scene.world


def test_a_machine_whose_sin_differs_in_the_last_bit_stays_in_step():
    machines = count()

    class Orbit(Walk):
        def __init__(self):
            self.scratch.error = 1 + next(machines) * 2**-52
            self.world["moon"] = Disc(1.0, 0.0)

        def step(self, inputs, dt):
            moon = self.world["moon"]
            moon.vx += math.sin(self.tick / 20 + moon.x) * self.scratch.error
            moon.x += moon.vx * dt

    stepper, clients = start(Orbit)
    stepper.run(10_000)
    assert [client.replica.corrections for client in clients] == [0, 0]
    assert clients[0].scene.world["moon"].x == pytest.approx(stepper.game().world["moon"].x, abs=5)


def test_any_attribute_of_self_is_rolled_back_and_shared_objects_stay_shared():
    class Tally(Walk):
        def __init__(self):
            self.total, self.by_player = 0, Counter()
            self.puck = self.world["puck"] = Disc(0.0, 0.0)

        def pressed(self, player, me):
            self.total += 1
            self.by_player[player] += 1
            self.puck.vx = float(self.total)
            me.bag.append(self.by_player.total())

    stepper, clients = start(Tally, SLOW)
    for client in clients * 3:
        tap(stepper, client, 60)
    stepper.run(200)
    for client in clients:
        assert client.scene.world["puck"].vx == 6
        assert [me.bag for me in client.scene.players.values()] == [[1, 3, 5], [2, 4, 6]]


hits = []


class KeepsAGlobal(Walk):
    def pressed(self, player, me):
        hits.append(player)
        me.x = float(len(hits))


class RollsItsOwnDice(Walk):
    def pressed(self, player, me):
        me.x = random.random()


@pytest.mark.parametrize(
    ("game", "name"), [(KeepsAGlobal, "the global hits"), (RollsItsOwnDice, "the random module")]
)
def test_state_outside_the_game_is_named(game, name):
    stepper, (player, _) = start(game)
    with pytest.warns(UserWarning, match=name):
        tap(stepper, player)
    with pytest.raises(NondeterminismError, match=r"\['players'\]\[1\].x"):
        check_determinism(game, [1], [{1: Keys(hit=True)}] * 3)


def test_a_sound_game_passes_the_determinism_check():
    assert check_determinism(Hockey, [1, 2], [{1: Keys(dx=1), 2: Keys(dy=1)}] * 100) is None


@pytest.mark.parametrize(
    ("value", "advice"), [(iter([]), "self.scratch"), (pygame.sprite.Group(), "in a list")]
)
def test_an_attribute_that_cannot_be_sent_is_named(caplog, value, advice):
    class Careless(Walk):
        def __init__(self):
            self.things = value

    stepper = Stepper(Careless)
    stepper.connect()
    stepper.run(1000)
    assert "self.things" in caplog.text
    assert advice in caplog.text


@pytest.mark.parametrize("link", ["cable", Link(delay_ms=100, jitter_ms=10)], ids=str)
def test_a_stall_of_250_ms_loses_no_input(link):
    stepper, (player, _) = start(Walk, link)
    player.stall(250)
    for _ in range(4):
        tap(stepper, player, 60)
    stepper.run(1000)
    assert stepper.game().players[player.id].presses == 4
    assert player.replica.corrections == 0


@pytest.mark.parametrize("trouble", ["freeze", "stall"])
def test_a_player_in_trouble_never_stops_the_others(trouble):
    stepper, (unlucky, other) = start(Walk)
    unlucky.input = other.input = Keys(dx=1)
    stepper.run(500)
    scenes = record(other)
    getattr(unlucky, trouble)(5000)
    stepper.run(4500)
    assert all(b.me.x > a.me.x for a, b in pairwise(scenes))
    assert stepper.game().players[other.id].x == pytest.approx(other.scene.me.x, abs=10)
    assert stepper.game().players[unlucky.id].x < 120 * 1.2
    come_to_rest(stepper, [unlucky, other])
    assert unlucky.scene.players == other.scene.players


def test_a_held_back_input_reaches_half_a_second_into_the_past_at_most():
    class Stamped(Walk):
        def pressed(self, player, me):
            me.bag.append(self.now_ms)

    stepper, (cheat, _) = start(Stamped, "lan")
    cheat.stall(2000)
    arrives_ms = stepper.server_now() + 2000
    cheat.input = Keys(hit=True)
    stepper.run(3000)
    assert min(stepper.game().players[cheat.id].bag) >= arrives_ms - 500 - 1000 / 60


def test_a_machine_too_slow_to_replay_keeps_drawing_and_catches_up():
    machines, spent_ms = count(), [0.0]

    class Heavy(Walk):
        def __init__(self):
            self.scratch.spend = spend if next(machines) == 1 else lambda: None

        def step(self, inputs, dt):
            self.scratch.spend()
            super().step(inputs, dt)

    def spend():
        spent_ms[0] += 8

    stepper, (slow, other) = start(Heavy, SLOW, decide=wander)
    slow.replica._local_now = lambda: slow.clock.now() + spent_ms[0]
    scenes, spent_ms[0] = record(slow), 0.0
    stepper.run(10_000)
    assert spent_ms[0] < 10_000
    assert len({scene.players[other.id].x for scene in scenes}) > 100
    come_to_rest(stepper, [slow, other])
    assert slow.scene.players == stepper.game().players


def test_a_level_that_does_not_change_is_never_copied():
    levels = []

    class Large(Walk):
        def __init__(self):
            self.world["level"] = [[0] * 100 for _ in range(100)]
            self.scratch.note = levels.append

        def step(self, inputs, dt):
            self.scratch.note(self.world["level"][50])
            super().step(inputs, dt)

    stepper, clients = start(Large, "mobile", decide=wander)
    levels.clear()
    stepper.run(5000)
    assert all(client.replica.corrections for client in clients)
    assert len(set(map(id, levels))) == 3  # the server's, and each client's


@pytest.mark.parametrize("seed", range(3))
def test_everyone_agrees_after_any_run_of_mishaps(seed):
    class Hoard(Walk):
        input_delay = seed % 3

        def pressed(self, player, me):
            me.bag = [*me.bag[-3:], self.add(Disc(me.x, self.random.random()))]
            if len(self.world) > 5:
                del self.world[next(iter(self.world))]

    def mash(scene, rng):
        return Keys(dx=rng.randint(-1, 1), hit=rng.random() < 0.3)

    rng = random.Random(seed)
    stepper, clients = start(Hoard, rng.choice(["cable", "mobile", "awful"]), 3, mash, seed)
    for _ in range(12):
        client, ms = rng.choice(clients), rng.choice([50, 400, 1500, 4000])
        mishap = rng.choice([client.stall, client.freeze, client.sleep, stepper.pause_server])
        mishap(ms)
        if rng.random() < 0.3:
            client.cut()
        if rng.random() < 0.2:
            stepper.shift_server_clock(rng.choice([-3000, 3000]))
        stepper.run(rng.uniform(100, 2000))
    stepper.run(10_000)
    come_to_rest(stepper, clients)
    stepper.run(3000)
    for client in clients:
        assert client.scene.players == stepper.game().players
        assert client.scene.world == stepper.game().world
        assert client.scene.tick == pytest.approx(stepper.game().tick, abs=60)
