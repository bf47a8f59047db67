"""What the server costs: beside its rivals, as the work grows, and in players of the demo."""

import asyncio
import contextlib
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.benchmarks.herd import HZ, heading, herd
from tests.benchmarks.load import GameNetClient, PodSixNetClient, WebSocketClient
from tests.benchmarks.report import table
from tests.waiting import python

RIVALS = Path.home() / ".cache/game-net/servers"
COLYSEUS = ["@colyseus/core@0.18.17", "@colyseus/ws-transport@0.18.4", "@colyseus/sdk@0.18.4"]
WARM_UP_S, SECONDS = 3, 6
LATEST_MS = 5.0


class Cost(NamedTuple):
    us_per_update: float  # of server CPU, per client
    kb_per_s: float  # sent to each client, WebSocket framing included
    load: float
    lateness_ms: float


def ask(server):
    print(file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def cost(cpu_s, sent_bytes, seconds, clients, lateness_ms=math.nan):
    per_client_s = seconds * clients
    us_per_update = cpu_s / per_client_s / HZ * 1e6
    return Cost(us_per_update, sent_bytes / per_client_s / 1000, cpu_s / seconds, lateness_ms)


def demo_player(number):
    """Wanders, turns, and holds fire a third of the time."""
    rng, row = Random(number), [0, 0, 0.0, False, False, True]

    def next_row():
        if rng.random() < 0.03:
            row[:2], row[3] = rng.choices([-1, 0, 1], k=2), rng.random() < 1 / 3
        row[2] = (row[2] + 1.7) % 180
        return row.copy()

    return next_row


def make_client(kind, number, url, game):
    if kind == "podsixnet":
        return PodSixNetClient(number, HZ, lambda: heading(number))
    if kind == "floor":
        return WebSocketClient(number, HZ, lambda: heading(number), url)
    row = demo_player(number) if kind == "demo" else lambda: heading(number)
    return GameNetClient(number, row, url, game)


def measure(kind, clients=16, wild=16, rooms=1, meanwhile=None):
    """`meanwhile(port)` runs on a thread in place of the fixed wait."""
    from demo_game.rules import Arena

    async def run(server, port):
        loop, game, crowd = asyncio.get_running_loop(), Arena if kind == "demo" else herd(wild), []
        for number in range(clients):
            client = make_client(kind, number, f"ws://127.0.0.1:{port}/{number % rooms}", game)
            await loop.create_connection(lambda: client, "127.0.0.1", port)  # noqa: B023
            await asyncio.sleep(0.007)
            crowd.append(client)

        async def reading():
            cpu_s, lateness_ms = await asyncio.to_thread(ask, server)
            return cpu_s, sum(client.bytes_in for client in crowd), time.monotonic(), lateness_ms

        await asyncio.sleep(WARM_UP_S)
        before = await reading()
        await (asyncio.to_thread(meanwhile, port) if meanwhile else asyncio.sleep(SECONDS))
        after = await reading()
        for client in crowd:
            client.ready, client.listener = False, None
            client.abort()
        await asyncio.sleep(0)
        return cost(*(after[i] - before[i] for i in range(3)), clients, after[3])

    environment = os.environ | {"PYTHONPATH": str(RIVALS / "python")}
    with python("-m", "tests.benchmarks.servers", kind, wild, env=environment) as server:
        return asyncio.run(run(server, int(server.stdout.readline())))


def measure_colyseus(wild, clients):
    script = shutil.copy(Path(__file__).with_name("colyseus.mjs"), RIVALS / "colyseus")
    with contextlib.ExitStack() as stack:

        def node(*arguments):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = stack.enter_context(subprocess.Popen(["node", script, *arguments], **pipes))
            stack.callback(process.kill)
            return process, process.stdout.readline().strip()

        server, port = node("serve", str(wild))
        node("load", port, str(clients))
        time.sleep(4 * WARM_UP_S)  # its JIT compiler needs longer
        before = ask(server)
        time.sleep(SECONDS)
        after = ask(server)
    return cost(after[0] - before[0], after[1] - before[1], SECONDS, clients)


def install_rivals():
    if not (RIVALS / "python/PodSixNet").exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--target", RIVALS / "python"]
        subprocess.run([*pip, "PodSixNet==0.11.0"], check=True)
    if not (RIVALS / "colyseus/node_modules").exists():
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", RIVALS / "colyseus"]
        subprocess.run([*npm, *COLYSEUS], check=True)
    sys.path.append(str(RIVALS / "python"))


def beside_rivals(entities, rooms, rounds):
    wild, clients = entities - 16, 16 * rooms
    servers = {
        "game_net": lambda: measure("game_net", clients, wild, rooms),
        "PodSixNet 0.11.0": lambda: measure("podsixnet", clients, wild),
        "websockets + msgspec broadcast": lambda: measure("floor", clients, wild),
        "Colyseus 0.18, float32": lambda: measure_colyseus(wild, clients=clients),
    }
    runs = [{name: run() for name, run in servers.items()} for _ in range(rounds)]
    rows = ((n, *(statistics.median(run[n][i] for run in runs) for i in (0, 1))) for n in servers)
    heads = ["Server", "µs per client per update", "kB/s"]
    table(f"{clients} clients in rooms of 16, {entities} entities in each, 30 Hz", heads, rows)


def growth():
    sizes = [(16, 16, 1), (16, 304, 1), (16, 3184, 1), (160, 16, 1), (2, 30, 1), (200, 30, 100)]
    rows = (
        (rooms, clients, wild + clients // rooms, *measure("game_net", clients, wild, rooms)[:2])
        for clients, wild, rooms in sizes
    )
    heads = ["Rooms", "Clients", "Entities in a room", "µs per client per update", "kB/s"]
    table("As the work grows", heads, rows)


def demo_capacity():
    def rows():
        for players in range(80, 1000, 40):
            found = measure("demo", players, rooms=players // 8)
            yield players, f"{found.load:.0%}", found.lateness_ms
            if found.lateness_ms > LATEST_MS and found.load > 0.5:  # not just a hiccup
                return

    table("The demo, in rooms of 8", ["Players", "Of one core", "p99 tick lateness, ms"], rows())


def main():
    install_rivals()
    beside_rivals(32, rooms=8, rounds=3)
    beside_rivals(32, rooms=1, rounds=1)
    beside_rivals(320, rooms=8, rounds=1)
    growth()
    demo_capacity()


if __name__ == "__main__":
    main()
