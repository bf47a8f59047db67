"""What holds a server up: a host's busy loop, costly messages, and Nagle's algorithm."""

import os
import statistics
import sys
import time

from game_net import Message, Server, Session, SteadyClock
from tests.benchmarks.report import percentile, table
from tests.games import Field, Keys
from tests.waiting import python

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # the processes print their address first

HOST = """
import sys, pygame
from game_net import Server, Session
from tests.benchmarks.hosting import Timed, Keys
frames = pygame.time.Clock()
with Server(game=Timed) as server, Session(server.url, game=Timed) as session:
    print(server.url)
    while True:
        session.update()
        session.play(Keys())
        getattr(frames, sys.argv[1])(60)
"""

# Prints the longest that one pass of the server's loop has taken since the last line of input.
WATCHED_SERVER = """
import selectors, sys, time
from game_net import Limits, Server
select, woke_s, longest_s = selectors.DefaultSelector.select, None, 0
def timed_select(*arguments):
    global woke_s, longest_s
    longest_s = max(longest_s, time.thread_time() - (woke_s or time.thread_time()))
    ready = select(*arguments)
    woke_s = time.thread_time()
    return ready
selectors.DefaultSelector.select = timed_select
print(Server().start().url)
for _ in sys.stdin:
    print(longest_s * 1000)
    longest_s = 0
"""


class Timed(Field):
    def update(self, dt):
        self.world["now"] = self.now_ms % 1e6


def nested(depth, inner):
    return nested(depth - 1, [inner]) if depth else inner


COSTLY = {
    "262,000 empty lists": [[[]] * 262_000],
    "The same, 30 lists deep": [nested(30, [[]] * 260_000)],
    "28,000 tuples": [[()] * 28_000],
    "A dict of 60,000 lists": [{n: [] for n in range(60_000)}],
    "262,000 bytes": [bytes(262_000)],
    "4,000 small messages at once": list(range(4000)),
}


def guests_lag_ms(tick, seconds=15):
    """The mean age of the world that a guest draws, over the last two thirds of the run."""
    with python("-c", HOST, tick) as host:
        url, ages = host.stdout.readline(), []
        with Session(url, SteadyClock(), game=Timed) as guest:
            for _ in range(seconds * 60):
                guest.update()
                if drawn_ms := guest.play(Keys()).world.get("now"):
                    ages.append((guest.server_now() - drawn_ms) % 1e6)
                time.sleep(1 / 60)
    return statistics.mean(ages[len(ages) // 3 :])


def longest_holds_ms(readers=15):
    with python("-c", WATCHED_SERVER) as server:
        url = server.stdout.readline()
        for name, messages in COSTLY.items():
            sender, *others = (Session(url, SteadyClock()) for _ in range(1 + readers))
            for session in (sender, *others):
                session.wait_synced()
            print(file=server.stdin, flush=True), server.stdout.readline()
            for data in messages:
                sender.send(data)
            while min(other.traffic[0] for other in others) < sender.traffic[1] * 0.9:
                time.sleep(1.5)
            time.sleep(1.5)
            print(file=server.stdin, flush=True)
            yield name, float(server.stdout.readline())
            for session in (sender, *others):
                session.close()


def relay_p95_ms(host, seconds=5):
    """From `send` to arrival, for three messages a frame through a server in this process."""
    with Server() as server:
        url, clock, transits = f"{host}:{server.port}", SteadyClock(), []
        with Session(url, clock) as sender, Session(url, clock) as reader:
            sender.wait_synced(), reader.wait_synced()
            for _ in range(seconds * 180):
                sender.send(clock.now())
                time.sleep(1 / 180)
                messages = [event for event in reader.update() if isinstance(event, Message)]
                transits += [reader.local_time(m.arrived_ms) - m.data for m in messages]
    return percentile(transits, 95)


def relay():
    rows = [(host, relay_p95_ms(host)) for host in ("127.0.0.1", "localhost")]
    table("Relay on loopback", ["Address", "p95, ms"], rows)


def main():
    relay()
    rows = ((tick, guests_lag_ms(tick)) for tick in ("tick", "tick_busy_loop"))
    table("A guest's picture", ["The host's loop", "Age, ms"], rows)
    table("The longest hold on the server", ["Sent to 15 players", "ms"], longest_holds_ms())


if __name__ == "__main__":
    relay() if sys.argv[1:] == ["relay"] else main()
