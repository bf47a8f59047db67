"""Two machines agree to play only if they would read the game's data alike."""

import enum
from dataclasses import make_dataclass
from typing import Optional

import pytest

from game_net import Axis, Game
from game_net.game.rules import rules_of


def quest(items="SWORD BOW", hp=int, dx=Axis, idle=0, moves="WALK RUN", **settings):
    hero = make_dataclass("Hero", [("bag", list[enum.Enum("Item", items)]), ("hp", hp)])
    move = enum.Enum("Move", moves)
    keys = make_dataclass("Keys", [("dx", dx, idle), ("move", move | None, None)])
    rules = {"Input": keys, "states": (hero,), "join": print, "step": staticmethod(print_three)}
    return type("Quest", (Game,), rules | settings)


def print_three(state, keys, dt):
    print(state, keys, dt)


def identity(game):
    return rules_of(game).fingerprint


@pytest.mark.parametrize(
    "change",
    [
        {"items": "AXE SWORD BOW"},
        {"items": "BOW SWORD"},
        {"moves": "RUN WALK"},
        {"hp": float},
        {"hp": int | None},
        {"dx": int},
        {"idle": 1},
        {"step_hz": 30},
    ],
    ids=str,
)
def test_a_change_of_meaning_is_another_game(change):
    assert identity(quest(**change)) != identity(quest())


def test_another_spelling_is_the_same_game():
    assert identity(quest(hp=Optional[int])) == identity(quest(hp=None | int))  # noqa: UP045
    assert identity(quest(hp="int", step_hz=60.0)) == identity(quest())


def test_a_subclass_that_carries_settings_or_server_hooks_is_the_same_game():
    base = quest()

    class Hard(base):
        lives, snapshot_hz = 1, 20

        def update(self, dt):
            self.world["lives"] = self.lives

    assert identity(Hard) == identity(base)
