import pytest

from game_net import Away, Back, Connected, Ending, GameEvent, Joined, Left, Limits, Refused
from game_net.testing import Stepper
from tests.games import of_type, started
from tests.tables import KINDS, Do, Keys, Play, Table

each_kind = pytest.mark.parametrize("game", KINDS)
FOR_EVER_MS = 1e9


def absences(client):
    return of_type(Away | Back, client.events)


@each_kind
def test_a_dead_link_is_told_within_five_seconds_and_so_is_its_return(game):
    stepper, me, other = started(2, game, "mobile")
    me.stall(7000)
    stepper.run(4000)
    assert absences(other) == [Away(me.id)]
    assert stepper.game().log == [(me.id, "away")]
    late = stepper.connect()
    stepper.run(6000)
    assert absences(other) == absences(late) == [Away(me.id), Back(me.id)]
    assert stepper.game().log[-1] == (me.id, "back")
    assert absences(me) == []


def test_a_cut_that_mends_at_once_is_not_an_absence():
    stepper, me, other = started(2, Table, "mobile")
    me.cut()
    stepper.run(6000)
    assert absences(other) == []


@each_kind
@pytest.mark.parametrize("wait_ms", [100, 10_000])
def test_an_identity_gets_its_seat_back_after_a_crash_even_in_a_full_locked_room(game, wait_ms):
    stepper = Stepper(game, limits=Limits(players=2, connections=2))
    crashed, other = stepper.connect("Ann", identity="ann's"), stepper.connect("Bob")
    other.command(Do("lock"))
    stepper.run(1000)
    stepper.game().players[crashed.id].count = 5
    crashed.freeze(FOR_EVER_MS)
    stepper.run(wait_ms)
    again = stepper.connect("Ann", identity="ann's")
    again.command(Play(3))
    stepper.run(1000)
    assert again.id == crashed.id
    assert again.scene.me.count == 5
    assert again.names == other.names
    assert other.scene.world["last"] == 3
    assert absences(other) == ([Away(again.id), Back(again.id)] if wait_ms > 3000 else [])
    assert of_type(Left, other.events) == []


@pytest.mark.parametrize("game", KINDS[1:])
def test_a_player_who_took_their_seat_back_moves_and_is_predicted(game):
    stepper = Stepper(game)
    first = stepper.connect(identity="mine")
    stepper.run(1000)
    first.freeze(FOR_EVER_MS)
    stepper.run(4000)
    again = stepper.connect(identity="mine")
    stepper.run(1000)
    again.input = Keys(1)
    stepper.run(1000)
    assert stepper.game().players[again.id].x == pytest.approx(97, abs=6)
    assert again.replica.corrections == 0


@pytest.mark.parametrize("stall_ms", [0, 6000, 40_000])
def test_the_session_that_was_replaced_ends_and_does_not_take_the_seat_back(stall_ms):
    stepper = Stepper(Table)
    old = stepper.connect(identity="mine")
    stepper.run(500)
    old.stall(stall_ms)
    new = stepper.connect(identity="mine")
    stepper.run(50_000)
    assert old.ending is Ending.REPLACED
    assert of_type(Connected, new.events) == [Connected(1, resumed=False)]


def test_a_game_knows_an_identity_again_on_another_server_but_never_the_secret():
    def known_as(identity):
        stepper = Stepper(Table)
        stepper.connect(identity=identity)
        stepper.run(200)
        return stepper.game().identity_of(1)

    assert known_as("a secret") == known_as("a secret")
    assert known_as("a secret") != known_as("another")
    assert known_as(None) != known_as(None)
    assert known_as(known_as("a secret")) != known_as("a secret")


@each_kind
def test_a_kick_ends_the_session_with_its_reason_and_keeps_the_identity_out(game):
    stepper, host = started(1, game)
    pest, reason = stepper.connect(identity="pest"), "бездействие " * 15 + "!"
    stepper.run(500)
    host.command(Do("kick", reason, other=pest.id))
    stepper.run(500)
    again, elsewhere = stepper.connect(identity="pest"), stepper.connect(identity="pest", room="b")
    stepper.run(500)
    assert pest.ending is again.ending is Ending.KICKED
    assert pest.problem == again.problem == f"you were removed from the game: {reason}"
    assert of_type(Left, host.events) == [Left(pest.id, reason)]
    assert elsewhere.connected


@pytest.mark.parametrize("stall_ms", [6000, 40_000])
def test_a_player_who_is_kicked_while_away_does_not_come_back_as_a_new_one(stall_ms):
    stepper, host, idler = started(2, Table)
    idler.stall(stall_ms)
    host.command(Do("kick", other=idler.id))
    stepper.run(50_000)
    assert idler.ending is Ending.KICKED
    assert host.players == [host.id]


@each_kind
def test_refused_from_join_turns_a_player_away_and_nobody_hears_of_them(game):
    stepper, host = started(1, game)
    host.command(Do("lock"))
    stepper.run(200)
    late, without_game = stepper.connect(), stepper.connect(game=None)
    stepper.run(500)
    assert late.ending is without_game.ending is Ending.TURNED_AWAY
    assert late.problem == "the game has begun"
    assert of_type(Joined | Left, host.events) == []
    assert list(stepper.game().names) == [host.id]


@each_kind
def test_a_closed_room_ends_every_session_after_its_last_state_and_events(game):
    stepper, host, other, absent = started(3, game, "mobile")
    log = stepper.game().log
    absent.stall(8000)
    host.command(Do("finish", "Ann has won"))
    stepper.run(12_000)
    assert host.ending is other.ending is absent.ending is Ending.MATCH_OVER
    assert other.problem == "Ann has won"
    assert other.scene.world["winner"] == host.id
    assert len(of_type(GameEvent, other.events)) == 20
    assert log[0] == ([1, 2, 3], "closed")
    assert stepper._hub.rooms.by_name == {}
    assert stepper._hub.rooms.members == {}


@pytest.mark.parametrize(
    "options, ending",
    [
        ({"token": "wrong"}, Ending.WRONG_TOKEN),
        ({"game": KINDS[1]}, Ending.WRONG_VERSION),
        ({"room": "typo", "create": False}, Ending.NO_SUCH_ROOM),
        ({}, Ending.FULL),
    ],
)
def test_each_refusal_has_its_code(options, ending):
    stepper = Stepper(Table, token="right", limits=Limits(players=1))
    first = stepper.connect(token="right")
    stepper.run(200)
    second = stepper.connect(**{"token": "right", **options})
    stepper.run(200)
    assert first.ending is None
    assert second.ending is ending
    first.close()
    assert first.ending is Ending.CLOSED


@each_kind
def test_the_last_state_of_a_closing_room_does_not_wait_for_a_slow_link(game):
    stepper, host, slow = started(2, game)
    slow.stall(2500)
    for number in range(80):
        host.command(Play(number))
        stepper.run(25)
    host.command(Do("finish"))
    stepper.run(5000)
    assert slow.scene.world["winner"] == host.id


def test_a_game_still_knows_who_is_leaving():
    class Saving(Table):
        def leave(self, player):
            self.note(self.identity_of(player))

    stepper, me, _ = started(2, Saving)
    identity = stepper.game().identity_of(me.id)
    me.close()
    stepper.run(200)
    assert stepper.game().log == [(identity,)]


def test_a_kick_stops_the_commands_of_a_player_who_was_already_leaving():
    stepper, _, pest = started(2, Table, "lan")
    player = pest.id
    for number in range(1500):
        pest.command(Play(number))
    stepper.run(200)
    pest._connection.end()
    stepper.run(20)
    log, before = stepper.game().log, len(stepper.game().log)
    stepper.game().kick(player)
    stepper.run(2000)
    assert log[before:] == [(player, "left")]


def test_a_game_may_refuse_to_open_a_room():
    class Picky(Table):
        def __init__(self):
            raise Refused("there is no such saved game")

    _, me = started(1, Picky)
    assert (me.ending, me.problem) == (Ending.TURNED_AWAY, "there is no such saved game")
