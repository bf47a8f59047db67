"""How close ClockSync comes on simulated links, and what holds on any link."""

import math
import pickle
import statistics
import time
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from game_net.clock.sample import ClockSample
from game_net.clock.sync import ClockSync
from tests.benchmarks.clock_links import WORLDS, World, broadband, busy_loopback


def follow(world: World, seconds: float, seed: int = 0) -> tuple[ClockSync, list[float]]:
    """The sync at the end, and its error after each sample. Checks the bound throughout."""
    sync, errors = ClockSync(lambda: sample.t3), []
    for sample in world.samples(seed, seconds):
        sync.add_sample(sample)
        errors.append(abs(sync.server_time(sample.t3) - world.server_time(sample.t3)))
        assert errors[-1] <= sync.error_bound_ms
    return sync, errors


@pytest.mark.parametrize(
    ("name", "within_ms"),
    [
        ("ethernet", 0.02),
        ("broadband", 0.1),
        ("whole-ms clock", 0.3),
        ("wireless", 0.5),
        ("long haul", 0.3),
        ("bell-shaped", 0.8),
        ("shared uplink", 0.2),
        ("changing route", 0.3),
        ("bad crystal", 0.6),
        ("busy loopback", 0.1),
    ],
)
def test_the_estimate_settles_close_to_the_truth(name, within_ms):
    sync, errors = follow(WORLDS[name], 180)
    settled = sorted(errors[len(errors) // 3 :])
    assert settled[len(settled) * 9 // 10] < within_ms
    assert sync.steps == 0


def test_the_opening_burst_is_enough_for_a_millisecond():
    assert all(follow(WORLDS["broadband"], 1.5, seed)[1][-1] < 1 for seed in range(10))


def test_replies_that_wait_for_a_busy_game_do_not_bias_its_first_minute():
    runs = [sorted(follow(WORLDS["busy game"], 45, seed)[1][30:]) for seed in range(20)]
    assert statistics.mean(errors[len(errors) * 19 // 20] for errors in runs) < 0.5


def test_drift_is_measured():
    sync, _ = follow(World(broadband, drift_ppm=-300, wander_ppm=0), 120)
    assert sync.drift_ppm == pytest.approx(-300, abs=3)


def test_a_lasting_rise_in_rtt_does_not_freeze_the_estimate():
    def slower(rng: Random, s: float) -> tuple[float, float]:
        up, down = broadband(rng, s)
        return (up + 140, down + 140) if s > 5 else (up, down)

    sync, errors = follow(World(slower, drift_ppm=100), 120)
    assert sync.rtt_ms == pytest.approx(298, abs=1)
    assert errors[-1] < 0.5  # frozen, it would be 11 ms out
    assert sync.steps == 0


def test_a_fixed_asymmetry_shifts_the_estimate_by_half_and_is_inside_the_bound():
    _, errors = follow(World(lambda _rng, _s: (50, 10)), 20)
    assert errors[-1] == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize(("delays", "shift_ms"), [(busy_loopback, 0.2), (broadband, 4.0)])
def test_a_shift_too_small_to_prove_is_followed_without_a_step(delays, shift_ms):
    world, sync = World(delays), ClockSync(lambda: 0.0)
    for sample in world.samples(0, 150):
        shift = shift_ms * (sample.t0 > 60_000)
        sync.add_sample(replace(sample, t0=sample.t0 + shift, t3=sample.t3 + shift))
    assert sync.server_time(150_000 + shift_ms) == pytest.approx(world.server_time(150e3), abs=0.3)
    assert sync.steps == 0


@pytest.mark.parametrize("apart_ms", [15_000, 140_000])
def test_each_of_several_small_steps_the_same_way_is_followed(apart_ms):
    world, sync = World(broadband), ClockSync(lambda: 0.0)
    for sample in world.samples(0, (3 * apart_ms + 12_000) / 1000):
        shift = 4.0 * (sample.t0 // apart_ms)
        sync.add_sample(replace(sample, t0=sample.t0 + shift, t3=sample.t3 + shift))
    assert sync.server_time(sample.t3 + 12) == pytest.approx(world.server_time(sample.t3), abs=0.5)


def test_memory_stops_growing():
    sync, sizes = ClockSync(time.perf_counter), []
    for count, sample in enumerate(WORLDS["changing route"].samples(0, 1500)):
        sync.add_sample(sample)
        if count % 500 == 499:
            sizes.append(len(pickle.dumps(sync)))
    assert max(sizes) < 1.5 * sizes[0]


delays = st.one_of(st.just(0.0), st.floats(0, 30), st.floats(0, 5000))
gaps = st.one_of(st.floats(0, 500), st.floats(0, 4e6))
pings = st.lists(st.tuples(gaps, delays, st.floats(0, 20), delays), min_size=1, max_size=25)
offsets = st.floats(-1e9, 2e12)
drifts = st.floats(-999e-6, 999e-6)
times = st.floats(0, 1e9)


def samples_of(pings, offset, drift, rounding=float):
    """Honest samples, in the order sent. `rounding` is how both clocks are read."""
    sent = 0.0
    for gap, up, held, down in pings:
        sent += gap
        got, replied = (offset + t * (1 + drift) for t in (sent + up, sent + up + held))
        yield ClockSample(*map(rounding, (sent, got, replied, sent + up + held + down)))


def synced(pings, offset, drift) -> ClockSync:
    sync = ClockSync(lambda: 0.0)
    for sample in samples_of(pings, offset, drift):
        sync.add_sample(sample)
    return sync


@given(pings, offsets, drifts, times)
def test_local_time_is_the_inverse_of_server_time(pings, offset, drift, local):
    sync = synced(pings, offset, drift)
    assert sync.local_time(sync.server_time(local)) == pytest.approx(local, abs=1e-3)


@given(pings, offsets, drifts, times, st.floats(0, 1e4))
def test_a_later_local_time_is_never_an_earlier_server_time(pings, offset, drift, local, later):
    sync = synced(pings, offset, drift)
    elapsed = sync.server_time(local + later) - sync.server_time(local)
    assert elapsed >= 0
    assert elapsed == pytest.approx(later, rel=0.0011, abs=1e-3)


@given(pings, offsets, drifts, st.sampled_from([float, math.floor]), gaps)
def test_the_truth_is_always_within_the_bound(pings, offset, drift, rounding, wait):
    sync = ClockSync(lambda: now)
    for sample in samples_of(pings, offset, drift, rounding):
        sync.add_sample(sample)
        now = sample.t3 + wait
        assert abs(sync.offset_ms - (offset + drift * now)) <= sync.error_bound_ms + 1e-3


@given(st.lists(st.tuples(*[st.floats(-1e15, 1e15), st.floats(0, 1e15)] * 2), max_size=25))
def test_no_possible_samples_make_the_estimate_fail(spans):
    sync = ClockSync(lambda: 0.0)
    for t0, rtt, t1, held in spans:
        sample = ClockSample(t0, t1, t1 + held, t0 + held + rtt)
        sync.add_sample(sample)
        assert math.isfinite(sync.offset_ms + sync.error_bound_ms)
