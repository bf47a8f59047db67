import enum
import sys
from collections import deque, namedtuple
from dataclasses import dataclass, make_dataclass

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from game_net.errors import ProtocolError
from game_net.state.copying import find_difference
from game_net.state.encoding import PLAIN, Codec
from game_net.state.msgpack import encode


class Team(enum.Enum):
    RED = "red"


class Side(enum.Enum):
    RED = "red"


@dataclass
class Unit:
    pos: object
    hp: object = 3


class Loose:
    def __init__(self):
        self.team = Team.RED


GAME = Codec([Unit, Team, Side, Loose])
scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text()
keys = st.text(max_size=3) | st.integers(0, 9) | st.tuples(st.integers(0, 9), st.booleans())
values = st.recursive(
    scalars | st.binary() | st.sets(keys) | st.builds(pygame.Vector2, st.floats(-9, 9)),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=8,
)


@given(values)
def test_what_is_sent_is_what_arrives(value):
    arrived = PLAIN.unpack(PLAIN.pack(value))
    assert type(arrived) is type(value)
    assert find_difference(arrived, value) is None


def test_a_games_classes_arrive_as_themselves_and_between_players_as_plain_data():
    unit = Unit(pygame.Rect(1, 2, 3, 4), Team.RED)
    assert GAME.unpack(GAME.pack(unit)) == unit
    assert GAME.unpack(GAME.pack(Loose())).team is Team.RED
    assert PLAIN.unpack(PLAIN.pack(unit)) == {"pos": pygame.Rect(1, 2, 3, 4), "hp": "red"}


def test_a_player_cannot_make_another_build_a_class():
    with pytest.raises(ProtocolError, match="'Unit' is not one of"):
        PLAIN.unpack(GAME.pack(Unit(0)))


def test_a_vector_is_a_tuple_in_a_program_without_pygame(monkeypatch):
    packed = PLAIN.pack(pygame.Vector2(1, 2))
    monkeypatch.delitem(sys.modules, "pygame")
    assert repr(PLAIN.unpack(packed)) == "(1.0, 2.0)"


def nested(depth, wrap=lambda inner: [inner]):
    return wrap(nested(depth - 1, wrap)) if depth else 0


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: (v,), lambda v: {"k": v}])
def test_both_ends_allow_the_same_nesting(wrap):
    assert PLAIN.unpack(PLAIN.pack(nested(32, wrap))) == nested(32, wrap)
    with pytest.raises(ValueError, match="nested more than 32"):
        PLAIN.pack(nested(33, wrap))
    with pytest.raises(ProtocolError, match="nested more than 32"):
        PLAIN.unpack(encode(nested(33, wrap)))


@pytest.mark.parametrize(
    ("codec", "value", "cause"),
    [
        (PLAIN, pygame.Surface((1, 1)), "cannot send a Surface"),
        (PLAIN, 2**70, "more than 64 bits"),
        (Codec([]), Unit(0), "add that class to your Game's `states`"),
    ],
)
def test_what_cannot_be_sent_is_named(codec, value, cause):
    with pytest.raises((TypeError, ValueError), match=rf"^data\['a'\]\[0\]: .*{cause}"):
        codec.pack({"a": [value]})


def test_named_tuples_and_deques_keep_their_nature():
    point = namedtuple("Point", "x y")(1, 2)
    arrived = PLAIN.unpack(PLAIN.pack([{point}, deque([1], maxlen=3)]))
    assert repr(arrived) == "[{(1, 2)}, deque([1], maxlen=3)]"


def test_what_could_not_be_a_key_on_arrival_is_refused_by_the_sender():
    with pytest.raises(TypeError, match="as a dict key or in a set"):
        PLAIN.pack({(make_dataclass("Cell", ["x"], frozen=True)(1),)})


@pytest.mark.parametrize(
    "value", [{Team.RED: 1, Side.RED: 2}, {(Team.RED,): 1, ("red",): 2}, {Team.RED, Side.RED}]
)
def test_enum_keys_with_equal_values_stay_apart_in_a_game_and_are_refused_between_players(value):
    assert GAME.unpack(GAME.pack(value)) == value
    with pytest.raises(ValueError, match=r"data\['a'\]: .* two of these keys would be one"):
        PLAIN.pack({"a": value})
