"""Many clients on one core. Each sends real traffic at a phase of its own, and decodes little."""

import asyncio
from random import Random

import msgspec
from msgspec import Raw
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from game_net import ClockSync, Pinger, SteadyClock
from game_net.game.rules import rules_of
from game_net.protocol import messages
from game_net.state.msgpack import encode
from game_net.transport.wire import Wire


class Client:
    bytes_in = 0
    ready = False

    def __init__(self, number, hz, row):
        self.rng, self.hz, self.row = Random(number), hz, row

    def start(self):
        self.ready, loop = True, asyncio.get_running_loop()

        def frame(due_s):
            if self.ready:
                self.frame()
                due_s = max(due_s + 1 / self.hz, loop.time())
                loop.call_at(due_s, frame, due_s)

        due_s = loop.time() + self.rng.random() / self.hz
        loop.call_at(due_s, frame, due_s)


class PodSixNetClient(Client, asyncio.Protocol):
    def connection_made(self, transport):
        self.abort, self.write = transport.abort, transport.write
        self.start()

    def data_received(self, data):
        self.bytes_in += len(data)

    def frame(self):
        from PodSixNet.rencode import dumps

        dx, dy = self.row()
        self.write(dumps({"action": "input", "dx": dx, "dy": dy}) + b"\0---\0")


class WebSocketClient(Client, Wire):
    def __init__(self, number, hz, row, url):
        self.protocol, self.clock = ClientProtocol(parse_uri(url), max_size=None), SteadyClock()
        Client.__init__(self, number, hz, row)
        Wire.__init__(self, self.protocol, self.clock.now)

    def connection_made(self, transport):
        super().connection_made(transport)
        self.protocol.send_request(self.protocol.connect())
        self.write()

    def buffer_updated(self, nbytes):
        self.bytes_in += nbytes
        super().buffer_updated(nbytes)

    def handshake(self, event):
        self.start()

    def frame(self):
        self.send([msgspec.msgpack.encode(self.row())])


class GameNetClient(WebSocketClient):
    """Sends what a `Session` does: an input a tick, pings and acks."""

    def __init__(self, number, row, url, game):
        super().__init__(number, game.step_hz, row, url)
        self.rules, self.pinger = rules_of(game), Pinger(ClockSync(self.clock.now), self.rng)
        self.pinger._since_burst = 1000  # as in a session that has settled
        self.snapshot, self.tick, self.reliable = None, 0, 0

    def handshake(self, event):
        self.listener = self
        self.send([encode(messages.Hello(messages.VERSION, game=self.rules.fingerprint))])

    def received(self, payloads, at_ms):
        for message in map(messages.decode_from_server, payloads):
            if isinstance(message, messages.Snapshot):
                self.snapshot, self.snapshot_ms = message, at_ms
                self.ready or self.start()
            elif isinstance(message, messages.Relay | messages.Join | messages.Leave):
                self.reliable += 1

    def closed(self, code, reason):
        raise RuntimeError(f"a client was closed: {reason}")

    def frame(self):
        newest, step_ms = self.snapshot.tick, self.rules.step_ms
        tick = newest + int((self.clock.now() - self.snapshot_ms) / step_ms)
        first = max(self.tick + 1, tick - 15)
        if rows := [self.row() for _ in range(first, tick + 1)]:
            self.tick, shown_ms = tick, (newest - 1) * step_ms
            self.send([encode(messages.Inputs(first, Raw(encode(rows)), shown_ms, newest, newest))])
        if ping := self.pinger.poll():
            hold_ms = self.rng.randint(0, 20)
            self.send([encode(messages.Ping(ping, hold_ms)), encode(messages.Ack(self.reliable))])
