import math
from random import Random

import pytest

from demo_game import rules, ship
from demo_game.bots import Brain
from demo_game.grid import TILE, angle_to
from demo_game.rules import DAMAGE, PICKUPS, POWER_DAMAGE, RESPAWN_MS, SPAWNS, Arena
from demo_game.ship import GRID, RADIUS, fly
from demo_game.state import FULL_HEALTH, Controls, Kill, Ship, Shot
from game_net import GameEvent
from game_net.testing import Link, Stepper, check_determinism

LANE_X = 100.0  # open floor from the top of the arena to the bottom


def playing(count, link="cable"):
    """A stepper, its game and its clients, just after the first round began."""
    stepper = Stepper(Arena, link)
    clients = [stepper.connect() for _ in range(count)]
    stepper.run(4200)
    assert stepper.game().round.live
    return stepper, stepper.game(), *clients


def place(stepper, client, x, y):
    stepper.game().respawn(client.id, Ship(client.id, x, y))
    stepper.run(400)


def told(client, kind):
    events = [event.data for event in client.events if isinstance(event, GameEvent)]
    return [event for event in events if isinstance(event, kind)]


def mashing(seed, count):
    """Any valid controls, the extremes included, each held for a few steps."""
    rng = Random(seed)

    def number(most):
        return rng.choice([-most, most, 0, 5e-324, rng.uniform(-most, most)])

    for _ in range(count // 10):
        buttons = [rng.random() < 0.6 for _ in range(3)]
        yield from [Controls(number(1), number(1), rng.choice([None, number(180)]), *buttons)] * 10


def test_the_step_is_deterministic():
    check_determinism(Arena.step, Ship(1, *SPAWNS[0]), mashing(0, 600))


def test_no_controls_put_a_ship_into_a_wall():
    for seed, spawn in enumerate(SPAWNS):
        me = Ship(1, *spawn)
        for controls in mashing(seed, 1500):
            fly(me, controls, 1 / 60)
            column, row = int(me.x // TILE), int(me.y // TILE)
            around = {(column + dx, row + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
            for x, y in around - GRID.floor:
                nearest_x = min(max(me.x, x * TILE), (x + 1) * TILE)
                nearest_y = min(max(me.y, y * TILE), (y + 1) * TILE)
                assert math.dist(me.position, (nearest_x, nearest_y)) > RADIUS - 1e-6


def test_no_valid_input_makes_the_rules_raise(caplog):
    stepper, _, *clients = playing(3)
    for seed, client in enumerate(clients):
        place(stepper, client, LANE_X, 300.0)  # all on one spot
        client.input = mashing(seed, 1000).__next__
    stepper.run(2000)
    clients[0].close()
    stepper.run(1000)
    assert not caplog.records
    assert all(client.connected for client in clients[1:])


@pytest.mark.parametrize("controls", [Controls(dx=2), Controls(aim=181), Controls(aim=math.nan)])
def test_an_input_out_of_bounds_is_refused(controls):
    with pytest.raises(ValueError, match="not valid"):
        Stepper(Arena).connect().play(controls)


def test_flying_dashing_and_shooting_cause_no_corrections():
    stepper, _, me = playing(1, "awful")
    me.input = mashing(1, 1000).__next__
    stepper.run(6000)
    assert told(me, Shot)
    assert me.replica.corrections == 0


def test_a_kill_scores_and_respawns_with_no_correction():
    stepper, game, shooter, victim = playing(2)
    place(stepper, shooter, LANE_X, 100.0)
    place(stepper, victim, LANE_X, 400.0)
    shooter.input = Controls(aim=90, fire=True)
    stepper.run(700)
    assert game.world[victim.id].health == FULL_HEALTH - 3 * DAMAGE
    assert victim.replica.corrections == 0

    stepper.run(700)
    shooter.input = Controls()
    assert told(victim, Kill) == [Kill(shooter.id, victim.id)]
    assert not victim.scene.me.alive
    assert victim.scene.world[shooter.id].score == 1

    stepper.run(RESPAWN_MS)
    assert victim.scene.me.position in SPAWNS
    assert victim.scene.world[victim.id].health == FULL_HEALTH
    assert (shooter.replica.corrections, victim.replica.corrections) == (0, 0)


def test_a_wall_stops_a_shot():
    stepper, game, shooter, hidden = playing(2)
    place(stepper, shooter, LANE_X, 240.0)
    place(stepper, hidden, 200.0, 240.0)
    shooter.input = Controls(aim=0, fire=True)
    stepper.run(200)
    assert told(hidden, Shot) == [Shot(shooter.id, 120.0, 240.0, None, 0)]
    assert game.world[hidden.id].health == FULL_HEALTH


@pytest.mark.parametrize("compensate", [True, False])
def test_a_shot_at_a_moving_ship_hits_only_with_lag_compensation(compensate):
    stepper, _, shooter, runner = playing(2, Link(delay_ms=100, jitter_ms=5))
    place(stepper, shooter, 60.0, 340.0)
    place(stepper, runner, 100.0, 60.0)
    runner.input = Controls(dy=1)
    while shooter.scene.players[runner.id].y < 330:
        stepper.run(16)
    aim = angle_to(shooter.scene.me.position, shooter.scene.players[runner.id].position)
    shooter.input = Controls(aim=aim, fire=True, compensate=compensate)
    stepper.run(40)
    shooter.input = Controls()
    stepper.run(1000)
    assert [shot.victim for shot in told(runner, Shot)] == [runner.id if compensate else None]


def test_a_click_in_one_fast_frame_fires_once_and_is_shown_at_once(monkeypatch):
    stepper, _, me = playing(1, "awful")
    shown = []
    monkeypatch.setitem(ship.on_fire, me.id, shown.append)
    me.fps, clicks = 500, [Controls(fire=True)]
    me.input = lambda: clicks.pop() if clicks else Controls()
    stepper.run(50)
    assert len(shown) == 1
    stepper.run(1000)
    assert len(shown) == len(told(me, Shot)) == 1


def test_health_waits_for_someone_who_is_hurt():
    stepper, game, me = playing(1)
    place(stepper, me, PICKUPS["+0"].x, PICKUPS["+0"].y)
    assert "+0" in me.scene.world
    game.world[me.id].health = 90
    stepper.run(300)
    assert "+0" not in me.scene.world
    assert me.scene.world[me.id].health == FULL_HEALTH
    assert me.replica.corrections == 0


def test_power_doubles_the_damage():
    stepper, _, shooter, victim = playing(2)
    place(stepper, shooter, PICKUPS["*0"].x, PICKUPS["*0"].y)
    place(stepper, victim, PICKUPS["*0"].x, 200.0)
    shooter.input = Controls(aim=-90, fire=True)
    stepper.run(200)
    assert [shot.damage for shot in told(victim, Shot)] == [POWER_DAMAGE]


def test_scores_stay_up_through_a_harmless_break_that_everyone_hears_of_early():
    stepper, game, near, far = playing(2)
    far.set_link("awful")
    game.world[near.id].score, game.round.ends_ms = 5, 0
    stepper.run(2000)
    assert near.scene.world["round"] == far.scene.world["round"] == game.round
    assert game.round.starts_ms - far.server_now() > 3000
    assert game.round.starts_ms % rules.BEAT_MS == 0

    place(stepper, near, LANE_X, 100.0)
    place(stepper, far, LANE_X, 400.0)
    near.input = Controls(aim=90, fire=True)
    stepper.run(500)
    near.input = Controls()
    assert {(shot.victim, shot.damage) for shot in told(near, Shot)} == {(far.id, 0)}
    assert game.world[near.id].score == 5
    stepper.run(rules.BREAK_MS - 2500)
    assert (game.round.number, game.round.live, game.world[near.id].score) == (2, True, 0)


def test_bots_find_each_other_and_fight():
    stepper, game, *bots = playing(3)
    for seed, bot in enumerate(bots):
        brain = Brain(seed, hz=30)
        bot.fps, bot.input = 30, lambda brain=brain, bot=bot: brain.think(bot.scene)
    stepper.run(10_000)
    assert {shot.shooter for shot in told(bots[0], Shot) if shot.damage} == set(game.players)
    assert told(bots[0], Kill)
