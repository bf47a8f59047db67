import math
from itertools import pairwise

import pytest

from game_net import Interpolator
from game_net.testing import PRESETS, Link
from tests.links import arrivals_of


def watch(link, seconds, other=None, start_ms=0, gap_ms=50):
    """What is drawn at 62.5 fps of something at x = server_ms / 10, and if each frame starved."""
    other, newest, frames = other or Interpolator(), -math.inf, []
    stamps = range(start_ms, start_ms + seconds * 1000, gap_ms)
    pending = list(zip(arrivals_of(stamps, link), stamps, strict=True))[::-1]
    for now in range(start_ms, start_ms + seconds * 1000, 16):
        while pending and pending[-1][0] <= now:
            arrival, newest = pending.pop()
            other.add(newest, newest / 10, arrival)
        if newest > -math.inf:
            frames.append((other.sample(now), now - other.delay_ms > newest))
    return other, frames


def test_it_gives_the_state_as_of_now_less_the_delay():
    other, _ = watch(Link(20), 3)
    assert other.sample(3000) == pytest.approx((3000 - other.delay_ms) / 10)
    assert other.delay_ms == pytest.approx(20 + 50 + 2, abs=1)


@pytest.mark.parametrize("link", ["lan", "cable", "wifi"])
def test_few_frames_starve_and_the_picture_never_runs_backwards(link):
    _, frames = watch(PRESETS[link], 120)
    assert sum(starved for _, starved in frames) / len(frames) < 0.012
    assert all(b[0] >= a[0] - 1e-9 for a, b in pairwise(frames))


def test_the_delay_follows_a_link_that_gets_worse_and_better():
    other, _ = watch(Link(10), 5)
    watch(Link(150), 5, other, start_ms=5000)
    assert other.delay_ms == pytest.approx(202, abs=3)
    watch(Link(10), 35, other, start_ms=10_000)
    assert other.delay_ms == pytest.approx(62, abs=3)


def test_an_outage_or_a_senders_pause_does_not_slow_the_game_afterwards():
    other, _ = watch(Link(10), 2)
    watch(Link(10), 2, other, start_ms=7000)
    assert other.delay_ms < 70


def test_a_slow_sender_is_interpolated_too():
    other, frames = watch(Link(10), 30, gap_ms=1000)
    assert 1000 < other.delay_ms < 1020
    assert sum(starved for _, starved in frames[-1000:]) <= 10


def test_an_old_first_snapshot_does_not_set_the_delay():
    other = Interpolator()
    other.add(-60_000, 0.0, 0)
    watch(Link(10), 2, other, start_ms=300)
    assert other.delay_ms < 200


def two_snapshots(start, end):
    other = Interpolator(delay_ms=0)
    other.add(0, start, 0), other.add(50, end, 50)
    return other


def test_extrapolation_is_brief_and_a_sender_that_stops_ends_where_it_said():
    other = two_snapshots(0.0, 10.0)
    assert [other.sample(ms) for ms in (75, 100, 900, 5000)] == [15, 20, 10, 10]


def test_a_respawn_800_px_away_is_a_jump_and_is_not_extrapolated():
    other = two_snapshots({"x": 0.0, "y": 0.0}, {"x": 800.0, "y": 30.0})
    assert {tuple(other.sample(ms).values()) for ms in range(120)} == {(0, 0), (800, 30)}


def test_entities_appear_and_vanish_at_their_moment():
    other = two_snapshots({1: 0.0, 2: 5.0}, {1: 10.0, 3: 7.0})
    assert [other.sample(25), other.sample(50)] == [{1: 5, 2: 5}, {1: 10, 3: 7}]


def test_it_keeps_its_own_copies():
    state = {"tags": ["a"]}
    other = two_snapshots(state, state)
    state["tags"].append("b")
    other.sample(25)["tags"].append("c")
    assert other.sample(25) == {"tags": ["a"]}


def test_a_snapshot_out_of_order_takes_its_place_and_a_duplicate_is_ignored():
    other = two_snapshots(0.0, 10.0)
    other.add(25, 9.0, 60), other.add(50, 99.0, 61)
    assert [other.sample(25), other.sample(50)] == [9, 10]


def test_it_starts_again_when_the_servers_clock_goes_back():
    other, _ = watch(Link(10), 2, start_ms=900_000)
    _, frames = watch(Link(10), 2, other)
    assert frames[-1][0] == pytest.approx(192, abs=2)


def test_memory_is_bounded_even_if_nothing_samples():
    other = Interpolator()
    for ms in range(0, 200_000, 50):
        other.add(ms, 0.0, ms + 10)
    assert len(other._reel.pictures) < 50
    assert len(other._delay._excesses) <= 150


def test_it_has_nothing_to_give_at_first_and_refuses_nan():
    assert Interpolator().sample(0) is None
    with pytest.raises(ValueError, match="finite"):
        Interpolator().add(math.nan, 0.0, 0)


def test_stale_stamps_from_a_sender_who_slept_do_not_slow_the_game_afterwards():
    other, _ = watch(Link(10), 2)
    for stamp in range(2000, 3000, 50):
        other.add(stamp, 0.0, stamp + 3010)
    watch(Link(10), 4, other, start_ms=6000)
    assert other.delay_ms < 70


def test_sampling_with_the_local_clock_is_pointed_out():
    other = Interpolator()
    other.add(1.8e12, 0.0, 1.8e12)
    with pytest.warns(UserWarning, match="server's time"):
        other.sample(5000)
