import random
from dataclasses import dataclass

import pytest

from game_net import Server, Session, SteadyClock
from game_net.testing import LagProxy, Link, NondeterminismError, Stepper, check_determinism
from tests.games import Field, Keys, Runner, started, wandering
from tests.links import arrivals_of
from tests.waiting import until


@dataclass
class Walker:
    x: float = 0.0
    luck: float = 0.0


@pytest.mark.parametrize("link", ["lan", "awful"])
def test_players_join_the_stepper_in_the_order_of_connecting(link):
    stepper = Stepper(link=link)
    clients = [stepper.connect() for _ in range(8)]
    stepper.run(3000)
    assert [client.id for client in clients] == list(range(1, 9))


def test_a_deterministic_step_passes():
    runner = Runner()
    check_determinism(Field.step, runner, [Keys(1, 0), Keys(0, -1)] * 10)
    assert runner == Runner()


def test_a_random_step_is_caught_and_its_field_named():
    def step(walker, dx, dt):
        walker.x, walker.luck = walker.x + dx, random.random()

    with pytest.raises(NondeterminismError, match=r"input 0, 1, changed state\.luck"):
        check_determinism(step, Walker(), [1, 1])


def test_a_step_that_remembers_something_outside_its_state_is_caught():
    held = [0]

    def step(walker, dx, dt):
        walker.x, held[0] = walker.x + (dx != held[0]), dx

    with pytest.raises(NondeterminismError, match=r"state\.x"):
        check_determinism(step, Walker(), [1, 1, 0, 0])


def test_loss_is_a_stall_and_nothing_is_reordered():
    arrivals = arrivals_of(range(0, 16_000, 16), Link(20, loss=0.05))
    assert arrivals == sorted(arrivals)
    assert len(set(arrivals)) < 900  # those behind a loss come in a clump


@pytest.mark.parametrize("gap_ms, stall_ms", [(16, 16 + 50), (100, 100 + 50), (1000, 240)])
def test_a_loss_is_noticed_a_round_trip_after_the_next_packet_or_by_a_timeout(gap_ms, stall_ms):
    stamps = range(0, 2000 * gap_ms, gap_ms)
    arrivals = arrivals_of(stamps, Link(20, loss=0.005))
    lateness = [arrival - stamp - 20 for arrival, stamp in zip(arrivals, stamps, strict=True)]
    assert max(lateness) == stall_ms


def test_the_news_of_a_loss_may_itself_be_lost():
    stamps = [round_ms + gap_ms for round_ms in range(0, 10**8, 10**4) for gap_ms in (0, 10)]
    arrivals = arrivals_of(stamps, Link(20, loss=0.2))
    lateness = [at - stamp - 20 for at, stamp in zip(arrivals[::2], stamps[::2], strict=True)]
    # The second packet, its acknowledgement and the repeat of the first must all get through.
    assert lateness.count(10 + 50) / len(lateness) == pytest.approx(0.2 * 0.8**3, abs=0.01)


@pytest.mark.parametrize("size, packets", [(1400, 1), (4000, 3), (14_000, 10)])
def test_each_packet_of_a_long_message_may_be_lost(size, packets):
    stamps = range(0, 4_000_000, 2000)
    arrivals = arrivals_of(stamps, Link(20, loss=0.05), size=size)
    late = sum(arrival - stamp > 21 for arrival, stamp in zip(arrivals, stamps, strict=True))
    assert late / len(stamps) == pytest.approx(1 - 0.95**packets, abs=0.025)


def test_a_seed_repeats_a_run_exactly():
    def outcome(seed):
        stepper, a, b = started(2, link="awful", seed=seed)
        a.input = wandering()
        stepper.run(1000)
        return b.scene, b.server_now()

    assert outcome(1) == outcome(1) != outcome(2)


def test_an_unknown_link_lists_the_known_ones():
    with pytest.raises(ValueError, match="lan, cable, wifi, mobile, awful"):
        started(link="dialup")


def test_the_proxy_delays_both_directions():
    with (
        Server() as server,
        LagProxy(f"{server.url}/room", Link(30)) as proxy,
        Session(proxy.url, SteadyClock()) as session,
    ):
        until(lambda: session.sync.count >= 3)
        assert (session.sync.rtt_ms >= 59, proxy.url.endswith("/room")) == (True, True)


def test_a_session_behind_a_lossy_proxy_opens_side_connections():
    with (
        Server(game=Field) as server,
        LagProxy(server.url, Link(25, loss=0.08), seed=1) as proxy,
        Session(proxy.url, SteadyClock(), game=Field) as session,
    ):
        until(lambda: (session.update(), session.play(), session.connections > 1)[2])
