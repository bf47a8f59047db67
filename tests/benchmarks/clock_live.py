"""The error of `server_now()` in a real game loop, with the server in another process."""

import contextlib
import time

import pygame

from game_net import Session
from game_net.testing import LagProxy, Link
from tests.benchmarks.report import percentile, table
from tests.benchmarks.server_cost import measure
from tests.benchmarks.servers import true_server_ms
from tests.waiting import python

SECONDS = 45
PROXY = """
import sys
from tests.benchmarks.clock_live import UnevenProxy
with UnevenProxy(sys.argv[1], "lan") as proxy:
    print(proxy.url)
    input()
"""
PLAYER = """
import sys
from tests.benchmarks.clock_live import p95_error_ms
print(p95_error_ms(sys.argv[1], "tick", 0, 5))
"""


class UnevenProxy(LagProxy):
    """12 ms each way, plus exponential jitter that averages 3 ms up and 1.5 ms down."""

    def _link_for(self, upwards):
        return Link(12, 3 if upwards else 1.5)


def p95_error_ms(url, pacing, burn_ms, from_s):
    frames, errors, start_s = pygame.time.Clock(), [], time.monotonic()
    with Session(url) as session:
        while (elapsed_s := time.monotonic() - start_s) < SECONDS:
            session.update()
            if elapsed_s > from_s:
                before, estimate, after = true_server_ms(), session.server_now(), true_server_ms()
                if after - before < 0.1:  # otherwise the reading itself was interrupted
                    errors.append(abs(estimate - (before + after) / 2))
            burnt_s = time.perf_counter() + burn_ms / 1000
            while time.perf_counter() < burnt_s:
                pass
            getattr(frames, pacing)(60)
    return percentile(errors, 95)


@contextlib.contextmanager
def jittery(url):
    with python("-c", PROXY, url) as proxy:
        yield next(line for line in proxy.stdout if line.startswith("ws://")).strip()


def rows():
    games = [("tick", 12, 5), ("tick_busy_loop", 0, 15), ("tick_busy_loop", 12, 15)]
    with python("-m", "tests.benchmarks.servers", "relay", 0) as server:
        url = f"127.0.0.1:{server.stdout.readline().strip()}"
        with jittery(url) as far:
            for pacing, burn_ms, from_s in games:
                errors = (p95_error_ms(each, pacing, burn_ms, from_s) for each in (far, url))
                yield f"`{pacing}(60)`, {burn_ms} ms of Python a frame", f"{from_s} s", *errors


def under_load(share):
    players = 8 * round(20 * share / measure("demo", 160, rooms=20).load)
    errors = []

    def watch(port):
        with jittery(f"127.0.0.1:{port}/quiet") as far:
            for url in (far, f"127.0.0.1:{port}/quiet"):
                with python("-c", PLAYER, url) as player:
                    errors.append(float(player.communicate()[0].splitlines()[-1]))

    found = measure("demo", players, rooms=players // 8, meanwhile=watch)
    return f"`tick(60)`, the server at {found.load:.0%} of a core", "5 s", *errors


def main():
    heads = ["Game", "From", "Jittery link, p95 ms", "Loopback, p95 ms"]
    table("Live clock error", heads, [*rows(), under_load(0.7)])


if __name__ == "__main__":
    main()
