"""The shared clock through a whole session, on the fake clock."""

import statistics
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from game_net import ClockJump, Connected, NotSyncedError, SessionLost
from game_net.testing import Link, Stepper
from tests.games import of_type, started


def error_ms(stepper, client):
    return abs(client.server_now() - stepper.server_now())


def speeds(stepper, client, ms):
    """How fast `server_now()` ran in each frame of the next while."""
    readings = []
    client.on_frame = lambda: readings.append((stepper.now_ms, client.server_now()))
    stepper.run(ms)
    return [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(readings)]


def test_the_time_is_a_clear_error_until_one_round_trip_after_the_socket_opens():
    stepper, client = started(game=None, link=Link(50), settle_ms=195)
    for ask in (client.server_now, lambda: client.local_time(0)):
        with pytest.raises(NotSyncedError, match="wait_synced"):
            ask()
    stepper.run(25)
    assert client.synced
    assert client.local_time(stepper.server_now()) == pytest.approx(client.clock.now(), abs=0.1)


def test_it_is_typically_within_2_ms_after_a_second_and_a_half_on_cable():
    stepper, *clients = started(15, game=None, link=Link(12, 3), settle_ms=1500)
    assert statistics.median(error_ms(stepper, client) for client in clients) < 1


def test_small_corrections_are_absorbed_within_1_percent_of_real_speed():
    stepper, client = started(game=None, settle_ms=200)
    assert all(0.99 < speed < 1.01 for speed in speeds(stepper, client, 10_000))


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_time_never_goes_backwards_when_rtt_is_80_give_or_take_40(seed):
    stepper, client = started(game=None, link=Link(20, 20), seed=seed, settle_ms=500)
    assert min(speeds(stepper, client, 4000)) > 0
    assert abs(client.sync.server_time(client.clock.now()) - stepper.server_now()) <= (
        client.sync.error_bound_ms
    )
    assert not of_type(ClockJump, client.events)


@pytest.mark.parametrize("fps", [1, 7, 240])
def test_server_time_advances_a_second_a_second_at_any_frame_rate(fps):
    stepper, client = started(game=None)
    client.fps = fps
    assert statistics.mean(speeds(stepper, client, 6000)) == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("glitch_ms", [-5000, 300, 1e9])
def test_a_server_clock_that_glitches_once_does_not_move_the_time(glitch_ms):
    stepper, client = started(game=None, settle_ms=5000)
    pinger = client._connection.time.pinger

    def wild_pong(number, received_ms, replied_ms, **arrival):
        del pinger.pong
        return pinger.pong(number, received_ms + glitch_ms, replied_ms + glitch_ms, **arrival)

    pinger.pong = wild_pong
    assert all(0.99 < speed < 1.01 for speed in speeds(stepper, client, 3000))
    assert not of_type(ClockJump, client.events)


@pytest.mark.parametrize("seed", range(6))
def test_a_clock_that_changes_its_rate_is_followed_even_as_the_link_gets_slower(seed):
    stepper, client = started(game=None, link=Link(10, 1), settle_ms=20_000, seed=seed)
    client.fps = 1
    client.set_link(Link(150, 1))
    for _ in range(120):
        stepper.run(1000)
        stepper.shift_server_clock(0.1)
    assert error_ms(stepper, client) < 0.5
    assert client.sync.rtt_ms == pytest.approx(300, abs=3)


@pytest.mark.parametrize("shift_ms", [-3_000_000, -120, 600_000])
def test_a_step_of_the_servers_clock_is_one_clock_jump(shift_ms):
    stepper, client = started(game=None)
    stepper.shift_server_clock(shift_ms)
    stepper.run(4000)
    [jump] = of_type(ClockJump, client.events)
    assert jump.jump_ms == pytest.approx(shift_ms, abs=10)
    assert error_ms(stepper, client) < 2


def test_after_a_sleep_of_60_s_time_jumps_and_is_right_within_4_s():
    stepper, client = started(game=None)
    client.sleep(60_000)
    stepper.run(64_000)
    assert sum(j.jump_ms for j in of_type(ClockJump, client.events)) == pytest.approx(6e4, abs=20)
    assert error_ms(stepper, client) < 2


@pytest.mark.parametrize("shift_ms", [0, 8, -1e9])
def test_after_a_restart_clients_come_back_and_time_is_right_within_5_s(shift_ms):
    stepper, client = started(game=None, settle_ms=10_000)
    stepper.stop_server()
    stepper.run(3000)
    assert error_ms(stepper, client) < 2  # it kept running meanwhile
    stepper.shift_server_clock(shift_ms)
    stepper.start_server()
    stepper.run(5000)
    assert error_ms(stepper, client) < 2
    assert len(of_type(ClockJump, client.events)) == (shift_ms == -1e9)
    assert of_type(SessionLost, client.events) == [SessionLost("the server restarted", [])]
    assert [event.resumed for event in of_type(Connected, client.events)] == [False, False]


def test_a_timer_fires_on_every_client_within_a_frame_of_the_true_moment():
    stepper, *clients = started(4, game=None)
    due_ms, fired = stepper.server_now() + 500, []
    for client in clients:
        client.at(due_ms, lambda late_ms: fired.append((stepper.server_now() - due_ms, late_ms)))
    stepper.run(1000)
    assert len(fired) == 4
    assert all(0 <= said <= 16.2 and abs(truth - said) < 2 for truth, said in fired)


def test_timers_wait_for_sync_run_in_order_and_can_be_cancelled():
    stepper, fired = Stepper(), []
    client, start_ms = stepper.connect(), stepper.server_now()
    client.at(start_ms + 500, lambda _: fired.append("later"))
    client.at(start_ms + 400, lambda _: fired.append("cancelled")).cancel()
    client.at(start_ms - 9000, lambda late_ms: fired.append(round(late_ms / 1000)))
    assert (client.update(), fired) == ([], [])
    stepper.run(1000)
    assert fired == [9, "later"]


def test_a_timer_that_is_jumped_over_fires_late_and_none_fires_twice():
    (stepper, client), fired = started(game=None), []
    client.at(stepper.server_now() + 20_000, fired.append)
    for shift_ms in (60_000, -60_000, 60_000):
        stepper.shift_server_clock(shift_ms)
        stepper.run(3000)
    assert fired == [pytest.approx(41_000, abs=2000)]


def test_a_timer_that_raises_loses_no_event_and_no_other_timer():
    stepper, fired = Stepper(), []
    client = stepper.connect(fps=0)
    stepper.run(500)
    client.at(0, lambda _: 1 / 0), client.at(1, fired.append)
    with pytest.raises(ZeroDivisionError):
        client.update()
    assert of_type(Connected, client.update())
    assert len(fired) == 1
