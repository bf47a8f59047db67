"""The authoritative game, on the fake clock."""

import logging
import math
from dataclasses import astuple, dataclass
from itertools import pairwise

import pygame
import pytest
from msgspec import Raw

from game_net import Disconnected, Game, GameEvent, Server, once
from game_net.game.rules import rules_of
from game_net.protocol.messages import Inputs
from game_net.state.msgpack import encode
from game_net.testing import PRESETS, Link
from tests.games import SPEED, Field, Keys, Runner, of_type, started, wandering

STEP_PX = SPEED / 60


def record(client, read):
    seen = []
    client.on_frame = lambda: seen.append(read(client.scene))
    return seen


def send_inputs(client, first_tick, rows, shown_ms=0.0, snapshot=2**40):
    """As a modified client would."""
    client._network.sockets[0].send(
        [encode(Inputs(first_tick, Raw(encode(rows)), shown_ms, snapshot))]
    )


@pytest.mark.parametrize("fps", [30, 62.5, 144])
def test_input_shows_in_the_next_frame_and_motion_is_even_at_any_frame_rate(fps):
    stepper, me = started(link="awful", settle_ms=4000)
    me.fps = fps
    stepper.run(100)
    me.input, xs = Keys(dx=1), record(me, lambda scene: scene.me.x)
    stepper.run(1000)
    assert xs[0] > 0
    assert all(b - a == pytest.approx(SPEED / fps, rel=0.05) for a, b in pairwise(xs[1:]))


@pytest.mark.parametrize("link", [*PRESETS, Link(), Link(20, 5, loss=0.05)], ids=str)
def test_a_player_in_open_space_is_never_corrected(link):
    stepper, me = started(link=link)
    me.input = wandering()
    stepper.run(12_000)
    assert (me.replica.corrections, me.connected) == (0, True)
    assert me.replica.confirmed.x != 0


def test_stalls_of_a_second_and_cut_connections_cause_no_correction():
    stepper, me = started()
    me.input = wandering()
    for _ in range(3):
        me.stall(1000), stepper.run(2000), me.cut(), stepper.run(1000)
    assert me.replica.corrections == 0


def test_after_a_push_both_agree_within_a_round_trip_and_a_snapshot():
    stepper, me = started(link=Link(40))
    stepper.game().players[me.id].x += 25
    xs = record(me, lambda scene: scene.me.x)
    stepper.run(80 + 1000 / 30)
    assert (me.replica._me._me.state.x, me.replica.corrections) == (25, 1)
    stepper.run(300)
    assert xs[-1] == 25
    assert max(b - a for a, b in pairwise(xs)) < 6


def test_others_see_even_motion_although_inputs_arrive_in_clumps():
    stepper, runner, watcher = started(2, link=Link(10, 10))
    runner.input = Keys(dx=1)
    stepper.run(4000)
    xs = record(watcher, lambda scene: scene.players[runner.id].x)
    stepper.run(4000)
    moves = [(b - a) / (SPEED / 62.5) for a, b in pairwise(xs)]
    assert sum(0.7 < move < 1.3 for move in moves) / len(moves) > 0.97


def test_62_5_fps_against_a_60_hz_step_piles_up_nothing():
    stepper, me = started(link="lan", settle_ms=10_000)
    assert me.scene.me.steps == pytest.approx(600, abs=2)
    assert stepper.game().players[me.id].steps == pytest.approx(598, abs=1)  # after its delay


@pytest.mark.parametrize("haste", [1.1, 20])
def test_sending_inputs_too_fast_gains_under_1_percent(haste):
    stepper, cheat = started(link="lan")
    cheat.fps, first = 0, stepper.game().tick + 1
    tick = first
    for _ in range(300):
        send_inputs(cheat, tick, [[1, 0, None, True]] * round(12 * haste))
        tick += round(12 * haste)
        stepper.run(200)
    assert 0 < stepper.game().players[cheat.id].x < 60 * SPEED * 1.01


def test_a_player_who_pulls_the_cable_is_stepped_on_with_the_neutral_input():
    stepper, me = started()
    me.input, runner = Keys(dx=1), stepper.game().players[me.id]
    steps = runner.steps
    me.stall(3500)
    stepper.run(1200)
    assert runner.steps <= steps + 3
    stepper.run(1200)
    assert (runner.steps > steps + 60, runner.x) == (True, 0)


@pytest.mark.parametrize("fps", [24, 62.5, 144, 500])
def test_a_tap_between_two_steps_counts_once(fps):
    stepper, me = started()
    me.fps, frames = fps, iter(range(10**6))
    me.input = lambda: Keys(aim=(0, 0) if next(frames) in range(0, 370, 37) else None)
    stepper.run(400 * 1000 / fps + 200)
    assert len(stepper.game().shots) == 10


def test_a_shot_that_is_replayed_makes_one_bullet_and_one_sound():
    sounds = []

    class Noisy(Field):
        @staticmethod
        def step(runner, keys, dt):
            if keys.aim:
                once(sounds.append, "pew")

    stepper, me = started(game=Noisy, link=Link(60))
    shots = iter([Keys(aim=(0, 0))])
    me.input, stepper.game().players[me.id].x = (lambda: next(shots, Keys())), 25.0
    stepper.run(500)
    assert (me.replica.corrections, len(stepper.game().shots), sounds) == (1, 1, ["pew"])


def shoot_at(shooter, target, rewind=True):
    """Every tenth frame, fire at where the target was just drawn."""
    frames = iter(range(10**6))

    def keys():
        seen = shooter.scene.players[target.id]
        return Keys(aim=None if next(frames) % 10 else (seen.x, seen.y), rewind=rewind)

    shooter.input = keys


@pytest.mark.parametrize(("rewind", "share"), [(True, 1), (False, 0)])
def test_a_shot_is_judged_against_what_the_shooter_saw(rewind, share):
    stepper, shooter, target = started(2, link=Link(115, 10))
    target.input = Keys(dx=1)
    stepper.run(1000)
    shoot_at(shooter, target, rewind)
    stepper.run(4000)
    shots = stepper.game().shots
    assert (len(shots) > 20, sum(shots) / len(shots)) == (True, share)


def test_a_shot_never_reaches_across_a_respawn_and_others_see_a_jump():
    stepper, shooter, target = started(2, link=Link(100))
    start_y = shooter.scene.players[target.id].y
    stepper.game().respawn(target.id, Runner(y=start_y + 60))
    shots = iter([Keys(aim=(0, start_y))])
    shooter.input = lambda: next(shots, Keys())
    ys = record(shooter, lambda scene: scene.players[target.id].y)
    own = record(target, lambda scene: scene.me.y)
    stepper.run(1000)
    assert stepper.game().shots == [False]
    assert set(ys) == set(own) == {start_y, start_y + 60}


def test_a_client_cannot_claim_an_older_view_than_its_link_explains():
    stepper, cheat, target = started(2, link="lan")
    game, target.input = stepper.game(), Keys(dx=1)
    then_ms, then = game.tick * 1000 / 60, (0, game.players[target.id].y)
    cheat.input = None
    cheat.fps = 0
    stepper.run(800)
    send_inputs(cheat, game.tick + 1, [[0, 0, then, True]], then_ms, round(then_ms * 0.06))
    stepper.run(100)
    assert game.shots == [False]


@pytest.mark.parametrize("row", [[9, 0], [math.nan, 0], ["a", 0], [0, 0, (math.inf, 0)]], ids=str)
def test_an_invalid_input_is_an_error_here_and_a_close_if_it_is_sent_anyway(row):
    stepper, cheat, other = started(2)
    with pytest.raises(ValueError, match="is not valid"):
        cheat.play(Keys(*row))
    send_inputs(cheat, stepper.game().tick + 9, [astuple(Keys(*row))])
    stepper.run(200)
    assert (cheat.ended, other.players) == (True, [other.id])


class Ticking(Field):
    def __init__(self):
        super().__init__()
        self.ticks = []

    def update(self, dt):
        self.ticks.append(self.tick)


def test_a_server_paused_for_10_s_runs_no_burst_and_all_is_right_within_4_s():
    stepper, me = started(game=Ticking)
    me.input, ticks = Keys(dx=1), stepper.game().ticks
    stepper.pause_server(10_000)
    ticks.clear()
    stepper.run(14_000)
    assert len(ticks) <= 4 * 60 + 16
    assert abs(me.server_now() - stepper.server_now()) < 2
    assert me.scene.me.x == pytest.approx(stepper.game().players[1].x, abs=4 * STEP_PX)


@pytest.mark.parametrize("shift_ms", [-600_000, -30, 30, 600_000])
def test_no_tick_repeats_or_is_skipped_when_the_clock_is_corrected(shift_ms):
    stepper, me = started(game=Ticking)
    me.input = Keys(dx=1)
    stepper.shift_server_clock(shift_ms)
    stepper.run(6000)
    assert me.replica.confirmed.x == pytest.approx(6 * SPEED, abs=8 * STEP_PX)
    ticks = stepper.game().ticks
    assert ticks == list(range(1, len(ticks) + 1))
    assert me.scene.me.steps == pytest.approx(len(ticks), abs=4)
    assert me.replica.delay_ms < 100


@pytest.mark.parametrize("tick", [2**15, 2**16, 3600 * 60, 2**32])
def test_a_client_of_an_old_server_starts_at_the_current_tick_and_passes_any_count(tick):
    stepper, _ = started()
    stepper._hub.rooms.by_name[""].match._pace.opened_ms -= (tick - 200) * 1000 / 60
    stepper.run(100)
    me = stepper.connect()
    me.input = wandering()
    stepper.run(3000)
    assert stepper.game().tick > tick
    assert (me.scene.me.steps, me.replica.corrections) == (pytest.approx(178, abs=4), 0)


@pytest.mark.parametrize(("fps", "ms"), [(0, 5000), (1, 15 * 60_000)])
def test_a_game_that_stalls_or_crawls_has_no_backlog_and_recovers_within_1_s(fps, ms):
    class Slow(Field):  # so that a quarter of an hour is quick to simulate
        step_hz, snapshot_hz = (10, 10) if fps else (60, 30)

    stepper, me, other = started(2, game=Slow)
    me.fps, me.input, other.input, other.fps = fps, Keys(dx=1), Keys(dx=1), Slow.step_hz
    stepper.run(ms)
    assert len(me._connection.inbox.waiting) <= 32
    me.fps = 62.5
    stepper.run(1000 + 1000 * fps)
    truth, xs = stepper.game().players, record(me, lambda scene: scene.me.x)
    assert me.scene.me.x == pytest.approx(truth[me.id].x, abs=SPEED * 0.25)
    assert me.scene.players[other.id].x == pytest.approx(truth[other.id].x, abs=SPEED * 0.45)
    stepper.run(500)
    assert max(b - a for a, b in pairwise(xs)) < 1.1 * STEP_PX


def test_a_frozen_process_comes_back_as_the_same_player_in_the_same_state():
    stepper, me = started()
    stepper.game().players[me.id].hits = 7
    me.freeze(10_000)
    stepper.run(12_000)
    assert (me.id, me.scene.me.hits, me.connected) == (1, 7, True)


def test_a_reader_at_half_speed_gets_fewer_snapshots_and_the_others_are_unaffected():
    stepper, slow, other = started(2)
    link, backlog = slow._network.sockets[0], []
    receive, link._receive = link._receive, backlog.append
    other.input = wandering()
    for _ in range(300):
        stepper.run(1000 / 15)
        receive(backlog.pop(0))
        assert len(backlog) < 60
    assert (slow.connected, other.replica.corrections) == (True, 0)
    assert other.replica.delay_ms < 70


@dataclass
class Crate:
    pos: pygame.Vector2


class Yard(Field):
    states = (Runner, Crate)

    def __init__(self):
        self.near, self.far = (self.add(Crate(pygame.Vector2(x, 0))) for x in (1.23456, 900))

    def visible(self, player, entity):
        return isinstance(entity, Crate) and abs(entity.pos.x - self.players[player].x) < 500


def test_each_player_is_told_only_what_they_can_see():
    stepper, a, b = started(2, game=Yard)
    stepper.game().players[b.id].x = 1000.123456
    stepper.run(500)
    assert (a.scene.world, list(a.scene.players)) == (
        {1: Crate(pygame.Vector2(1.23456, 0))},
        [a.id],
    )
    assert (list(b.scene.world), b.scene.me.x) == ([2], 1000.123456)


def test_game_events_arrive_once_in_order_and_as_their_class_across_a_cut():
    stepper, a, b = started(2)
    game = stepper.game()
    game.emit(Runner(hits=1)), game.emit("yours", to=b.id)
    stepper.run(20), b.cut(), game.emit(3), stepper.run(1000)
    assert [event.data for event in of_type(GameEvent, a.events)] == [Runner(hits=1), 3]
    assert [event.data for event in of_type(GameEvent, b.events)] == [Runner(hits=1), "yours", 3]


def test_an_exception_in_one_room_is_logged_and_spares_the_others(caplog):
    stepper, unlucky = started()
    lucky = stepper.connect(room="other")
    stepper.game().update = lambda dt: 1 / 0
    stepper.run(1000)
    [failure] = [record for record in caplog.records if record.levelno == logging.ERROR]
    assert failure.exc_info[0] is ZeroDivisionError
    assert "see the server's log" in of_type(Disconnected, unlucky.events)[0].reason
    assert lucky.scene.me.steps > 50


def test_an_exception_from_one_players_input_drops_that_player_alone():
    stepper, a, b = started(2)
    stepper.game().act = lambda player, keys: 1 / (player != a.id)
    stepper.run(500)
    assert (a.ended, b.connected, list(b.scene.players)) == (True, True, [b.id])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"Input": dict}, "Input must be a dataclass"),
        ({"Input": Crate}, "needs a default"),
        ({"step": lambda self, state, keys, dt: state}, "@staticmethod"),
        ({"join": Game.join}, "must define join"),
        ({"states": Runner}, "tuples of classes"),
        ({"step_hz": 1000}, "step_hz up to 240"),
    ],
)
def test_a_mistake_in_the_game_class_is_named_before_anything_runs(changes, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Server(game=type("Broken", (Field,), changes))


def test_an_axis_takes_what_people_give_it_and_ints_stay_ints():
    assert repr(rules_of(Field).values_of(Keys(True, -0.5))[:2]) == "(1, -0.5)"


def test_forgetting_update_is_an_error():
    _, me = started()
    with pytest.raises(RuntimeError, match="call both"):
        for _ in range(200):
            me.play(Keys())


def test_a_game_that_replaces_players_is_told_so(caplog):
    class Clumsy(Field):
        def __init__(self):
            self.players = []

    _, me = started(game=Clumsy)
    assert (me.ended, "self.players is game_net's own dict" in caplog.text) == (True, True)


def test_a_spectator_sees_the_game_and_is_missed_when_they_leave():
    class Gallery(Field):
        def join(self, player):
            return Runner() if player == 1 else None

        def leave(self, player):
            self.emit(player)

    stepper, *clients = started(2, game=Gallery)
    player, spectator = sorted(clients, key=lambda client: client.id)
    assert (spectator.scene.me, list(spectator.scene.players)) == (None, [1])
    spectator.close(), stepper.run(200)
    assert of_type(GameEvent, player.events)[0].data == 2
