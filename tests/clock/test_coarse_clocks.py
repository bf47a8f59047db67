"""Clocks that move in ticks, as `time.monotonic` does on Windows."""

import math
from random import Random

import pytest

from game_net import ClockSample, ClockSync

OFFSET_MS = 5000.3


def fine(ms):
    return ms


def ticking(tick_ms, rounded=fine):
    return lambda ms: rounded(ms // tick_ms * tick_ms)


def readings(local, server, delay_ms, seed, step_ms=0):
    """The sync, and its error and bound between the pings of a minute. It steps half-way."""
    rng, now = Random(seed), 0.0
    sync, found = ClockSync(lambda: local(now)), []
    while now < 60_000:
        offset_ms = OFFSET_MS + step_ms * (now > 30_000)
        sent, got = now, now + delay_ms + rng.expovariate(10)
        now = got + delay_ms + rng.expovariate(10)
        stamp = server(got + OFFSET_MS) + offset_ms - OFFSET_MS
        sync.add_sample(ClockSample(local(sent), stamp, stamp, local(now)))
        now += rng.uniform(150, 350)
        found.append((abs(sync.server_time(local(now)) - now - offset_ms), sync.error_bound_ms))
    return sync, found


WINDOWS = ticking(15.625, math.floor)


@pytest.mark.parametrize("delay_ms", [0.3, 12])
@pytest.mark.parametrize(
    ("local", "server"),
    [(WINDOWS, fine), (fine, WINDOWS), (WINDOWS, WINDOWS), (ticking(10), ticking(1000 / 60))],
)
def test_the_bound_holds_and_no_step_is_seen(local, server, delay_ms):
    for seed in range(3):
        sync, found = readings(local, server, delay_ms, seed)
        settling = 0 if WINDOWS in (local, server) else 8  # an unknown tick has to show itself
        assert all(error <= bound for error, bound in found[settling:])
        assert sync.steps == 0


def test_a_real_step_is_still_followed():
    sync, found = readings(fine, WINDOWS, 0.3, seed=1, step_ms=1004)
    assert sync.steps == 1
    assert all(error <= bound < 20 for error, bound in found[-100:])


@pytest.mark.parametrize("clock", [fine, math.floor])
def test_a_fine_clock_keeps_its_tight_bound(clock):
    for seed in range(3):
        _, found = readings(clock, clock, 0.3, seed)
        assert max(bound for _, bound in found[12:]) < 3
