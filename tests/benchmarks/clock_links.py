"""Simulated links and clocks: ping samples whose true offset is known."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

from game_net.clock.sample import ClockSample

Delays = Callable[[Random, float], tuple[float, float]]
"""Given chance and the seconds since the start, the ms that a ping takes up and down."""

UNIX_MS = 1.8e12


def ethernet(rng: Random, _s: float) -> tuple[float, float]:
    return 0.2 + rng.expovariate(10), 0.2 + rng.expovariate(10)


def broadband(rng: Random, _s: float) -> tuple[float, float]:
    return 9 + rng.expovariate(1 / 2.5), 9 + rng.expovariate(1)


def wireless(rng: Random, _s: float) -> tuple[float, float]:
    """A wait for the air and a wait in the router, with a heavy tail of retries."""
    up, down = (
        7 + rng.uniform(0, 2) + rng.expovariate(1 / 3) + 2 * (rng.paretovariate(1.2) - 1)
        for _ in range(2)
    )
    return up, down


def cellular(rng: Random, _s: float) -> tuple[float, float]:
    """The uplink waits for a grant, and either way may need a retransmission."""
    up, down = (25 + rng.lognormvariate(1, 0.9) + 8 * (rng.random() < 0.1) for _ in range(2))
    return up + rng.uniform(0, 10), down


def long_haul(rng: Random, _s: float) -> tuple[float, float]:
    """Across an ocean, where TCP resends 3% of packets."""
    up, down = (85 + rng.expovariate(1 / 5) + 400 * (rng.random() < 0.03) for _ in range(2))
    return up, down


def bell_shaped(rng: Random, _s: float) -> tuple[float, float]:
    return rng.normalvariate(40, 4), rng.normalvariate(40, 4)


def many_queues(rng: Random, _s: float) -> tuple[float, float]:
    """Five in a row each way, which is nearly a bell. Those of the uplink are longer."""
    return 10 + rng.gammavariate(5, 1.5), 10 + rng.gammavariate(5, 0.6)


def slotted_radio(rng: Random, _s: float) -> tuple[float, float]:
    """Most packets wait for their slot, and now and then one catches an earlier one."""
    up, down = (rng.gauss(50, 1) - rng.uniform(0, 12) * (rng.random() < 0.15) for _ in range(2))
    return up, down


def read_once_a_frame(rng: Random, s: float) -> tuple[float, float]:
    up, down = broadband(rng, s)
    return up, down + rng.uniform(0, 1000 / 60)


def busy_game(rng: Random, s: float) -> tuple[float, float]:
    """A reply that comes during a frame's 12 ms of Python waits for the GIL, for up to 5 ms."""
    up, down = broadband(rng, s)
    return up, down + min(5, max(0, rng.uniform(12 - 1000 / 60, 12)))


def shared_uplink(rng: Random, s: float) -> tuple[float, float]:
    """A backup fills the modem's queue for 25 s of every 70."""
    up, down = broadband(rng, s)
    return up + rng.uniform(50, 90) * (s % 70 > 45), down


def changing_route(rng: Random, s: float) -> tuple[float, float]:
    up, down = broadband(rng, s)
    detour = (6, 0, 17, 3, 30)[int(s / 55) % 5]
    return up + detour, down + detour


def swelling(rng: Random, s: float) -> tuple[float, float]:
    """Both floors rise and fall without pause, so there is never a level edge."""
    up, down = broadband(rng, s)
    swell = 3 - 3 * math.cos(s / 25)
    return up + swell, down + swell


def busy_loopback(rng: Random, _s: float) -> tuple[float, float]:
    """The game holds the GIL, so all but 4% of replies are stamped up to a frame late."""
    late = rng.uniform(0, 16) * (rng.random() > 0.04)
    return rng.uniform(0.04, 0.08), rng.uniform(0.04, 0.08) + late


@dataclass(frozen=True)
class World:
    """A link between two clocks. Local time is true time, and starts at 0."""

    delays: Delays
    drift_ppm: float = 25.0
    wander_ppm: float = 1.0  # the drift swings by this much, every 25 minutes
    whole_ms: bool = False

    def server_time(self, local_ms: float) -> float:
        radian_ms = 25 * 60_000 / math.tau
        wandered = self.wander_ppm * radian_ms * math.sin(local_ms / radian_ms + 1)
        return UNIX_MS + local_ms + (self.drift_ppm * local_ms + wandered) / 1e6

    def ping(self, rng: Random, sent_ms: float) -> ClockSample:
        up, down = self.delays(rng, sent_ms / 1000)
        got = sent_ms + up
        replied = got + rng.uniform(0, 20)
        t0, t3 = sent_ms, replied + down
        if self.whole_ms:
            t0, t3 = round(t0), round(t3)
        return ClockSample(t0, self.server_time(got), self.server_time(replied), t3)

    def pings(self, seed: int, gap_ms: float = 250.0) -> Iterator[ClockSample]:
        """A burst of 16, then pings at uneven gaps for ever, in the order sent."""
        rng, sent_ms = Random(seed), 0.0
        for number in count(1):
            yield self.ping(rng, sent_ms)
            sent_ms += (min(80.0, gap_ms) if number < 16 else gap_ms) * rng.uniform(0.6, 1.4)

    def samples(self, seed: int, seconds: float, gap_ms: float = 250.0) -> list[ClockSample]:
        """The pings of the first `seconds`, in the order of their replies."""
        sent = []
        for sample in self.pings(seed, gap_ms):
            if sample.t0 > seconds * 1000:
                break
            sent.append(sample)
        return sorted(sent, key=lambda sample: sample.t3)


WORLDS = {
    "ethernet": World(ethernet),
    "broadband": World(broadband),
    "whole-ms clock": World(broadband, whole_ms=True),
    "wireless": World(wireless, drift_ppm=-40),
    "cellular": World(cellular),
    "long haul": World(long_haul, drift_ppm=-15),
    "bell-shaped": World(bell_shaped),
    "many queues": World(many_queues),
    "slotted radio": World(slotted_radio),
    "read once a frame": World(read_once_a_frame),
    "busy game": World(busy_game),
    "shared uplink": World(shared_uplink),
    "changing route": World(changing_route, drift_ppm=-40),
    "swelling": World(swelling),
    "bad crystal": World(wireless, drift_ppm=350, wander_ppm=8),
    "no drift": World(wireless, drift_ppm=0, wander_ppm=0),
    "busy loopback": World(busy_loopback, drift_ppm=0, wander_ppm=0),
}
