from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import Annotated

import msgspec
import pytest
from msgspec import Raw

from game_net import CommandRefused, Ending, Game, GameEvent, SessionLost
from game_net.protocol.messages import Command
from game_net.state.msgpack import encode
from game_net.testing import Stepper
from tests.games import of_type, started
from tests.tables import KINDS, Do, Keys, Pawn, Play, Race, Scrum, Table

each_kind = pytest.mark.parametrize("game", KINDS)


@each_kind
@pytest.mark.parametrize("fps", [30, 144])
def test_a_thousand_commands_across_cuts_and_stalls_arrive_once_each_and_in_order(game, fps):
    stepper, rng, numbers = Stepper(game, "awful", seed=fps), Random(fps), list(range(1000))
    me = stepper.connect(fps=fps)

    def act():
        for _ in range(min(rng.choice([0, 1, 1, 3]), len(numbers))):
            me.command(Play(numbers.pop(0)))

    me.on_frame = act
    while numbers:
        stepper.run(rng.uniform(300, 1500))
        me.cut() if rng.random() < 0.6 else me.stall(1500)
    stepper.run(12_000)
    assert [entry[1] for entry in stepper.game().log if type(entry[1]) is int] == list(range(1000))
    assert me.scene.world["last"] == 999


@each_kind
def test_a_refusal_reaches_only_its_sender_who_may_be_a_spectator(game):
    stepper, other = started(1, game)
    watcher = stepper.connect("watcher")
    watcher.command(Play(-1))
    watcher.command(Play(2))
    stepper.run(1000)
    assert of_type(CommandRefused, watcher.events) == [CommandRefused(Play(-1), "not your turn")]
    assert of_type(CommandRefused, other.events) == []
    assert other.scene.world["last"] == 2


def test_a_flood_of_commands_is_slowed_and_holds_up_nobody_else():
    stepper, flooder, other = started(2, Table)
    for number in range(3000):
        flooder.command(Play(number))
    stepper.run(1000)
    other.command(Play(9999))
    stepper.run(100)
    log = stepper.game().log
    assert (other.id, 9999) in log
    assert 500 < len(log) < 800
    stepper.run(12_000)
    assert [number for player, number in log if player == flooder.id] == list(range(3000))


@pytest.mark.parametrize(
    "kind, fields",
    [
        ("Play", [["seven"]]),
        ("Play", [[1, 2]]),
        ("Play", [[1], [2]]),
        ("Play", []),
        ("Play", [[2**62]]),
        ("Play", {"number": 1}),
        ("Seat", [[1, []]]),
        ("Do", [["lock", "x" * 20_000, 0]]),
    ],
)
def test_a_malformed_command_reaches_no_game_code(kind, fields):
    stepper, cheat, other = started(2, Table)
    cheat._network.sockets[0].send([encode(Command(kind, Raw(encode(fields))))])
    stepper.run(500)
    assert stepper.game().log == [(1, "left")]
    assert cheat.ending is Ending.FAULT
    assert other.connected


@pytest.mark.parametrize(
    "command, error",
    [
        (Play("seven"), "Expected `int`, got `str` - at `number`"),
        (Play, r"make one first, as in Play\("),
        (Keys(), "is not one of Table.commands, which has Play"),
        (Do("deal", "x" * 20_000), "the limit is 16,384"),
    ],
)
def test_a_command_that_the_server_would_refuse_raises_at_once(command, error):
    _, me = started(1, Table)
    with pytest.raises((TypeError, ValueError), match=error):
        me.command(command)


def test_a_command_may_be_a_struct_with_bounds_or_have_no_fields():
    class Bet(msgspec.Struct, kw_only=True):
        chips: Annotated[int, msgspec.Meta(ge=1)]

    @dataclass
    class Fold:
        pass

    class Poker(Game):
        commands = (Bet, Fold)

        def command(self, player, command):
            self.emit(repr(command)[-6:])

    stepper, me = started(1, Poker)
    me.command(Bet(chips=3))
    me.command(Fold())
    with pytest.raises(ValueError, match="chips"):
        me.command(Bet(chips=0))
    stepper.run(200)
    assert [event.data for event in of_type(GameEvent, me.events)] == ["ips=3)", "Fold()"]


def test_commands_that_never_arrived_are_handed_back():
    stepper, me = started(1, Table)
    stepper.stop_server()
    stepper.run(100)
    me.command(Play(7))
    stepper.start_server()
    stepper.run(2000)
    assert of_type(SessionLost, me.events)[0].undelivered == [Play(7)]
    assert stepper.game().log == []


def test_a_command_that_raises_drops_only_its_sender(caplog):
    stepper, me, other = started(2, Table)
    me.command(Do("fail"))
    stepper.run(500)
    assert me.ending is Ending.GAME_FAILED
    assert other.connected
    assert "KeyError" in caplog.text


@pytest.mark.parametrize("game", [Race, Scrum])
def test_a_spectator_becomes_a_player_and_back_and_is_predicted_each_time(game):
    stepper, other = started(1, game)
    me = stepper.connect("watcher")
    me.input = Keys(1)
    for wait_ms in (3000, 50, 300):
        stepper.run(wait_ms)
        me.command(Do("sit"))
        stepper.run(1100)
        assert 85 < me.scene.me.x < 112
        assert other.scene.players[me.id].x > 70
        me.command(Do("stand"))
    stepper.run(500)
    assert me.scene.me is None
    assert me.id not in other.scene.players


def test_a_turn_based_game_sends_a_change_within_a_round_trip():
    stepper = Stepper(Table, "lan")
    me = stepper.connect(fps=1000)
    stepper.run(1000)
    me.command(Play(1))
    stepper.run(4)
    assert me.scene.world["last"] == 1


def test_a_turn_based_game_does_nothing_while_nobody_acts(monkeypatch):
    stepper, me, _ = started(2, Table)
    monkeypatch.setattr("game_net.replication.views.Camera.take", None)
    monkeypatch.setattr("game_net.server.pacing.Pacing._plan", None)
    monkeypatch.setattr("game_net.server.match.Match.take_inputs", None)
    stepper.run(60_000)
    assert len(stepper._hub.rooms.members) == 2
    assert me.sync.count < 120
    assert me.server_now() == pytest.approx(stepper.server_now(), abs=1)


def test_a_turn_based_change_that_found_no_room_on_the_link_follows_later():
    stepper, me, slow = started(2, Table)
    slow.stall(2500)
    for number in range(100):
        me.command(Play(number))
        stepper.run(20)
    stepper.run(2000)
    assert slow.scene.world["last"] == 99


def test_an_event_of_a_turn_based_game_comes_with_the_change_that_it_names():
    class Dealer(Table):
        def do_deal(self, player, command):
            self.world["pile"] = command.text
            self.emit(command.text)

    stepper, me = started(1, Dealer, "mobile")
    seen = {}
    me.on_frame = lambda: [
        seen.setdefault(event.data, me.scene.world.get("pile"))
        for event in of_type(GameEvent, me.events)
    ]
    for card in "abcdefgh":
        me.command(Do("deal", card))
        stepper.run(700)
    assert seen == {card: card for card in "abcdefgh"}


def test_a_timer_changes_a_turn_based_game_unless_it_is_cancelled():
    class Timed(Table):
        def __init__(self):
            super().__init__()
            self.after(3, lambda: self.world.update(late=self.tick))
            self.after(2, lambda: self.world.update(never=True)).cancel()

    stepper, me = started(1, Timed, settle_ms=2900)
    assert "late" not in me.scene.world
    stepper.run(300)
    assert me.scene.world["late"] == pytest.approx(180, abs=1)
    assert "never" not in me.scene.world


def test_what_update_moves_in_a_game_without_a_step_is_smooth_for_its_owner_too():
    class Marching(Game):
        states = (Pawn,)

        def join(self, player):
            return Pawn()

        def update(self, dt):
            for pawn in self.players.values():
                pawn.x += 100 * dt

    stepper, me = started(1, Marching, settle_ms=4000)
    xs = []
    me.on_frame = lambda: xs.append(me.scene.me.x)
    stepper.run(1000)
    assert all(1.2 < b - a < 2 for a, b in pairwise(xs))


@pytest.mark.parametrize(
    "settings, error",
    [
        ({"commands": Play}, "must be a tuple of dataclasses"),
        ({"commands": (str,)}, "must be a tuple of dataclasses"),
        ({"commands": (Play,)}, "must define command"),
        ({"Input": Keys}, "must define join"),
        ({"keep_empty_s": "1m"}, "number of seconds"),
    ],
)
def test_a_mistake_in_the_class_is_named(settings, error):
    with pytest.raises((TypeError, ValueError), match=error):
        Stepper(type("Mistaken", (Game,), settings))


def test_a_change_that_is_undone_during_a_cut_is_undone_for_everyone():
    stepper, a, b = started(2, Table)
    a.command(Play(1))
    stepper.run(2000)
    a.command(Play(2))
    while b.scene.world["last"] != 2:
        stepper.run(1)
    b.cut()
    a.command(Play(1))
    stepper.run(2000)
    assert b.scene.world["last"] == 1


def test_a_command_after_the_end_is_refused_and_does_not_raise():
    stepper, me = started(1, Table)
    me.command(Do("finish", "time is up"))
    stepper.run(1000)
    me.command(Play(1))
    stepper.run(100)
    assert me.events[-1] == CommandRefused(Play(1), "time is up")
