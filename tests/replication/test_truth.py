"""What a client is given equals what the server holds, and is the client's to change."""

import copy
import importlib.util
import math
from dataclasses import dataclass
from random import Random

import numpy as np
import pygame
import pytest

from game_net import Game, GameEvent
from game_net.state.copying import copy_state
from tests.games import Keys, Runner, of_type, started
from tests.replication.worlds import Box, Frozen, Plain, Rank, Suit, Things, exactly


def shown(world, game=Things):
    stepper, client = started(game=game, link="lan", settle_ms=100)
    stepper.game().world.update(world)
    stepper.run(400)
    return stepper, client


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(("before", "after"), [(0, False), (False, 0), (1, 1.0), (1, Rank.ACE)])
def test_a_change_of_type_alone_arrives(before, after, size):
    world = {"boxes": [Box(before) for _ in range(size)], "grid": [[before] * size]}
    stepper, client = shown(world)
    world["boxes"][-1].value = world["grid"][0][-1] = after
    stepper.run(200)
    assert client.scene.world["boxes"][-1].value is after or type(after) is float
    assert type(client.scene.world["grid"][0][-1]) is type(after)
    assert exactly(client.scene.world) == exactly(world)


def test_the_world_keeps_its_order():
    stepper, client = shown({"c": Box(), 1: 2.5, "a": Box(), "b": {"y": 1, "x": 2}})
    world = stepper.game().world
    world["c"], world["b"]["y"] = world.pop("c"), world["b"].pop("y")
    stepper.run(200)
    assert list(client.scene.world) == [1, "a", "b", "c"]
    assert list(client.scene.world["b"]) == ["x", "y"]


@pytest.mark.parametrize("value", [1e-12, 0, True])
def test_the_least_change_reaches_a_players_own_state(value):
    stepper, client = started(game=Things)
    client.fps, stepper.game().players[1].hits = 30, 1.0
    stepper.run(500)
    stepper.game().players[1].hits = value
    stepper.run(500)
    assert repr(client.scene.me.hits) == repr(value)


def test_a_float_is_exact_at_rest_and_nearly_so_on_the_move():
    class Rolling(Things):
        def update(self, dt):
            self.world["ball"] = Box(self.tick, math.sin(min(self.tick, 200) / 9) * 1e-3)

    (stepper, client), errors = started(game=Rolling, settle_ms=500), []
    client.replica.interpolate = False

    def compare():
        ball = client.scene.world["ball"]
        errors.append(abs(ball.x - math.sin(min(ball.value, 200) / 9) * 1e-3))

    client.on_frame = compare
    stepper.run(4000)
    assert 0 < max(errors) < 2 / 9 * 1e-3 / 2000
    assert errors[-1] == 0


def test_a_given_precision_still_rounds():
    game = type("Coarse", (Things,), {"precision": 0.5})
    stepper, client = shown({"at": pygame.Vector2(1.3, 7.1), (k := "keys"): {0.3: 0.3}}, game)
    stepper.game().players[1].x = 1.3
    stepper.run(500)
    assert client.scene.world == {"at": (1.5, 7), k: {0.3: 0.5}}
    assert client.scene.me.x == 1.3


def test_an_object_that_a_player_holds_twice_is_one_object_and_predicts_right():
    class Armed(Things):
        def join(self, player):
            gun = Box(9999)
            return Plain(bag=(Frozen([gun]),), held=gun, spare={"gun": gun})

        @staticmethod
        def step(me, keys, dt):
            me.held.value -= 1

    _, client = started(game=Armed, link="mobile", settle_ms=4000)
    me = client.replica.confirmed
    assert me.held is me.bag[0].value[0] is me.spare["gun"]
    assert client.scene.me.bag[0].value[0].value < 9800
    assert client.replica.corrections == 0


def test_an_object_in_two_places_of_the_world_outlives_its_removal_from_one():
    boss = Box("boss")
    stepper, client = shown({"boss": boss, "enemies": [Box(), boss]})
    del stepper.game().world["enemies"][1]
    boss.x = 5.0
    stepper.run(200)
    assert client.scene.world == {"boss": Box("boss", 5.0), "enemies": [Box()]}


def test_arrays_generators_and_colours_arrive_as_themselves_in_the_world_and_in_events():
    things = [np.eye(9, dtype="u1"), bytearray(b"ab"), pygame.Color("red"), {Suit.CLUBS: 1, 1: 2}]
    stepper, client = shown({"things": things, "dice": Random(1), "n": np.float32(2)})
    stepper.game().emit(things)
    stepper.run(100)
    assert exactly(client.scene.world["things"]) == exactly(things)
    assert exactly(of_type(GameEvent, client.events)[0].data) == exactly(things)
    assert client.scene.world["dice"].random() == Random(1).random()
    assert repr(client.scene.world["n"]) == "2.0"


@pytest.mark.skipif(not importlib.util.find_spec("panda3d"), reason="panda3d is not installed")
def test_panda3ds_int_vectors_and_matrices_are_copied_and_sent():
    from panda3d.core import LMatrix3d, LMatrix4f, LPoint3i, LQuaternionf

    world = {"cell": LPoint3i(1, 2, 3), "to": LMatrix4f.translate_mat(1, 2, 3)}
    world |= {"turn": LMatrix3d.rotate_mat(30), "spin": LQuaternionf(1, 0, 0, 0)}
    before = copy_state(world)
    stepper, client = shown(world)
    world["cell"].x += 1
    world["to"].set_cell(3, 0, 9)
    stepper.run(200)
    assert client.scene.world == world
    assert list(map(type, client.scene.world.values())) == list(map(type, world.values()))
    assert before["cell"].x == before["to"].get_cell(3, 0) == 1


class Ship(pygame.sprite.Sprite):
    image = pygame.Surface((1, 1))


@pytest.mark.parametrize("prefix", ["", "_Sprite__"], ids=["pygame", "pygame-ce"])
def test_a_sprite_from_either_pygame_arrives_whole_and_in_no_group(prefix):
    ship = Ship(pygame.sprite.Group())
    vars(ship).pop("_Sprite__rect", None)
    vars(ship).update({f"{prefix}rect": pygame.Rect(1, 2, 3, 4), "_Sprite__image": None, "hp": 3})
    stepper, client = shown({"ship": ship}, type("Fleet", (Things,), {"states": (Runner, Ship)}))
    stepper.game().emit(ship)
    stepper.run(100)
    for arrived in (client.scene.world["ship"], of_type(GameEvent, client.events)[0].data):
        assert (arrived.rect, arrived.hp, arrived.image) == ((1, 2, 3, 4), 3, Ship.image)
        assert not arrived.alive()
        assert arrived in pygame.sprite.Group(arrived)


@dataclass
class Undeclared:
    pass


def family():
    parent = Plain()
    parent.children = [Plain(parent=parent) for _ in range(200)]
    return parent


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (Box(pygame.Surface((1, 1))), "[0].value: cannot send a Surface"),
        ({"k": Undeclared()}, "[0]['k']: cannot send a Undeclared: add that class"),
        ({Undeclared: 1}, "[0]: cannot send a type"),
        ((1, 2**70), "[0][1]: cannot send an int of more than 64 bits"),
        (Plain(name="\udc80"), "[0].name: "),
        (Box(len), "[0].value: cannot send a builtin_function_or_method"),
        (family(), "[0].children[0].parent: this Plain refers back to itself"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_sent_is_named_by_its_path(value, cause, caplog):
    _, client = shown({"things": [value]})
    assert f"world['things']{cause}" in caplog.text
    assert client.ended


def test_a_game_may_change_its_scene_and_keep_an_earlier_one():
    trees = {n: Box([n], pygame.Vector2(n, 0)) for n in range(40)}
    stepper, client = shown({**trees, "map": [[1, 2], [3, 4]], "tiles": {(0, 0): 1}, "s": {1}})
    truth, kept = copy.deepcopy(stepper.game().world), client.scene

    def vandalise():
        scene = client.scene
        assert scene.world == truth
        assert scene.me.y == 100
        scene.world[3].x.y += 5
        scene.world[4].value.clear(), scene.world["map"][0].clear(), scene.world["s"].clear()
        scene.world["tiles"].clear(), scene.world.pop(5), scene.players.clear()
        scene.me.y = -1

    client.input, client.on_frame = Keys(dx=1), vandalise
    stepper.run(500)
    assert kept.world == truth


def test_a_typed_game_is_an_ordinary_one():
    class Typed(Game[Runner, Keys]):
        Input, states, step = Keys, (Runner,), staticmethod(Things.step)

        def join(self, player):
            return Runner()

    _, client = started(game=Typed)
    assert client.scene.me.steps > 100
