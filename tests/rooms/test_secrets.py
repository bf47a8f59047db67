from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple, Optional, TypedDict

import msgspec
import pygame
import pytest

from game_net import Game, GameEvent, Private, RollbackGame
from game_net.testing import Stepper
from game_net.testing.machines import Socket
from tests.games import of_type, started
from tests.tables import Do, Keys, Scrum, Seat, Table

SECRET = "the ace of spades"


@pytest.fixture
def received(monkeypatch):
    """Every byte that a client has been sent, on any connection."""
    heard, receive = {}, Socket._receive

    def listen(socket, payloads):
        heard.setdefault(socket._machine, bytearray()).extend(b"".join(payloads))
        receive(socket, payloads)

    monkeypatch.setattr(Socket, "_receive", listen)
    return lambda client: heard[client.clock]


class Moving(Table):
    Input = Keys

    @staticmethod
    def step(me, keys, dt):
        me.count += 1


class Careless(Table):
    """Shows a seat in every way that a game can."""

    def do_deal(self, player, command):
        super().do_deal(player, command)
        seat = self.players[player]
        self.world["dealer"] = {"seats": deque([(seat,)])}
        self.players[2].rival = seat
        self.emit(seat)
        self.emit([seat], to=2)

    def room_listing(self):
        return self.players


@pytest.mark.parametrize("game", [Table, Moving, Careless])
def test_not_a_byte_of_a_private_field_or_an_identity_reaches_a_rival(game, received):
    stepper = Stepper(game)
    owner = stepper.connect(identity="my own secret")
    stepper.run(200)
    rival = stepper.connect()
    stepper.run(200)
    owner.command(Do("deal", SECRET))
    stepper.run(300)
    rival.cut()
    owner.command(Do("deal", SECRET + " again"))
    late = stepper.connect("watcher")
    stepper.run(2000)
    assert owner.scene.me.hand == [SECRET, SECRET + " again"]
    assert SECRET.encode() in received(owner)
    for other in (rival, late):
        assert other.scene.players[owner.id].hand == []
        assert SECRET.encode() not in received(other)
        assert stepper.game().identity_of(owner.id).encode() not in received(other)
    assert SECRET.encode() not in bytes(stepper._hub.rooms.by_name[""].listing())


def test_an_event_keeps_a_private_field_for_its_owner():
    stepper, owner = started(1, Careless)
    stepper.connect()
    stepper.run(300)
    owner.command(Do("deal", SECRET))
    stepper.run(300)
    assert of_type(GameEvent, owner.events)[0].data.hand == [SECRET]


def test_a_rival_cannot_tell_when_a_secret_changes():
    stepper, owner, rival = started(2, Table)
    before = rival.replica.usable_snapshot
    owner.command(Do("deal", SECRET))
    stepper.run(300)
    assert owner.scene.me.hand == [SECRET]
    assert rival.replica.usable_snapshot == before


class Struct(msgspec.Struct):
    word: Private[str] = "?"


class Named(NamedTuple):
    word: Private[str] = "?"


@dataclass(slots=True, frozen=True)
class Frozen:
    word: Optional[Private[str]] = "?"  # noqa: UP045


@dataclass
class Unresolved:
    word: "Private[NotDefinedAnywhere]" = "?"  # noqa: F821


class Plain:
    word: Private[str] = "?"

    def __init__(self, word):
        self.word = word


class Heir(Plain):
    pass


class Sprite(pygame.sprite.Sprite):
    word: Private[str] = "?"

    def __init__(self, word):
        super().__init__()
        self.word = word


@pytest.mark.parametrize("cls", [Struct, Named, Frozen, Unresolved, Plain, Heir, Sprite])
def test_every_kind_of_class_keeps_its_secret_at_any_depth(cls, received):
    class Words(Game):
        states = (cls,)

        def join(self, player):
            state = {"held": [cls(f"{SECRET} {player}")]}
            self.world["nobody's"] = cls(f"{SECRET} 0")
            self.emit(state)
            return state

    _, me, other = started(2, Words)
    assert me.scene.me["held"][0].word == f"{SECRET} {me.id}"
    assert me.scene.players[other.id]["held"][0].word == "?"
    assert me.scene.world["nobody's"].word == "?"
    assert f"{SECRET} {other.id}".encode() not in received(me)
    assert f"{SECRET} 0".encode() not in received(me)


@dataclass
class NoDefault:
    word: Private[str]


class InInit:
    def __init__(self):
        self.word: Private[str] = ""


class Dictionary(TypedDict):
    word: Private[str]


@dataclass
class Holder:
    words: Dictionary = field(default_factory=dict)


@pytest.mark.parametrize(
    "cls, error",
    [
        (NoDefault, "NoDefault.word is Private, so it needs a default"),
        (InInit, "declare InInit.word Private in the class"),
        (Holder, "Dictionary cannot hide its Private fields"),
    ],
)
def test_a_secret_that_could_not_be_kept_is_an_error(cls, error):
    with pytest.raises(TypeError, match=error):
        Stepper(type("Leaky", (Game,), {"states": (cls,)}))


def test_a_rollback_game_says_that_it_cannot_keep_secrets():
    class Cheatable(Scrum, RollbackGame):
        states = (Seat,)

    with pytest.raises(TypeError, match=r"Seat\.hand is Private, but a RollbackGame cannot keep"):
        Stepper(Cheatable)


def test_what_is_held_twice_among_anothers_secrets_gives_nothing_away(received):
    class Partners(Table):
        def do_deal(self, player, command):
            card = []
            self.players[player].hand = [{SECRET: card}, card]
            self.players[command.other].partner = self.players[player]

    stepper, owner, partner = started(2, Partners)
    owner.command(Do("deal", other=partner.id))
    stepper.run(300)
    assert partner.scene.me.partner.hand == []
    assert SECRET.encode() not in received(partner)


def test_a_listing_hides_the_secrets_of_a_class_that_the_game_never_declared():
    stepper, _ = started(1, type("Listed", (Table,), {"room_listing": lambda _: Frozen(SECRET)}))
    assert msgspec.msgpack.decode(stepper._hub.rooms.by_name[""].listing()) == {"word": "?"}
