"""`python -m tests.benchmarks.servers KIND WILD`: a server to measure.

It prints its port. For each line of input it prints its CPU seconds so far, and how late its ticks
have been since the last line (the 99th percentile, in ms).
"""

import asyncio
import contextlib
import io
import json
import logging
import sys
import threading
import time
from collections import deque

import msgspec
from websockets import ConnectionClosed
from websockets.asyncio.server import broadcast, serve

from game_net import Server
from tests.benchmarks.herd import HZ, beast, heading, herd, move
from tests.benchmarks.report import percentile

ROOM_PLAYERS = 16
lateness_ms = deque(maxlen=20_000)  # bounded, or the soak would see it as a leak


def true_server_ms():
    """`perf_counter` is one clock for every process of a machine, so clients can know the truth."""
    return 1.8e12 + time.perf_counter() * 1000 * (1 + 40e-6)


def game_net(game):
    class Timed(game):
        def update(self, dt):
            lateness_ms.append(true_server_ms() - self.now_ms)
            super().update(dt)

    return Server(now=true_server_ms, game=Timed).start().port


def demo(_):
    from demo_game.rules import Arena

    return game_net(Arena)


class World:
    """The same game for the servers that have no notion of one."""

    def __init__(self, wild):
        self.entities = [beast(number) for number in range(1000, 1000 + wild)]
        self.players = []
        self.movers = [(entity, *heading(entity.id)) for entity in self.entities]

    @classmethod
    def with_room(cls, worlds, wild):
        """The newest of these rooms, or a new one if that has its 16 players."""
        if not worlds or len(worlds[-1].players) == ROOM_PLAYERS:
            worlds.append(cls(wild))
        return worlds[-1]

    def join(self, player):
        self.players.append(player)
        self.entities.append(beast(len(self.entities)))
        return self.entities[-1]

    def tick(self):
        for entity, dx, dy in self.movers:
            move(entity, dx, dy, 1 / HZ)
        return [(e.id, e.x, e.y, e.angle, e.hp, e.score) for e in self.entities]


def until_next_tick_s():
    return (1 - time.monotonic() * HZ % 1) / HZ


def podsixnet(wild):
    from PodSixNet.Channel import Channel
    from PodSixNet.Server import Server as PodServer

    class Player(Channel):
        def Network_input(self, data):
            move(self.entity, data["dx"], data["dy"], 1 / HZ)

    def run():
        while not time.sleep(until_next_tick_s()):
            for world in worlds:
                message = {"action": "state", "entities": world.tick()}
                for channel in world.players:
                    channel.Send(message)
            with contextlib.redirect_stdout(io.StringIO()):  # it prints on each connection
                server.Pump()

    worlds, server = [], PodServer(Player, ("127.0.0.1", 0), listeners=256)
    server.Connected = lambda channel, _: setattr(
        channel, "entity", World.with_room(worlds, wild).join(channel)
    )
    threading.Thread(target=run, daemon=True).start()
    return server.socket.getsockname()[1]


def floor(wild):
    """websockets' own asyncio server and one msgspec broadcast: no deltas, acks or clock."""
    worlds, loop = [], asyncio.new_event_loop()

    async def handle(socket):
        entity = World.with_room(worlds, wild).join(socket)
        with contextlib.suppress(ConnectionClosed):
            async for message in socket:
                move(entity, *msgspec.msgpack.decode(message), 1 / HZ)

    def tick():
        for world in worlds:
            broadcast(world.players, msgspec.msgpack.encode(world.tick()))
        loop.call_later(until_next_tick_s(), tick)

    async def start():
        return await serve(handle, "127.0.0.1", 0, compression=None, ping_interval=None)

    server = loop.run_until_complete(start())
    loop.call_soon(tick)
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return server.sockets[0].getsockname()[1]


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # nobody reads the pipe, and the soak would fill it
    start = {
        "game_net": lambda wild: game_net(herd(wild)),
        "game_net_60": lambda wild: game_net(herd(wild, step_hz=60)),
        "relay": lambda _: Server(now=true_server_ms).start().port,
        "demo": demo,
        "podsixnet": podsixnet,
        "floor": floor,
    }[sys.argv[1]]
    print(start(int(sys.argv[2])), file=sys.__stdout__)
    for _ in sys.stdin:
        cpu_s = time.process_time()
        print(json.dumps([cpu_s, percentile(lateness_ms or [0.0], 99)]), file=sys.__stdout__)
        lateness_ms.clear()
