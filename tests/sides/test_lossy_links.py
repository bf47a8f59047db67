"""What side connections do for a game, and when they stay away."""

import math
from itertools import pairwise
from random import Random
from statistics import mean

import pytest

from game_net import Disconnected, GameEvent, Limits, Message
from game_net.protocol.messages import VERSION, Bundle, Hello, Ping
from game_net.state.msgpack import encode
from game_net.testing import Link, Stepper
from tests.games import Field, Keys, of_type, started, wandering
from tests.tables import Table
from tests.touching import MALLET, Hockey, chase_the_puck, record, start

LOSSY = Link(30, 3, loss=0.05)


@pytest.fixture
def without_sides(monkeypatch):
    return lambda: monkeypatch.setattr("game_net.client.sides.MOST_SIDES", 0)


def braided(players=1, game=Field, **options):
    stepper, *clients = started(players, game, LOSSY, settle_ms=10_000, **options)
    assert [client.connections for client in clients] == [5] * players
    return stepper, *clients


def share_with_sides(stepper, client, seconds):
    counts = []
    client.on_frame = lambda: counts.append(client.connections)
    stepper.run(seconds * 1000)
    return sum(count > 1 for count in counts) / len(counts)


def test_the_picture_and_the_inputs_get_round_a_stalled_connection(without_sides):
    def lateness():
        stepper, me = started(link=LOSSY, settle_ms=60_000)  # the input delay goes by a minute
        inputs, delays = stepper._hub.rooms.by_name[""].match._seats[me.id].inputs, []
        me.on_frame = lambda: delays.append((me.replica.delay_ms, inputs.delay_ticks))
        stepper.run(20_000)
        return map(mean, zip(*delays, strict=True))

    picture_ms, input_ticks = lateness()
    without_sides()
    alone_ms, alone_ticks = lateness()
    assert picture_ms < min(135, 0.75 * alone_ms)
    assert input_ticks < 0.7 * alone_ticks


def test_at_5_percent_loss_wandering_is_never_corrected_and_no_tap_is_lost():
    stepper, me = braided()
    keys, taps, rng = wandering(), [], Random(1)

    def press():
        taps.append(len(taps) % 9 == 0 and rng.random() < 0.5)
        return Keys(keys().dx, 0, aim=(0.0, 0.0) if taps[-1] else None, rewind=False)

    me.input = press
    stepper.run(60_000)
    me.input = Keys()
    stepper.run(2000)
    assert me.replica.corrections == 0
    assert len(stepper.game().shots) == sum(taps)


def test_a_puck_jumps_at_most_half_as_often(without_sides):
    def jumps():
        game = type("Hockey", (Hockey,), {"input_delay": 0})
        stepper, clients = start(game, Link(60, 3, 0.05), decide=chase_the_puck)
        stepper.run(8000)
        screens = [record(client) for client in clients]
        stepper.run(60_000)
        pucks = [[(s.world["puck"].x, s.world["puck"].y) for s in scenes] for scenes in screens]
        return sum(math.dist(a, b) > MALLET for each in pucks for a, b in pairwise(each))

    with_sides = jumps()
    without_sides()
    assert with_sides <= jumps() / 2 > 0


def test_latest_messages_get_round_too_and_keep_their_order_among_the_others(without_sides):
    def lateness_ms():
        stepper, a, b = started(2, None, LOSSY)
        numbers = iter(range(10**6))
        a.on_frame = lambda: a.send(n := next(numbers), latest="pos" if n % 7 else None)
        stepper.run(40_000)
        heard = of_type(Message, b.events)
        assert [m.data for m in heard] == sorted({m.data for m in heard})
        assert {m.data for m in heard} >= set(range(0, heard[-1].data, 7))
        return sorted(m.arrived_ms - m.server_ms for m in heard[-1500:])[-75]

    with_sides = lateness_ms()
    without_sides()
    assert with_sides < 0.6 * lateness_ms()


def test_an_event_never_comes_after_a_later_snapshot():
    class Counting(Field):
        def update(self, dt):
            if self.tick % 5 == 0:
                self.world["count"] = self.tick
                self.emit(self.tick)

    stepper, me = braided(game=Counting)
    me.replica.interpolate, pairs = False, []
    me.on_frame = lambda: pairs.append((me.events[-1], me.scene.world["count"]))
    stepper.run(20_000)
    assert all(event.data >= count - 5 for event, count in pairs if isinstance(event, GameEvent))


def test_a_download_is_not_copied():
    stepper, a, b = braided(2)
    before = b.traffic[0]
    a.send(bytes(250_000))
    stepper.run(12_000)
    assert len(of_type(Message, b.events)) == 1
    assert b.traffic[0] - before < 250_000 + 100_000


@pytest.mark.parametrize("link", ["lan", "cable", Link(30, 3), Link(100, 5)])
def test_a_clean_link_has_one_connection(link):
    assert share_with_sides(*started(link=link), seconds=30) == 0


def test_a_game_that_sends_nothing_urgent_has_one_connection():
    assert share_with_sides(*started(game=Table, link=LOSSY), seconds=60) == 0


def test_sides_are_given_up_where_the_whole_link_stalls():
    stepper, me = started(link=Link(20, 3, spikes=0.02, spike_ms=80))
    assert 0 < share_with_sides(stepper, me, seconds=120) < 0.4


def test_sides_close_once_the_link_is_clean():
    stepper, me = braided()
    me.set_link(Link(30, 3))
    stepper.run(65_000)
    assert me.connections == 1
    assert stepper._hub.sides._sides == {}


@pytest.mark.parametrize("kb_per_s", [4, 8])
def test_sides_do_not_make_a_narrow_link_worse(kb_per_s, without_sides):
    def delay_ms():
        stepper, me = started(link=Link(30, 3, 0.02, kb_per_s=kb_per_s))
        me.input, delays = wandering(), []
        me.on_frame = lambda: delays.append(me.replica.delay_ms)
        stepper.run(60_000)
        return sum(delays) / len(delays)

    with_sides = delay_ms()
    without_sides()
    assert with_sides < 1.15 * delay_ms()


def test_the_clock_keeps_to_the_main_connection_when_sides_take_another_route():
    stepper, me = braided()
    for near in me._network.open_ends[1:]:
        near._pipe._direction = type(way := me._network.path.up)(
            lambda: Link(2), way.now, way.at, Random(1)
        )
    errors = []
    me.on_frame = lambda: errors.append(abs(me.server_now() - stepper.server_now()))
    stepper.run(20_000)
    assert max(errors) < 1


def test_play_goes_on_when_sides_break_and_they_come_back():
    stepper, me = braided()
    me.input = wandering()
    for which in (1, 2, 3, 1, 1):
        me.cut(which)
        stepper.run(300)
    stepper.run(5000)
    assert of_type(Disconnected, me.events) == []
    assert me.replica.corrections == 0
    assert me.connections == 5


def test_a_side_that_goes_silent_is_replaced():
    stepper, me = braided()
    dead = me._network.open_ends[2]
    dead.send = dead.other.send = lambda payloads: None
    stepper.run(10_000)
    assert dead not in me._network.open_ends
    assert me.connections == 5


def test_200_cuts_singly_and_together_lose_repeat_and_reorder_nothing():
    (stepper, a, b), rng, count = braided(2), Random(0), 0
    for _ in range(200):
        for _ in range(5):
            a.send(count), b.send(bytes(rng.choice([1, 1, 5000])) + str(count).encode())
            count += 1
            stepper.run(rng.uniform(0, 100))
        rng.choice([a, b]).cut(rng.choice([None, 0, 1, 1, 2, 2, 3, 4]))
    stepper.run(15_000)
    assert [m.data for m in of_type(Message, b.events)] == list(range(count))
    assert [int(m.data.strip(b"\0")) for m in of_type(Message, a.events)] == list(range(count))


def test_sides_count_towards_the_limit_but_give_way_to_players():
    stepper = Stepper(Field, LOSSY, limits=Limits(connections=3))
    me = stepper.connect()
    stepper.run(10_000)
    assert me.connections == 3
    others = [stepper.connect(link="lan") for _ in range(2)]
    stepper.run(3000)
    assert [client.connections for client in (me, *others)] == [1, 1, 1]


class Stranger:
    def __init__(self, client, room, *payloads):
        self.payloads, self.heard, self.reason = list(payloads), [], None
        client._network.dial(room, self)

    def opened(self, channel):
        channel.send(self.payloads)

    def received(self, payloads, at_ms):
        self.heard += payloads

    def closed(self, code, reason):
        self.reason = reason


def test_a_side_must_prove_whose_it_is_and_its_key_takes_over_no_place():
    stepper, me = started()
    welcome = me._welcome
    guess = Stranger(me, "", encode(Hello(VERSION, side=welcome.resume)))
    elsewhere = Stranger(me, "other", encode(Hello(VERSION, side=welcome.side_key)))
    Stranger(me, "", encode(Hello(VERSION, resume=welcome.side_key)))
    unruly = Stranger(me, "", encode(Hello(VERSION, side=welcome.side_key)), encode(Ping(1)))
    stepper.run(1000)
    assert guess.heard == elsewhere.heard == []
    assert guess.reason == elsewhere.reason == "no connection has that side key"
    assert unruly.reason == "a side connection carries only bundles"
    assert of_type(Disconnected, me.events) == []
    assert me.players == [1, 2]


def test_a_player_has_at_most_four_sides_and_their_key_ends_with_the_connection():
    stepper, me = started()
    hello = encode(Hello(VERSION, side=me._welcome.side_key))
    sides = [Stranger(me, "", hello) for _ in range(6)]
    stepper.run(500)
    assert sum(side.reason is None for side in sides) == 4
    me.cut(0)
    late = Stranger(me, "", hello)
    stepper.run(1000)
    assert all(side.reason is not None for side in [*sides, late])


def test_a_bundle_inside_a_bundle_is_refused():
    stepper, me = started()
    me._network.sockets[0].send([encode(Bundle(1, 0, [encode(Bundle(2, 1, []))]))])
    stepper.run(500)
    assert me.problem == "a bundle inside a bundle"
