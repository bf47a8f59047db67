"""How old the picture is on links that lose packets: on the kernel's TCP, and on the stepper's."""

import asyncio
import json
import logging
import selectors
import statistics
import sys
import time
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise
from unittest.mock import patch

from game_net import Axis, Game, Server, Session, SteadyClock
from game_net.protocol.braid import MOST_SIDES
from game_net.testing import Link, Stepper
from tests.benchmarks import namespaces, touching
from tests.benchmarks.report import percentile, table

WARM_UP_S, SECONDS, HZ = 20, 120, 30
SIDE_BY_SIDE = 5  # with more, two cores are busy enough to delay the picture
LINKS = {  # each with the mean length of its fades, and the number of moving things
    "Clean": (Link(30, 3), 0, 32),
    "1% loss": (Link(30, 3, 0.01), 0, 32),
    "5% loss": (Link(30, 3, 0.05), 0, 32),
    "10% loss": (Link(30, 3, 0.1), 0, 32),
    "Fades of 40 ms": (Link(30, 3), 40, 32),
    "100 ms, 2% loss": (Link(100, 5, 0.02), 0, 32),
    "8 ms, 3% loss": (Link(8, 1, 0.03), 0, 32),
    "2% loss, 500 things": (Link(30, 3, 0.02), 0, 500),
    "80 ms, 3% loss, 500 things": (Link(80, 3, 0.03), 0, 500),
    "Spikes, no loss": (Link(20, 3, spikes=0.01, spike_ms=80), 0, 32),
    "20 kB/s, no loss, 500 things": (Link(30, 3, kb_per_s=20), 0, 500),
    "10 kB/s, 2% loss": (Link(30, 3, 0.02, kb_per_s=10), 0, 32),
}


@dataclass
class Dial:
    ms: float


@dataclass
class Keys:
    dx: Axis = 0


class Dials(Game):
    """Everything shows the time that it is for, so that its age can be read off."""

    Input, states = Keys, (Dial,)

    def __init__(self):
        self.began_ms, self.input_ages = self.now_ms, []

    def join(self, player):
        return Dial(self.now_ms)

    @staticmethod
    def step(me, keys, dt):
        me.ms += dt * 1000

    def update(self, dt):
        things = range(self.options["things"])
        self.world.update({thing: Dial(self.now_ms / (thing + 1)) for thing in things})
        if self.now_ms - self.began_ms > WARM_UP_S * 1000:
            self.input_ages += [self.now_ms - me.ms for me in self.players.values()]

    def room_closed(self):
        Dials.input_age_ms = statistics.mean(self.input_ages)


def now():
    return time.monotonic() * 1000


def age_and_unevenness(frames):
    speeds = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(frames)]
    uneven = sum(abs(speed - 1) > 0.5 for speed in speeds) / len(speeds)
    return statistics.mean(at - shown for at, shown in frames), 100 * uneven


def server(things, sides):
    with Server(namespaces.SERVER, 8765, now, game=Dials, options={"things": things}):
        time.sleep(WARM_UP_S)
        before_s = time.process_time()
        time.sleep(SECONDS)
        share = (time.process_time() - before_s) / SECONDS
        time.sleep(3)
    return Dials.input_age_ms, 100 * share


def client(things, sides):
    frames, sockets, began_ms = [], [], now()
    with (
        patch("game_net.client.sides.MOST_SIDES", sides),
        Session(namespaces.SERVER, SteadyClock(), game=Dials) as session,
    ):
        while (elapsed_s := (now() - began_ms) / 1000) < WARM_UP_S + SECONDS:
            session.update()
            world = session.play(Keys()).world
            if elapsed_s > WARM_UP_S:
                frames.append((now(), world[0].ms))
                sockets.append((session.connections, abs(session.server_now() - now())))
            time.sleep(1 / 60)
    counts, errors = zip(*sockets, strict=True)
    return *age_and_unevenness(frames), statistics.mean(counts), percentile(errors, 95)


def age_over_udp(link, fade_ms):
    """The delay that would starve 1% of frames, if each snapshot were a datagram."""
    sent_ms, arrivals = 0, []
    radio = namespaces.Radio(replace(link, kb_per_s=None), fade_ms, lambda: sent_ms, 0)
    for sent_ms in (count * 1000 / HZ for count in range(3600 * HZ)):
        if arrival_ms := radio.arrival_ms(0):
            arrivals.append((arrival_ms, sent_ms))
    moments = range(1000, 3_599_000, 17)
    return percentile([at - arrivals[bisect_right(arrivals, (at,)) - 1][1] for at in moments], 99)


def age_on_stepper(link, things, sides):
    with patch("game_net.client.sides.MOST_SIDES", sides):
        stepper, frames = Stepper(Dials, link, options={"things": things}), []
        me = stepper.connect()
        stepper.run(WARM_UP_S * 1000)
        me.on_frame = lambda: frames.append((stepper.server_now(), me.scene.world[0].ms))
        stepper.run(SECONDS * 1000)
    return age_and_unevenness(frames)[0]


async def real_rows(names):
    async def row(name, sides):
        link, fade_ms, things = LINKS[name]
        async with turns:
            (input_ms, cpu), (age_ms, uneven, sockets, clock_ms), size = await namespaces.run_pair(
                __spec__.name, (things, sides), link, fade_ms
            )
        kb_per_s = size / (WARM_UP_S + SECONDS) / 1000
        return name, sides, sockets, age_ms, uneven, input_ms, kb_per_s, cpu, clock_ms

    turns = asyncio.Semaphore(SIDE_BY_SIDE)
    return await asyncio.gather(*(row(name, sides) for name in names for sides in (0, MOST_SIDES)))


def link_rows(names=LINKS):
    with asyncio.Runner(
        loop_factory=lambda: asyncio.SelectorEventLoop(selectors.SelectSelector())
    ) as runner:
        rows = runner.run(real_rows(names))
    for name, sides, sockets, age_ms, *rest in rows:
        link, fade_ms, things = LINKS[name]
        modelled = "-" if fade_ms else age_on_stepper(link, things, sides)
        yield name, sockets, age_over_udp(link, fade_ms), age_ms, modelled, *rest


def puck_rows():
    for delay_ms in (12, 30, 60):
        for delay in (0, 2):
            jumps = []
            for sides in (0, MOST_SIDES):
                with patch("game_net.client.sides.MOST_SIDES", sides):
                    jumps.append(touching.hockey(Link(delay_ms, 3, 0.05), delay)[-1])
            yield delay_ms, delay, *jumps


def main(names=LINKS):
    heads = ["Link", "Sockets", "UDP, ms", "Picture, ms", "On the stepper", "Uneven, %"]
    heads += ["Input, ms", "kB/s", "Server, % of a core", "Clock, ms"]
    table("Real TCP", heads, link_rows(names))
    table("Jumps of the puck a second", ["ms", "`input_delay`", "One", "With sides"], puck_rows())


if __name__ == "__main__":
    role, parent, *numbers = sys.argv[1:]
    logging.disable(logging.WARNING)  # the client may start first
    addresses = [namespaces.SERVER, namespaces.CLIENT]
    namespaces.plug_in(*(addresses if role == "server" else reversed(addresses)), parent)
    print(json.dumps({"server": server, "client": client}[role](*map(int, numbers))))
