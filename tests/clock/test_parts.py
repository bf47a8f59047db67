"""Each part of the estimator alone, and what goes wrong without it."""

import statistics
from random import Random

import pytest

from game_net.clock.estimator.averages import least_variance
from game_net.clock.estimator.curve import PPM, Curve, Regression
from game_net.clock.estimator.edges import Edge
from game_net.clock.estimator.history import find_change
from game_net.clock.estimator.jitter import Jitter
from tests.benchmarks.clock_ablation import PARTS, error_ms


def jitter_of(draw_up, draw_down):
    jitter, rng = Jitter(), Random(1)
    for _ in range(20):
        jitter.measure([draw_up(rng) for _ in range(96)], [draw_down(rng) for _ in range(96)], 16)
    return jitter


@pytest.mark.parametrize(
    "draw, symmetry",
    [
        (lambda rng: rng.expovariate(1), 0.4),
        (lambda rng: rng.gauss(30, 3), 1),
        (lambda rng: 60 - rng.expovariate(1), 2.5),
    ],
)
def test_symmetry_tells_a_queue_from_a_bell_and_from_a_radio(draw, symmetry):
    jitter = jitter_of(draw, draw)
    assert jitter.symmetry == pytest.approx(symmetry, rel=0.15)
    assert jitter.width_mismatch.value == pytest.approx(0, abs=0.05)


def test_a_queue_in_one_direction_is_not_hidden_by_a_radio_in_the_other():
    jitter = jitter_of(lambda rng: rng.expovariate(1), lambda rng: 60 - rng.expovariate(1))
    assert jitter.symmetry == pytest.approx(0.4, rel=0.15)


def test_a_direction_that_is_three_times_as_wide_is_a_mismatch():
    jitter = jitter_of(lambda rng: rng.gauss(30, 3), lambda rng: rng.gauss(30, 1))
    assert jitter.width_mismatch.value == pytest.approx(0.5, abs=0.05)


def test_directions_that_are_as_wide_but_lean_opposite_ways_are_not_averaged():
    alike = jitter_of(lambda rng: rng.expovariate(1 / 3), lambda rng: rng.expovariate(1 / 3))
    unlike = jitter_of(lambda rng: rng.expovariate(1 / 3), lambda rng: -rng.expovariate(1 / 3))
    assert least_variance(alike, trips=300) < 0.1**2
    assert least_variance(unlike, trips=300) > 1.5**2


def test_a_trip_has_less_say_the_odder_it_is_either_way():
    jitter = jitter_of(lambda rng: rng.gauss(30, 1), lambda rng: rng.gauss(30, 1))
    assert jitter.say_of(60) > 0.9
    assert jitter.say_of(50) < 0.01
    assert jitter.say_of(5000) < 1e-9


def test_a_moved_floor_is_found_and_a_steady_one_is_left():
    rng = Random(1)
    delays = [rng.expovariate(1) for _ in range(96)]
    assert find_change(delays) == 0
    assert find_change(delays[:60] + [delay + 5 for delay in delays[60:]]) == pytest.approx(
        60, abs=3
    )


def test_an_edge_puts_the_floor_below_its_fastest_packet_by_about_the_right_amount():
    def floor(rng):
        cells = [(min(rng.expovariate(1) for _ in range(10)), 10, 0.0, 0.0) for _ in range(30)]
        return Edge(cells, trips=300, rtt=0, softness=1).floor

    assert statistics.median(floor(Random(seed)) for seed in range(200)) == pytest.approx(
        0, abs=1e-3
    )


@pytest.mark.parametrize("span_ms, believed", [(1000, 0), (600_000, 100 * PPM)])
def test_a_drift_is_believed_only_once_the_samples_can_show_it(span_ms, believed):
    regression = Regression()
    times = [-span_ms * step / 20 for step in range(21)]
    centre = regression.add_group([(1.0, x, x * x / 2, 100 * PPM * x) for x in times])
    assert regression.solve(Curve(0.0), centre).drift == pytest.approx(believed, abs=5 * PPM)


@pytest.mark.parametrize("name", PARTS)
def test_the_error_is_larger_without_each_part(name):
    link, switch_off = PARTS[name]
    with_it = error_ms(link, seeds=6)
    with switch_off():
        assert error_ms(link, seeds=6) > 1.1 * with_it
