import enum
import math
import random
from collections import defaultdict, deque
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

import msgspec
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from game_net import Blend
from game_net.state.copying import copy_state, find_difference


class Mood(enum.Enum):
    CALM = 1
    CROSS = 2


@dataclass
class Data:
    x: float
    score: int


@dataclass(frozen=True, slots=True)
class Frozen:
    x: float
    score: int


class Struct(msgspec.Struct):
    x: float
    score: int


class Named(NamedTuple):
    x: float
    score: int


class Plain:
    def __init__(self, x, score):
        self.x, self.score = x, score


class Slotted:
    __slots__ = ("score", "x")
    __init__ = Plain.__init__


class Sprite(pygame.sprite.Sprite):
    def __init__(self, x, score):
        super().__init__()
        self.image, self.x, self.score = pygame.Surface((2, 2)), x, score


class Box(pygame.Rect):
    def __init__(self, x, score):
        super().__init__(x, 0, 5, 5)
        self.score = score


def halfway(start, end, **rules):
    return Blend(**rules).mix(start, start, end, 0.5)


@pytest.mark.parametrize("cls", [Data, Frozen, Struct, Named, Plain, Slotted, Sprite, Box])
def test_any_kind_of_object_is_copied_compared_and_blended(cls):
    start, end = cls(0.0, 1), cls(10.0, 9)
    mixed, clone = halfway(start, end), copy_state(start)
    assert (type(mixed), mixed.x, mixed.score) == (cls, 5, 1)
    assert clone is not start
    assert find_difference(start, clone) is None
    assert find_difference(start, end)


def test_a_sprite_shares_its_surface_and_groups_but_not_its_rect():
    sprite = Sprite(0.0, 0)
    sprite.rect, sprite.walls = pygame.Rect(0, 0, 4, 4), pygame.sprite.Group(sprite)
    clone = copy_state(sprite)
    clone.rect.x = 9
    assert clone.image is sprite.image
    assert clone.walls is sprite.walls
    assert (sprite.rect.x, len(sprite.walls)) == (0, 1)


def test_containers_keep_their_nature_and_share_nothing_mutable():
    state = [defaultdict(list, a=[1]), deque([1], maxlen=2), {1}, random.Random(1)]
    clone = copy_state(state)
    assert find_difference(state, clone) is None
    clone[0]["a"].append(2), clone[0]["new"].append(1), clone[2].add(2), clone[3].random()
    assert (state[:3], clone[1].maxlen) == ([{"a": [1]}, deque([1]), {1}], 2)
    assert find_difference(state[3], clone[3])


def test_a_state_that_refers_to_itself_is_a_clear_error():
    state = Plain(0.0, 0)
    state.owner = [state]
    with pytest.raises(ValueError, match="Plain refers back to itself"):
        copy_state(state)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (0.0, 10.0, 5.0),
        (0, 10.0, 5.0),
        (0, 10, 0),
        (False, True, False),
        ("a", "b", "a"),
        (None, 4.0, None),
        (Mood.CALM, Mood.CROSS, Mood.CALM),
        ((0.0, 2.0), (4.0, 4.0), (2.0, 3.0)),
        ((255, 0, 0), (200, 50, 0), (255, 0, 0)),
        ([1.0], [3.0, 4.0], [1.0]),
        (Data(0, 0), Data(10, 10), Data(5, 0)),
        (pygame.Vector2(0, 0), pygame.Vector2(3, 5), pygame.Vector2(1.5, 2.5)),
        (pygame.Rect(0, 0, 4, 4), pygame.Rect(10, 6, 4, 4), pygame.Rect(5, 3, 4, 4)),
        ({"x": 1.0}, {"x": math.nan}, {"x": 1.0}),
        ({"angle": 1.0}, {"angle": math.inf}, {"angle": 1.0}),
        ({"rotation": 0}, {"rotation": 1}, {"rotation": 0}),
        (SimpleNamespace(x=0.0), SimpleNamespace(x=4.0), SimpleNamespace(x=2.0)),
        ({"id": 1, "x": 0.0}, {"id": 2, "x": 8.0}, {"id": 1, "x": 0.0}),
        (
            [{"id": 1, "x": 0.0}, {"id": 2, "x": 50.0}],
            [{"id": 2, "x": 60.0}],
            [{"id": 1, "x": 0.0}, {"id": 2, "x": 55.0}],
        ),
    ],
)
def test_floats_vectors_and_rects_blend_and_the_rest_switch(start, end, expected):
    assert halfway(start, end) == expected


def test_the_user_can_say_otherwise():
    start, end = {"pos": (0, 0), "timer": 0.0}, {"pos": (3, 4), "timer": 9.0}
    assert halfway(start, end, smooth="pos", switch=["timer"]) == {"pos": (1.5, 2), "timer": 0}


def test_an_angle_from_359_to_1_turns_2_degrees():
    start, end = {"angle": 359.0, "aim": 6.2}, {"angle": 1.0, "aim": 0.1}
    turned = [Blend(radians="aim").mix(start, start, end, t) for t in (0.25, 0.75)]
    assert [state["angle"] for state in turned] == [359.5, 0.5]
    assert turned[0]["aim"] == pytest.approx(6.2 + (math.tau - 6.1) / 4)


@pytest.mark.parametrize("at", [lambda x, y: {"x": x, "y": y}, lambda x, y: (x, y), pygame.Vector2])
def test_a_teleport_jumps_in_both_axes(at):
    assert halfway(at(0.0, 0.0), at(800.0, 40.0)) == at(0.0, 0.0)


def test_a_difference_is_named_by_its_path():
    a, b = ({"ships": [Data(x, 0)]} for x in (1.0, 1.5))
    assert find_difference(a, b) == "['ships'][0].x: 1.0 against 1.5"
    assert find_difference(a, b, tolerance=0.5) is None


states = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.sampled_from(["x", "id", "angle", "hp"]), inner)
    ),
    max_leaves=8,
)


@given(states, states, st.floats(0, 1))
def test_any_two_states_blend_without_changing_either(start, end, amount):
    before = repr((start, end))
    Blend().mix(start, start, end, amount)
    assert find_difference(Blend().mix(start, start, end, 0.0), start, 1e-6) is None
    assert repr((start, end)) == before


@pytest.mark.parametrize("key", ["id", "row"])
def test_an_array_where_a_plain_value_was_does_not_upset_blending(key):
    numpy = pytest.importorskip("numpy")
    base, start, end = {key: [1]}, {key: [numpy.arange(9)]}, {key: [numpy.arange(9) + 1]}
    assert Blend().mix(base, start, end, 0.5) == base
