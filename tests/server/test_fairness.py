"""Nobody pays for what another player, or another room, does. On the fake clock."""

from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from game_net import Disconnected, GameEvent, Left, Limits, Message, SessionLost
from game_net.protocol.channel import GOING_AWAY
from game_net.server.turns import TURN_MS
from game_net.state.encoding import Codec
from game_net.testing import PRESETS, Link, Stepper
from tests.client.test_messages import heard, room_of
from tests.games import Field, Keys, of_type, started

SMALL = Limits(outbox_bytes=300_000)
NARROW = Link(15, 1, kb_per_s=100)


def numbered(count, size):
    return [bytes([number]) * size for number in range(count)]


@pytest.mark.parametrize("kb_per_s", [10, 100])
def test_a_fast_sender_is_slowed_and_a_slow_reader_gets_everything(kb_per_s):
    stepper, sender, reader = room_of(2, limits=SMALL)
    reader.set_link(Link(15, 1, kb_per_s=kb_per_s))
    messages = numbered(6, 200_000)  # at 10 kB/s, each takes longer than a reader may be stuck
    for data in messages:
        sender.send(data)
    stepper.run(1500)
    assert sender._connection.unconfirmed_bytes > 500_000
    stepper.run(1_300_000 / kb_per_s)
    assert heard(reader) == messages
    assert not of_type(Disconnected, sender.events + reader.events)


def test_cuts_while_a_sender_is_slowed_lose_and_repeat_nothing():
    (stepper, sender, reader), rng = (
        room_of(2, NARROW, limits=Limits(outbox_bytes=50_000)),
        Random(1),
    )
    sender.set_link("cable")
    messages = numbered(60, 30_000)
    for data in messages:
        sender.send(data)
    for _ in range(20):
        stepper.run(rng.uniform(0, 2000))
        rng.choice([sender, reader]).cut()
    stepper.run(20_000)
    assert heard(reader) == messages


def test_chat_does_not_wait_for_a_reader_whom_another_sender_has_filled():
    stepper, bulky, chatty, slow = room_of(3, limits=SMALL)
    slow.set_link(Link(15, kb_per_s=10))
    for data in numbered(20, 100_000):
        bulky.send(data, to=slow.id)
    stepper.run(2000)
    chatty.send("hello")
    stepper.run(100)
    assert heard(bulky) == ["hello"]


def test_a_reader_who_takes_nothing_holds_a_sender_for_8_s_at_most():
    stepper, sender, reader, stuck = room_of(3, limits=SMALL)
    stuck.stall(60_000)
    messages = numbered(10, 100_000)
    for data in messages:
        sender.send(data)
    stepper.run(9000)
    assert heard(reader) == messages
    assert of_type(Left, reader.events) == [
        Left(stuck.id, "fell too far behind in reading messages")
    ]


def test_a_sender_who_leaves_while_slowed_is_heard_to_the_end():
    stepper, sender, reader = room_of(2, limits=SMALL)
    reader.set_link(NARROW)
    messages = numbered(10, 100_000)
    for data in messages:
        sender.send(data)
    sender.close()
    stepper.run(12_000)
    assert heard(reader) == messages
    assert reader.events[-1] == Left(1, "left")


@pytest.mark.parametrize("kb_per_s", [50, 400])
@pytest.mark.parametrize("direction", ["up", "down"])
def test_bulk_data_fills_a_narrow_link_without_delaying_play(direction, kb_per_s):
    stepper, player, other = started(2)
    player.set_link(Link(15, 1, kb_per_s=kb_per_s))
    sender, reader = (player, other) if direction == "up" else (other, player)
    player.input, game, ages = Keys(dx=1), stepper.game(), []
    messages = numbered(kb_per_s // 25, 250_000)  # ten seconds' worth
    for data in messages:
        sender.send(data)
    player.on_frame = lambda: ages.append(player.scene.me.steps - player.replica.confirmed.steps)
    stepper.run(13_000)
    assert heard(reader) == messages
    quiet_ms, ages_ms = 142, sorted(age * 1000 / game.step_hz for age in ages)
    assert ages_ms[len(ages) // 2] < quiet_ms + 5000 / kb_per_s
    assert ages_ms[-1] < quiet_ms + 20_000 / kb_per_s  # while the window finds its size
    assert player.replica.corrections == 0


@pytest.mark.parametrize(
    ("link", "seconds"),
    [
        ("cable", 1),
        ("mobile", 4),
        (replace(PRESETS["mobile"], loss=0), 3),
        (replace(PRESETS["awful"], loss=0), 6),
    ],
)
def test_jitter_is_not_mistaken_for_a_narrow_link(link, seconds):
    stepper, sender, reader = room_of(2, link)
    messages = numbered(10, 100_000)
    for data in messages:
        sender.send(data)
    stepper.run(seconds * 1000)
    assert heard(reader) == messages


def test_a_stopping_server_first_delivers_what_it_took():
    stepper, host, guest = room_of(2)
    guest.set_link(NARROW)
    messages = [*numbered(10, 100_000), "game over"]
    for data in messages:
        host.send(data)
    stepper.run(2000)
    stepper.stop_server()
    host.send("too late")
    stepper.run(45_000)
    assert heard(guest) == messages
    assert of_type(Disconnected, guest.events)[0].reason == "the server is shutting down"
    assert of_type(SessionLost, host.events)[0].undelivered == ["too late"]


def test_a_stopping_server_does_not_wait_long_for_a_reader_who_takes_nothing():
    stepper, host, guest = room_of(2)
    guest.stall(60_000)
    host.send("hello?")
    stepper.run(100)
    stepper.stop_server()
    stepper.run(3100)
    assert not host.connected


@pytest.mark.parametrize("limit", [512 * 1024, 5000, 900_000])
def test_too_many_latest_keys_raise_in_send_and_those_before_are_kept(limit):
    stepper, sender = room_of(1, "lan", limits=Limits(latest_bytes=limit))
    kept = 0
    with pytest.raises(ValueError, match=f"at most {limit:,} bytes"):
        while True:
            sender.send(bytes(1000), latest=f"tile {kept}")
            kept += 1
    sender.send(bytes(1000), latest="tile 0")
    stepper.run(1000)
    late = stepper.connect()
    stepper.run(1000)
    assert len(heard(late)) == kept == pytest.approx(limit / 1140, abs=5)


@pytest.mark.parametrize("sizes", [[9 << 20], [5 << 20, 5 << 20]])
def test_events_past_the_limit_raise_in_emit_and_the_rest_arrive(sizes):
    stepper, client = started(link="lan")
    with pytest.raises(ValueError, match="over the limit"):
        for size in sizes:
            stepper.game().emit(bytes(size))
    stepper.run(2000)
    assert [len(event.data) for event in of_type(GameEvent, client.events)] == sizes[:-1]
    assert client.connected


def test_an_input_too_large_to_send_raises_in_play():
    from dataclasses import make_dataclass

    class Talk(Field):
        Input = make_dataclass("Words", [("text", str, "")])
        step = staticmethod(lambda runner, words, dt: None)
        act = lambda *_: None  # noqa: E731

    stepper, client = started(game=Talk)
    with pytest.raises(ValueError, match="use session.send"):  # noqa: RUF043
        client.play(Talk.Input("x" * 5000))
    client.input, client.fps = Talk.Input("x" * 2000), 5
    stepper.run(20_000)
    assert client.connected


def test_a_hidden_player_is_judged_by_their_real_state_on_a_jittery_link():
    class Spy(Field):
        def visible(self, player, entity):
            return entity is not self.players[1]

    stepper, spy = started(game=Spy, link="wifi")
    spy.input, other, seen = Keys(dx=1), stepper.connect(), set()
    other.on_frame = lambda: seen.update(other.scene.players)
    stepper.run(5000)
    assert seen == {other.id}


def test_a_proxy_that_goes_away_does_not_take_the_player_with_it():
    stepper, a, b = room_of(2)
    near, far = a._network.sockets
    near.close(GOING_AWAY, ""), far.close(GOING_AWAY, "")
    a._connection.closed(GOING_AWAY, "")
    stepper.run(1000)
    assert (a.id, a.connected, b.players) == (1, True, [1, 2])


@pytest.mark.parametrize("code", [1002, 1003, 1007, 1009])
def test_a_fault_in_a_frame_is_final_at_both_ends(code):
    stepper, a, b, c = room_of(3)
    a._network.sockets[0].close(code, "too big")
    b._network.sockets[1].close(code, "too big")
    stepper.run(100)
    assert Left(1, "too big") in c.events
    assert b.ended


class Costly(Stepper):
    """A server whose work takes time: `spend` moves its steady clock on."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.spent_ms, self.turns_ms = 0.0, []
        turns, later = self._hub.turns, self._server.later
        turns.steady = lambda: self.now_ms + self.spent_ms
        turns.later = lambda ms, action: later(ms + self.spent_ms, lambda: self._timed(action))

    def spend(self, ms):
        self.spent_ms += ms

    def _timed(self, action):
        action()
        spent_ms, self.spent_ms = self.spent_ms, 0.0
        if spent_ms:
            self.turns_ms.append(spent_ms)
            self.pause_server(spent_ms)


def test_a_slow_room_does_not_freeze_the_others():
    times = []

    class Uneven(Field):
        def update(self, dt):
            stepper.spend(25) if self.room == "slow" else times.append(stepper.now_ms)

    stepper = Costly(Uneven, "lan")
    stepper.connect(room="fine"), stepper.connect(room="slow")
    stepper.run(5000)
    assert max(stepper.turns_ms) == 25
    assert max(b - a for a, b in pairwise(times)) <= 25 + 1000 / 60
    assert len(times) == pytest.approx(300, abs=3)


@pytest.mark.parametrize(
    "messages", [[[[]] * 60_000], [{n: [] for n in range(30_000)}], [[]] * 1500]
)
def test_a_costly_message_is_checked_a_little_at_a_time(messages, monkeypatch):
    stepper, unpack = Costly(None, "lan"), Codec.unpack
    sender, reader = stepper.connect(), stepper.connect(fps=0)
    stepper.run(500)
    for data in messages:
        sender.send(data)
    with monkeypatch.context() as patch:
        patch.setattr(
            Codec, "unpack", lambda *a: (stepper.spend(0.1 + len(a[1]) / 1000), unpack(*a))
        )
        stepper.run(2000)
    assert [event.data for event in of_type(Message, reader.update())] == messages
    assert max(stepper.turns_ms) < 2 * TURN_MS
