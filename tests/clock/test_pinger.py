import json
import math
import threading
from itertools import pairwise
from random import Random

import pytest
from websockets.sync.client import connect
from websockets.sync.server import serve

from game_net import ClockSync, Pinger, SteadyClock
from tests.waiting import until


class FakeClock:
    ms = 0.0

    def now(self):
        return self.ms


def test_it_pings_in_a_burst_and_then_about_four_times_a_second_at_uneven_gaps():
    clock = FakeClock()
    pinger, times = Pinger(ClockSync(clock.now), Random(1)), []
    for clock.ms in range(35_000):
        if pinger.poll():
            times.append(clock.ms)
    gaps = [b - a for a, b in pairwise(times[100:])]
    assert (times[0], sum(ms < 1500 for ms in times) >= 15) == (0, True)
    assert sum(gaps) / len(gaps) == pytest.approx(250, rel=0.1)
    assert max(gaps) - min(gaps) > 100


@pytest.mark.parametrize(
    "reply", [(99, 5.0), (1, math.nan), (1, 5.0, 4.0), (1, "5"), ([], 5.0), (1, None), (1, 10**400)]
)
def test_a_reply_that_cannot_be_true_is_dropped_and_counted(reply):
    pinger = Pinger(ClockSync(FakeClock().now))
    assert pinger.poll() == 1
    assert not pinger.pong(*reply)
    assert (pinger.dropped, pinger.sync.count) == (1, 0)


def test_a_ping_is_answered_only_once():
    pinger = Pinger(ClockSync(FakeClock().now))
    ping = pinger.poll()
    assert [pinger.pong(ping, 5.0), pinger.pong(ping, 5.0)] == [True, False]


def test_a_plain_websockets_server_with_its_own_json_gains_clock_sync():
    clock = SteadyClock()

    def handle(socket):
        for message in map(json.loads, socket):
            socket.send(json.dumps({"pong": message["ping"], "time": clock.now() + 123_456}))

    def exchange():
        if ping := pinger.poll():
            socket.send(json.dumps({"ping": ping}))
            reply = json.loads(socket.recv(10))
            pinger.pong(reply["pong"], reply["time"])
        return pinger.sync.count >= 4

    pinger = Pinger(ClockSync(clock.now))
    with serve(handle, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever).start()
        with connect(f"ws://127.0.0.1:{server.socket.getsockname()[1]}", proxy=None) as socket:
            until(exchange)
    assert abs(pinger.sync.offset_ms - 123_456) <= pinger.sync.error_bound_ms
