import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from game_net.errors import ProtocolError
from game_net.state import pieces
from game_net.state.encoding import PLAIN
from game_net.state.msgpack import encode


class Pairs(list):
    """A map whose keys may be anything."""


def pack(value):
    if isinstance(value, Pairs):
        return bytes([0x80 + len(value)]) + b"".join(pack(k) + pack(v) for k, v in value)
    if isinstance(value, list):
        return bytes([0x90 + len(value)]) + b"".join(map(pack, value))
    return encode(value)


def is_well_formed(parts):
    try:
        for part in parts:
            PLAIN.unpack(part)
    except ProtocolError:
        return False
    return True


labels = st.sampled_from([b"tuple", b"set", b"deque", b"Vector2", b"Nonsense"]).map(
    lambda name: msgspec.msgpack.Ext(0, name)
)
anything = st.recursive(
    st.none() | st.integers(-1, 3) | st.just("some longer text"),
    lambda inner: (
        st.lists(inner, max_size=6)
        | st.builds(lambda label, items: [label, *items], labels, st.lists(inner, max_size=5))
        | st.builds(lambda item, label: [item, item, label], inner, labels)
        | st.lists(st.tuples(inner, inner), max_size=3, unique_by=lambda p: pack(p[0])).map(Pairs)
    ),
    max_leaves=20,
)


@settings(max_examples=400)
@given(anything, st.integers(0, 32))
def test_the_pieces_are_well_formed_exactly_when_the_whole_is(value, depth):
    packed = b"\x91" * depth + pack(value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_BYTES", 6)
        assert is_well_formed(pieces.pieces_of(packed)) == is_well_formed([packed])


@pytest.mark.parametrize(
    "value", [[[]] * 70_000, {"a": [{n: (n,) for n in range(9000)}]}, {tuple(range(20_000)): 1}]
)
def test_every_piece_is_small(value):
    assert max(map(len, pieces.pieces_of(PLAIN.pack(value)))) < pieces.PIECE_BYTES + 100
