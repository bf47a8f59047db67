import math
import threading
from itertools import pairwise

import pygame
import pytest

from game_net import LocalClock
from game_net.clock import local as local_clock
from tests.waiting import run_python


@pytest.fixture
def readings(monkeypatch):
    """(true ms, ticks, now) every `gap_ms`, for a clock whose ticks are a function of true time."""

    def read(ticks_at, ms=3000, gap_ms=0.3):
        true_ms = 0.0
        monkeypatch.setattr(local_clock, "_fine_ms", lambda: 5e6 + true_ms)
        clock, found = LocalClock(lambda: ticks_at(true_ms)), []
        while true_ms < ms:
            true_ms += gap_ms
            found.append((true_ms, ticks_at(true_ms), clock.now()))
        return found

    return read


def test_it_irons_out_the_rounding_of_the_ticks(readings):
    found = readings(lambda ms: math.floor(ms + 700.4) + (ms % 1000 > 600))
    assert all(abs(now - ticks) <= 2 for _, ticks, now in found)
    assert all(b[2] - a[2] == pytest.approx(0.3) for a, b in pairwise(found))


@pytest.mark.parametrize("gap_ms", [16, 600_000])
@pytest.mark.parametrize("ppm", [-400, 400])
def test_it_stays_within_2_ms_of_ticks_that_drift(readings, ppm, gap_ms):
    found = readings(lambda ms: 5 + math.floor(ms * (1 + ppm / 1e6)), 2000 * gap_ms, gap_ms)
    assert all(abs(now - ticks) <= 2 for _, ticks, now in found)


@pytest.mark.parametrize("gap_ms", [0.3, 700])
@pytest.mark.parametrize(
    "ticks_at",
    [
        pytest.param(lambda ms: max(0, int(ms - 1000)), id="before init"),
        pytest.param(lambda ms: int(ms + 50 if ms < 1000 else max(0, ms - 1500)), id="quit, init"),
        pytest.param(lambda ms: int(ms + 2**32 - 1000) % 2**32, id="wrap"),
        pytest.param(lambda ms: int(ms + 2**32 - 1000) % 2**32 - 2**31, id="signed wrap"),
    ],
)
def test_it_carries_on_whatever_the_ticks_do(readings, ticks_at, gap_ms):
    found = readings(ticks_at, gap_ms=gap_ms)
    assert all(b[2] - a[2] == pytest.approx(gap_ms, abs=2) for a, b in pairwise(found))
    assert all(b[2] > a[2] for a, b in pairwise(found))
    assert found[-1][2] - found[0][2] == pytest.approx(found[-1][0] - found[0][0], abs=4)


def test_it_follows_the_real_ticks_from_any_thread_and_across_quit():
    clock, seen = LocalClock(), []
    before, now, after = pygame.time.get_ticks(), clock.now(), pygame.time.get_ticks()
    assert before - 2 <= now <= after + 2
    reader = threading.Thread(target=lambda: seen.extend(clock.now() for _ in range(20_000)))
    reader.start()
    pygame.quit(), pygame.init()
    reader.join()
    assert all(b > a for a, b in pairwise([now, *seen, clock.now()]))


def test_without_pygame_the_server_works_and_the_clock_names_the_extra():
    code, output, errors = run_python(
        "-c",
        "import sys; sys.modules['pygame'] = None; from game_net import *; import game_net.cli\n"
        "with Server() as server, Session(server.url, SteadyClock()) as session:\n"
        "    session.wait_synced(30); print('synced')\n"
        "LocalClock()",
    )
    assert (code, output) == (1, "synced\n")
    assert "game-net[pygame]" in errors.splitlines()[-1]
