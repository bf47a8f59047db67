"""Neither state machine may raise, whatever the other end sends."""

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from game_net import Disconnected
from game_net.state.msgpack import encode
from tests.games import Field, Keys, of_type, started

labels = st.builds(
    msgspec.msgpack.Ext,
    st.integers(-1, 2),
    st.sampled_from([b"tuple", b"set", b"Vector2", b"Rect", b"Runner", b"\xff"]),
)
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 200)
    | st.floats()
    | st.sampled_from(["", "#", "#dict", "#Vector2", "Runner", "x", 2**63, b"\xc1"])
    | labels,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from([0, "#", "#dict", "Runner"]), inner)
    ),
    max_leaves=10,
)
count, time = st.integers(0, 300), st.floats(0, 2e12)
rows = st.lists(st.tuples(st.floats(), st.floats(-1, 1), anything, st.booleans()), max_size=3)
plausible = st.one_of(
    st.tuples(st.just(2), count, st.floats()),
    st.tuples(st.just(3), count, st.floats(), st.floats()),
    st.tuples(st.just(4), count, count),
    st.tuples(st.just(5), anything, st.none() | time, st.none() | count, st.none() | st.text()),
    st.tuples(st.just(6), count, anything, time),
    st.tuples(st.sampled_from([7, 8]), count, st.text()),
    st.tuples(st.just(9), count, rows | anything, time, count),
    st.tuples(st.just(10), count, time, count, count, count, anything, anything, anything),
    st.builds(lambda tag, rest: [tag, *rest], st.integers(0, 11), st.lists(anything, max_size=6)),
)
sequences = st.lists(st.binary(max_size=30) | plausible.map(encode), min_size=1, max_size=5)


@settings(max_examples=120)
@given(sequences)
def test_nothing_that_a_client_sends_harms_the_server_or_another_player(payloads):
    stepper, stranger, other = started(2, link="lan", settle_ms=100)
    stranger.fps, other.input = 0, Keys(dx=1)
    stranger._network.sockets[0].send(payloads)
    stepper.run(200)
    assert not of_type(Disconnected, other.events)
    assert other.replica.confirmed.x > 30


class Trusting(Field):
    """The server decides what a state holds, so this step takes any."""

    step = staticmethod(lambda state, keys, dt: state)


@settings(max_examples=200)
@given(sequences)
def test_nothing_that_a_server_sends_raises_in_the_game(payloads):
    stepper, client = started(game=Trusting, link="lan", settle_ms=100)
    client._network.sockets[1].send(payloads)
    stepper.run(100)
    assert client.connected or client.problem
