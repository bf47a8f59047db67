"""A player's own state as one row, and what is near a player."""

import math
from dataclasses import dataclass
from typing import Any

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw

from game_net.errors import ProtocolError
from game_net.replication.rows import Rows, changes_between, state_in
from game_net.replication.sight import Sight
from game_net.state.encoding import Codec
from game_net.state.msgpack import encode
from tests.replication.worlds import exactly


@dataclass
class Trio:
    a: Any = 0
    b: Any = 0
    c: Any = 0


ROWS = Rows(Codec([Trio]))
numbers = st.integers(0, 2) | st.sampled_from([0.0, 1.0, 1e-300, math.inf])
parts = st.one_of(
    numbers,
    st.sampled_from([None, True, False, "", "idle", b"\0"]),
    st.builds(pygame.Vector2, numbers, numbers),
    st.builds(pygame.Rect, *[st.integers(0, 1)] * 4),
)


@given(st.lists(st.builds(Trio, parts, parts, parts), min_size=1, max_size=6))
def test_each_state_arrives_exactly_whatever_came_before(states):
    sent = received = None
    for state in states:
        before, sent = sent, ROWS.row_of(state)
        if change := changes_between(before, sent):
            received = ROWS.applied(received, change)
        assert exactly(state_in(received)) == exactly(state)


def test_a_vector_costs_only_the_number_that_moved():
    before, after = (ROWS.row_of(Trio(pygame.Vector3(x, 0.5, 0.5), "idle")) for x in (0.1, 0.2))
    assert len(changes_between(before, after)) == 13


@pytest.mark.parametrize(
    "state", [None, Trio([1]), Trio(Trio()), Trio("long" * 20), Trio(*[pygame.Vector2()] * 2)]
)
def test_anything_else_needs_a_picture(state):
    assert ROWS.row_of(state) is None


@pytest.mark.parametrize(
    "cells",
    [
        {4: 1},
        {-4: 1},
        {0: ["Trio", []], 1: 1},
        {0: ["Stranger", []]},
        {0: 7},
        {0: ["Trio", [[0, "quit", 1]]], 1: 1, 2: 1, 3: 1},
        {0: ["Trio", [[0, "Vector2", 2**60]]]},
        {0: ["Trio", [[0, "Vector2", -9]]]},
        {0: ["Trio", [[7, "Vector2", 1]]], 1: 1, 2: 1, 3: 1},
    ],
)
def test_a_malformed_row_is_refused(cells):
    with pytest.raises(ProtocolError, match="malformed"):
        ROWS.applied(ROWS.row_of(Trio()), Raw(encode(encode(cells))))


places = st.builds(pygame.Vector3, *[st.integers(-9, 9)] * 3)


@given(st.lists(places | st.none()), places, st.sampled_from([0, 0.1, 1, 3, 5, math.inf]))
def test_sight_finds_exactly_what_is_within_reach(entities, me, reach):
    near = [row for row, it in enumerate(entities) if it is None or math.dist(it, me) <= reach]
    assert Sight(entities, reach).rows_near(me) == near
