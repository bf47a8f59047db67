"""Random nested worlds, and random changes to them."""

import enum
import math
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np
import pygame

from game_net.state.paths import parts_of
from tests.games import Field, Runner


class Suit(enum.Enum):
    CLUBS, HEARTS = 1, 2


class Rank(enum.IntEnum):
    ACE, KING = 1, 2


@dataclass
class Box:
    value: object = None
    x: float = 0.0


@dataclass(slots=True)
class Slotted:
    value: object = None


@dataclass(frozen=True)
class Frozen:
    value: object = None


class Struct(msgspec.Struct):
    value: object = None


class Pair(NamedTuple):
    first: object
    second: object


class Plain:
    def __init__(self, **fields):
        vars(self).update(fields)


class Things(Field):
    states = (Runner, Suit, Rank, Box, Slotted, Frozen, Struct, Pair, Plain)


def leaf(rng):
    return rng.choice(
        [
            *(None, True, False, 0, 1, 0.0, 1.0, "", "grass", Suit.CLUBS, Rank.ACE),
            *(math.inf, math.nan, 2**63, -(2**62), 1e-30, 1e300),
            *(rng.randrange(-999, 999), rng.uniform(-999, 999), rng.random(), rng.random()),
            *(rng.randbytes(rng.choice([3, 600])), "é" * rng.randrange(600)),
        ]
    )


def key(rng):
    return rng.choice(
        [
            *("x", "y", "id", "angle", "name", Suit.CLUBS, Suit.HEARTS, Rank.KING, 1, True, 1.0),
            *(rng.randrange(9), rng.random(), (rng.randrange(3), rng.randrange(3)), Frozen(1)),
        ]
    )


def value(rng, depth=3):
    if depth == 0 or rng.random() < 0.25:
        return leaf(rng)

    def inner():
        return value(rng, depth - 1)

    def several():
        return [inner() for _ in range(rng.randrange(6))]

    makers = [
        several,
        several,
        lambda: tuple(several()),
        lambda: {key(rng): item for item in several()},
        lambda: {key(rng) for _ in range(rng.randrange(4))},
        lambda: Box(inner(), rng.random()),
        lambda: Box(inner(), rng.random()),
        lambda: rng.choice([Slotted, Frozen, Struct])(inner()),
        lambda: Pair(inner(), inner()),
        lambda: Plain(**{rng.choice("abc"): item for item in several()}),
        lambda: pygame.Vector2(rng.uniform(-99, 99), 0),
        lambda: rng.choice([pygame.Rect, pygame.Color])(rng.randrange(99), 2, 3, 4),
        lambda: deque(several(), rng.choice([None, 4])),
        lambda: rng.choice([OrderedDict, lambda **k: defaultdict(list, k)])(a=inner()),
        lambda: rng.choice([Counter("abca"), bytearray(700), array("h", [1, 2])]),
        lambda: rng.choice([np.zeros((30, 30), "i2"), np.array([rng.random(), 2.0])]),
    ]
    return rng.choice(makers)()


def change(rng, holder, depth=3):
    """Change one thing somewhere inside."""
    parts = [part for _, part in parts_of(holder)]
    if parts and depth and rng.random() < 0.7:
        change(rng, rng.choice(parts), depth - 1)
    elif isinstance(holder, list):
        _change_list(rng, holder, depth)
    elif isinstance(holder, dict):
        old = holder.pop(rng.choice(list(holder)), None) if holder and rng.random() < 0.5 else None
        if rng.random() < 0.7:
            holder[key(rng)] = old or value(rng, depth) if type(old) is Box else value(rng, depth)
    elif isinstance(holder, Plain) and vars(holder) and rng.random() < 0.3:
        delattr(holder, rng.choice(list(vars(holder))))
    elif isinstance(holder, Box | Slotted | Struct | Plain):
        holder.value = value(rng, depth)
    elif isinstance(holder, set):
        holder ^= {key(rng)}
    elif isinstance(holder, deque):
        holder.append(leaf(rng))
    elif isinstance(holder, pygame.Vector2 | pygame.Rect):
        holder.x += rng.choice([1e-9, 3])
    elif isinstance(holder, bytearray | array | np.ndarray):
        holder[rng.randrange(len(holder))] = rng.randrange(99)


def _change_list(rng, items, depth):
    index = rng.randrange(len(items) + 1)
    match rng.randrange(5):
        case 0 | 1:
            items.insert(index, value(rng, depth))
        case 2:
            del items[index : index + 2]
        case 3:
            items[index : index + 1] = [value(rng, depth)]
        case 4:
            rng.shuffle(items)


def drift(holder):
    """Move everything that has a position."""
    if isinstance(holder, Box | pygame.Vector2):
        holder.x += 0.37
    for _, part in parts_of(holder):
        drift(part)


def exactly(it):
    """Equal for two values only if their values, types and orders are."""
    if isinstance(it, set):
        return sorted(map(repr, it))
    if isinstance(it, np.ndarray):
        return it.dtype, it.tolist()
    if isinstance(it, pygame.Vector2):
        return "vector", *it
    parts = [(repr(step), exactly(part)) for step, part in parts_of(it)]
    if isinstance(it, Plain):  # the order of attributes means nothing
        return sorted(parts, key=repr)
    settings = getattr(it, "maxlen", None), getattr(it, "default_factory", None)
    return (type(it), settings, parts) if parts else repr(it)
