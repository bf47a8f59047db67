from random import Random

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from game_net import ClockSample, ClockSync, FixedStep, Reconciler, once
from game_net.replication.taps import Taps


def walk(state, dx, dt):
    state["x"] += dx
    return state


def synced(offset_ms=1000, rtt_ms=40):
    sync = ClockSync(lambda: 0.0)
    at_server = offset_ms + rtt_ms / 2
    sync.add_sample(ClockSample(0, at_server, at_server, rtt_ms))
    return sync


def walked(steps, **options):
    """One unit a step, made at local times 10, 20, 30 and so on."""
    me = Reconciler(walk, {"x": 0.0}, **{"sync": synced(), **options})
    assert [me.predict(1, 10 * n) for n in range(1, steps + 1)] == list(range(1, steps + 1))
    return me


def test_inputs_that_had_not_reached_the_server_are_replayed():
    me = walked(10)
    me.reconcile({"x": 100.0}, 1000 + 65)  # less 20 ms of uplink: inputs up to 45 were in
    assert me.state == {"x": 106.0}


def test_an_ack_is_exact_and_needs_no_clock():
    me = walked(10, sync=None)
    me.reconcile({"x": 7.0}, 0, acked=7)
    assert (me.state, me.corrections) == ({"x": 10.0}, 0)
    me.reconcile({"x": 50.0}, 1, acked=8)
    assert (me.state, me.corrections) == ({"x": 52.0}, 1)
    with pytest.raises(ValueError, match="needs acked"):
        me.reconcile({"x": 0.0}, 2)


def test_stale_and_duplicate_states_are_ignored():
    me = walked(10)
    me.reconcile({"x": 7.0}, 500, acked=7)
    for server_ms, acked in [(500, 7), (400, 6), (600, 5), (400, None)]:
        me.reconcile({"x": -99.0}, server_ms, acked)
    assert me.state == {"x": 10.0}


def test_states_count_again_after_the_servers_clock_goes_back():
    sync = synced()
    me = walked(3, sync=sync)
    me.reconcile({"x": 3.0}, 1100)
    sync.restart()
    sync.add_sample(ClockSample(100, -5000, -5000, 140))
    me.reconcile({"x": 9.0}, -4900)
    assert me.state == {"x": 9.0}


def test_a_difference_within_the_tolerance_is_no_correction():
    me = walked(3, tolerance=0.5)
    me.reconcile({"x": 3.4}, 0, acked=3)
    assert (me.state, me.corrections) == ({"x": 3.0}, 0)


def test_a_25_px_correction_fades_and_a_teleport_snaps():
    me = walked(10)
    me.reconcile({"x": 35.0}, 0, acked=10)
    drawn = [me.smoothed(100 + ms)["x"] for ms in range(0, 300, 20)]
    assert (drawn[0], drawn[-1]) == (10, 35)
    assert drawn == sorted(drawn)
    assert 10 < drawn[3] < 35
    me.reconcile({"x": 835.0}, 1, acked=10)
    assert me.smoothed(400) == {"x": 835.0}


def test_a_correction_during_a_fade_does_not_jolt_the_picture():
    me = walked(10)
    me.reconcile({"x": 35.0}, 0, acked=10)
    before = me.smoothed(150)
    me.reconcile({"x": 0.0}, 1, acked=10)
    assert me.smoothed(150) == pytest.approx(before)


def test_a_replayed_shot_sounds_once():
    sounds = []

    def shoot(state, fire, dt):
        if fire:
            state["bullets"] += 1
            once(sounds.append, "pew")

    me = Reconciler(shoot, {"x": 0.0, "bullets": 0})
    me.predict(False, 0), me.predict(True, 16)
    me.reconcile({"x": 5.0, "bullets": 0}, 0, acked=1)
    me.smoothed(20, True, 0.5)
    assert (me.state, sounds) == ({"x": 5.0, "bullets": 1}, ["pew"])


def test_what_the_game_passes_in_is_never_changed_or_relied_on():
    start, reported, push = pygame.Vector2(), pygame.Vector2(5, 0), pygame.Vector2(1, 0)
    me = Reconciler(lambda pos, by, dt: pos.__iadd__(by), start)
    me.predict(push, 0)
    push.x = 100
    me.reconcile(reported, 0, acked=0)
    assert (start.x, reported.x, me.state.x) == (0, 5, 6)


def test_drawing_between_steps_shows_the_current_input():
    assert walked(2).smoothed(25, -1, 0.25) == {"x": 1.75}


def test_history_is_bounded():
    assert len(walked(2000)._moves) <= 601


@pytest.mark.parametrize("boundary", [2**15, 2**16, 2**32])
def test_nothing_changes_when_sequence_numbers_pass_a_power_of_two(boundary):
    me = Reconciler(walk, {"x": 0.0})
    me._seq = boundary - 3
    seqs = [me.predict(1, n) for n in range(6)]
    me.reconcile({"x": 104.0}, 0, acked=seqs[3])
    assert me.state == {"x": 106.0}


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=30), st.integers(0, 99))
def test_an_honest_server_never_causes_a_correction(inputs, seed):
    me, rng, acked = Reconciler(walk, {"x": 0.0}), Random(seed), 0
    for now, dx in enumerate(inputs):
        acked = rng.randint(acked, me.predict(dx, now))
        me.reconcile({"x": float(sum(inputs[:acked]))}, now, acked)
    assert (me.state, me.corrections) == ({"x": sum(inputs)}, 0)


@pytest.mark.parametrize("fps", [24, 60, 62.5, 144])
def test_any_frame_rate_owes_60_steps_a_second(fps):
    pace = FixedStep()
    assert sum(pace.steps(n * 1000 / fps) for n in range(int(fps * 10) + 1)) == 600


def test_a_freeze_or_a_jump_back_owes_no_burst():
    pace = FixedStep(step_ms=10)
    assert [pace.steps(ms) for ms in (0, 10_000, 10_010, 500, 520)] == [0, 25, 1, 0, 2]


@given(st.lists(st.integers(0, 3), min_size=6, max_size=6), st.integers(0, 5))
def test_a_tap_of_one_frame_counts_once_however_many_steps_each_frame_owes(owed, tapped):
    taps = Taps((False,))
    steps = [s for n, count in enumerate([*owed, 1]) for s in taps.spread((n == tapped,), count)]
    assert steps.count((True,)) == 1
    assert len(steps) == sum(owed) + 1


def test_a_step_may_change_its_input_too():
    def step(pos, velocity, dt):
        velocity *= 4
        pos += velocity

    me = Reconciler(step, pygame.Vector2())
    for now in range(3):
        me.predict(pygame.Vector2(1, 0), now)
    me.reconcile(pygame.Vector2(5, 0), 0, acked=1)
    assert me.state.x == 13


def test_a_step_that_returns_a_flag_is_an_error():
    with pytest.raises(TypeError, match="not True"):
        Reconciler(lambda *_: True, {}).predict(0, 0)
