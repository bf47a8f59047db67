"""What idle turn-based rooms cost a server, and how long a command and a list of rooms take.

`python -m tests.benchmarks.lobbies idle` also runs in a checkout of 0.1.0, to compare.
"""

import contextlib
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

import game_net
from game_net import Game, Server, Session, SteadyClock
from tests.benchmarks.report import percentile, table

ROOMS, PLAYERS, WARM_UP_S, SECONDS = 100, 3, 20, 20  # pings take 14 s to ease off


@dataclass
class Seat:
    cards: tuple = tuple(range(7))


@dataclass
class Play:
    card: int = 0


class Cards(Game):
    states, commands, listed = (Seat,), (Play,), True

    def __init__(self):
        self.world["pile"] = list(range(30))

    def join(self, player):
        return Seat()

    def command(self, player, command):
        self.world["top"] = command.card


class CardsWithInput(Cards):
    """As 0.1.0 needed it."""

    Input = Play

    @staticmethod
    def step(seat, play, dt):
        pass


GAME = Cards if "Refused" in game_net.__all__ else CardsWithInput


@contextlib.contextmanager
def server_process():
    """Its URL, and a function that gives its CPU time so far."""
    command = [sys.executable, "-u", "-m", "tests.benchmarks.lobbies", "serve"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:

        def cpu_s():
            print(file=it.stdin, flush=True)
            return float(it.stdout.readline())

        yield it.stdout.readline().strip(), cpu_s


def serve():
    with Server(game=GAME) as server:
        print(server.url)
        for _ in sys.stdin:
            print(time.process_time())


def seated(stack, url, rooms, players):
    urls = [f"{url}/{room}" for room in range(rooms) for _ in range(players)]
    return [stack.enter_context(Session(each, SteadyClock(), game=GAME)) for each in urls]


def idle():
    """The clients draw 5 frames a second, so that 300 fit in one process."""

    def play_for(seconds):
        end_s = time.perf_counter() + seconds
        while time.perf_counter() < end_s:
            for session in sessions:
                session.update()
                session.play(GAME.Input())
            time.sleep(0.2)

    with server_process() as (url, cpu_s), contextlib.ExitStack() as stack:
        sessions = seated(stack, url, ROOMS, PLAYERS)
        play_for(WARM_UP_S)
        before_s, began_s = cpu_s(), time.perf_counter()
        play_for(SECONDS)
        share = (cpu_s() - before_s) / (time.perf_counter() - began_s)
        assert all(session.connected for session in sessions)
        print(f"\n{ROOMS} idle rooms of {PLAYERS}: {share:.1%} of a core")


def timings():
    def timed_ms(action, count):
        for number in range(count):
            time.sleep(1 / 30)
            began_s = time.perf_counter()
            action(number)
            yield (time.perf_counter() - began_s) * 1000

    def command_and_see(number):
        sessions[0].command(Play(number))
        while (sessions[1].update(), sessions[1].play().world.get("top"))[1] != number:
            time.sleep(0.0001)

    for rooms in (1, 100):
        with server_process() as (url, _), contextlib.ExitStack() as stack:
            sessions = seated(stack, url, rooms, 2)
            time.sleep(1)
            for name, action in {
                "`command()`": lambda number: sessions[0].command(Play(-1)),  # noqa: B023
                "From `command()` to another player's scene": command_and_see,
                "`list_rooms()`": lambda _: game_net.list_rooms(url),
            }.items():
                times = list(timed_ms(action, 100))
                yield name, rooms, statistics.median(times), percentile(times, 99)


def main():
    idle()
    table("On loopback", ["What", "Rooms", "Median, ms", "p99, ms"], timings())


if __name__ == "__main__":
    globals()[sys.argv[1]]()
