import enum
import sys
from collections import deque, namedtuple
from dataclasses import dataclass, make_dataclass

import msgspec
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from game_net.errors import ProtocolError
from game_net.replication.deltas import Change, apply_changes, changes_between
from game_net.replication.tables import Tables
from game_net.state.copying import find_difference
from game_net.state.encoding import PLAIN, Codec
from game_net.state.msgpack import encode


class Team(enum.Enum):
    RED = "red"


@dataclass
class Unit:
    pos: object
    hp: object = 3


class Loose:
    def __init__(self):
        self.team = Team.RED


GAME = Codec([Unit, Team, Loose])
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
    with pytest.raises((TypeError, ValueError), match=cause):
        codec.pack({"a": [value]})


numbers = st.integers(-500, 500) | st.floats(-500, 500)
entities = st.one_of(
    st.builds(Unit, numbers, numbers),
    st.builds(Unit, st.builds(pygame.Vector2, numbers, numbers), values),
    st.fixed_dictionaries({"x": numbers, "at": st.tuples(numbers, numbers)}),
    values,
)


@given(st.lists(st.dictionaries(st.integers(0, 6), entities, max_size=6), max_size=6))
def test_a_client_that_applies_every_change_has_the_servers_world(worlds):
    tables, sent, had = Tables(GAME, 0.01), [], []
    for world in worlds:
        table = tables.tabulate(world)
        changes = msgspec.msgpack.decode(encode(changes_between(sent, table)), type=list[Change])
        sent, had = table, apply_changes(had, changes)
        assert find_difference(tables.entities(had)[1], world, 0.00501) is None


def test_an_int_in_a_tuple_stays_an_int_beside_another_tuples_float():
    tables, world = Tables(GAME, 0.01), {"cell": (3, 4), "pos": (1.5, 2.5)}
    assert repr(tables.entities(tables.tabulate(world))[1]) == repr(world)


def test_what_stands_still_costs_next_to_nothing():
    tables, world = Tables(GAME, 0.01), {n: Unit(n * 1.5) for n in range(1000)}
    before = tables.tabulate(world)
    world[500].pos += 1
    del world[7]
    world[2000] = Unit(0.5)
    assert len(encode(changes_between(before, tables.tabulate(world)))) < 40


def test_named_tuples_and_deques_keep_their_nature():
    point = namedtuple("Point", "x y")(1, 2)
    arrived = PLAIN.unpack(PLAIN.pack([{point}, deque([1], maxlen=3)]))
    assert repr(arrived) == "[{(1, 2)}, deque([1], maxlen=3)]"


def test_what_could_not_be_a_key_on_arrival_is_refused_by_the_sender():
    with pytest.raises(TypeError, match="as a dict key or in a set"):
        PLAIN.pack({(make_dataclass("Cell", ["x"], frozen=True)(1),)})


def test_a_sprite_travels_without_its_groups_and_its_image_is_named():
    class Ship(pygame.sprite.Sprite):
        pass

    codec, ship = Codec([Ship]), Ship(pygame.sprite.Group())
    ship.rect, tables = pygame.Rect(1, 2, 3, 4), Tables(codec, 0.01)
    for send in (
        lambda: codec.unpack(codec.pack(ship)),
        lambda: tables.entities(tables.tabulate({1: ship}))[1][1],
    ):
        assert (send().rect, send().groups()) == (ship.rect, [])
        ship.skin = pygame.Surface((1, 1))
        with pytest.raises(TypeError, match=r"Ship\.skin, a Surface"):
            send()
        del ship.skin
