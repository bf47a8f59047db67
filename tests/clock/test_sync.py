"""ClockSync's interface, its guards, and how it meets steps and glitches."""

import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from game_net import Timeline
from game_net.clock.sample import ClockSample
from game_net.clock.sync import ClockSync


class Rig:
    """A ClockSync on a fake clock, pinged over a link with no jitter."""

    def __init__(self, offset_ms: float = 1000.0) -> None:
        self.now = 0.0
        self.offset_ms = offset_ms
        self.sync = ClockSync(lambda: self.now)

    def ping(self, up=10.0, down=10.0, *, glitch_ms=0.0, gap_ms=100.0, times=1) -> None:
        for _ in range(times):
            sent = self.now + gap_ms
            served = sent + up + self.offset_ms + glitch_ms
            self.now = sent + up + down
            self.sync.add_sample(ClockSample(sent, served, served, self.now))

    @property
    def error_ms(self) -> float:
        return abs(self.sync.offset_ms - self.offset_ms)


@pytest.fixture
def rig() -> Rig:
    settled = Rig()
    settled.ping(times=30)
    return settled


def symmetric(t0: float, rtt: float) -> ClockSample:
    return ClockSample(t0, t0 + rtt / 2 + 1000, t0 + rtt / 2 + 1002, t0 + rtt + 2)


def fed(*samples: ClockSample) -> ClockSync:
    sync = ClockSync(lambda: 0.0)
    for sample in samples:
        sync.add_sample(sample)
    return sync


def test_a_sample_leaves_the_time_in_the_server_out_of_its_rtt():
    sample = ClockSample(100, 1130, 1135, 145)
    assert (sample.rtt_ms, sample.offset_ms) == (40, 1010)


def test_before_any_sample_conversions_change_nothing():
    sync = fed()
    assert sync.server_time(12.5) == sync.local_time(12.5) == 12.5
    assert sync.offset_ms == sync.rtt_ms == sync.jitter_ms == sync.drift_ppm == sync.count == 0
    assert sync.error_bound_ms == math.inf


def test_one_round_trip_gives_an_estimate_and_no_jitter():
    sync = fed(symmetric(0, 40))
    assert sync.offset_ms == sync.smoothed_offset_ms == 1000
    assert (sync.count, sync.steps, sync.jitter_ms) == (1, 0, 0)
    assert 20 <= sync.error_bound_ms < 22


def test_symmetric_trips_give_the_exact_offset():
    sync = fed(*(symmetric(200 * i, rtt) for i, rtt in enumerate([120, 40, 80, 40, 60])))
    assert sync.offset_ms == pytest.approx(1000, abs=1e-7)


def test_rtt_is_the_lowest_even_when_replies_are_out_of_order():
    assert fed(*(symmetric(0, rtt) for rtt in [120, 40, 80])).rtt_ms == 40


def test_the_figures_for_display_move_a_tenth_of_the_way():
    sync = fed(symmetric(0, 20), ClockSample(200, 1270, 1270, 320))
    assert sync.jitter_ms == pytest.approx(10)
    assert sync.smoothed_offset_ms == pytest.approx(1001)


@pytest.mark.parametrize(
    "fault",
    [
        {"t0": math.nan},
        {"t1": -math.inf},
        {"t3": math.inf},
        {"t1": 1e300, "t2": 1e300},
        {"t3": -0.5},
        {"t2": 1000},
        {"t2": 1070},
    ],
)
def test_an_impossible_sample_raises_and_changes_nothing(fault):
    sync = fed(symmetric(0, 40))
    with pytest.raises(ValueError, match="ClockSample"):
        sync.add_sample(replace(symmetric(0, 40), **fault))
    assert (sync.count, sync.offset_ms, sync.jitter_ms, sync.in_doubt) == (1, 1000, 0, False)


def test_an_rtt_that_rounding_made_negative_is_accepted():
    sync = fed(ClockSample(5, 1005.1, 1005.7, 5))
    assert sync.rtt_ms == 0
    assert sync.offset_ms == pytest.approx(1000.4)


def test_a_link_with_no_delay_gives_the_exact_time():
    rig = Rig(offset_ms=1.8e12)
    rig.ping(0, 0, gap_ms=0, times=20)
    rig.ping(0, 0, times=200)
    assert rig.error_ms < 1e-3
    assert rig.sync.rtt_ms == rig.sync.steps == 0


@pytest.mark.parametrize("glitch_ms", [-1e9, -15, 15, 5000])
def test_one_wild_sample_moves_nothing_and_is_forgotten(rig, glitch_ms):
    rig.ping(glitch_ms=glitch_ms)
    assert rig.sync.in_doubt
    assert rig.error_ms < 1e-6
    rig.ping(times=2)
    assert not rig.sync.in_doubt
    assert rig.error_ms < 1e-6
    assert 10 <= rig.sync.error_bound_ms < 12
    assert rig.sync.steps == 0


def test_a_glitch_too_small_to_be_suspected_is_ignored_too(rig):
    rig.ping(glitch_ms=6)
    assert rig.error_ms < 0.01


def test_wild_samples_that_disagree_confirm_nothing(rig):
    for glitch_ms in (500, -500, 2000, 9000):
        rig.ping(glitch_ms=glitch_ms, gap_ms=1000)
    assert rig.error_ms < 1e-6


def test_a_wild_first_sample_is_outvoted():
    rig = Rig()
    rig.ping(glitch_ms=60_000)
    rig.ping(times=3)
    assert rig.error_ms < 1e-6


def test_a_slow_first_sample_is_corrected_at_once_and_is_no_step():
    rig = Rig()
    rig.ping(up=400)
    rig.ping()
    assert rig.error_ms <= 11
    assert (rig.sync.steps, rig.sync.in_doubt) == (0, False)


@pytest.mark.parametrize("step_ms", [-3e6, -15, 120, 6e5])
@pytest.mark.parametrize(("gap_ms", "witnesses"), [(80, 3), (1000, 2)])
def test_a_step_is_followed_once_confirmed_and_bounded_meanwhile(rig, step_ms, gap_ms, witnesses):
    rig.offset_ms += step_ms
    rig.ping(gap_ms=gap_ms, times=witnesses - 1)
    assert (rig.sync.steps, rig.sync.in_doubt) == (0, True)
    assert rig.error_ms <= rig.sync.error_bound_ms
    rig.ping(gap_ms=gap_ms)
    assert (rig.sync.steps, rig.sync.in_doubt) == (1, False)
    assert rig.error_ms < 1e-6


def test_one_slow_trip_does_not_acquit_a_step(rig):
    rig.offset_ms += 100
    rig.ping()
    rig.ping(down=150)
    assert rig.sync.in_doubt


def test_after_a_restart_the_old_estimate_serves_until_the_next_sample(rig):
    rig.sync.restart()
    assert (rig.sync.offset_ms, rig.sync.steps) == (pytest.approx(1000), 0)
    rig.offset_ms = -77.0
    rig.ping()
    assert (rig.sync.offset_ms, rig.sync.steps, rig.sync.count) == (-77, 1, 31)


def test_the_bound_widens_while_no_samples_come(rig):
    before = rig.sync.error_bound_ms
    rig.now += 60_000
    assert rig.sync.error_bound_ms == pytest.approx(before + 60)


def test_a_timeline_that_is_made_before_any_sample_starts_at_the_first_and_then_never_jumps():
    local = SimpleNamespace(ms=0.0)
    sync = ClockSync(lambda: local.ms)
    timeline, local.ms = Timeline(sync), 40.0
    sync.add_sample(ClockSample(0, 5020, 5020, 40))
    assert timeline.now() == 5040
    sync.add_sample(ClockSample(40, 5047, 5047, 44))
    local.ms = 50.0
    assert sync.server_time(50) > 5052
    assert timeline.now() == pytest.approx(5050, abs=0.1)
