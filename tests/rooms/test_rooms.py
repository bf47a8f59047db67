import threading

import pytest

from game_net import (
    Ending,
    Limits,
    RoomList,
    Server,
    Session,
    SessionError,
    SteadyClock,
    list_rooms,
    new_room_code,
)
from game_net.client.urls import normalise_url
from game_net.testing import Stepper
from tests.games import started
from tests.tables import KINDS, Do, Play, Scrum, Table
from tests.waiting import PATIENCE_S, free_port, game_net, until


def joined(url, game=Table, **options):
    session = Session(url, SteadyClock(), game=game, **options)
    session.wait_synced(PATIENCE_S)
    return session


@pytest.mark.parametrize("game", KINDS)
def test_each_room_has_its_own_copy_of_the_options(game):
    options = {"deck": [1, 2]}
    stepper, me = started(1, game, options=options)
    stepper.game().options["deck"].pop()
    other = stepper.connect(room="b")
    stepper.run(1500)
    assert me.scene.world["options"] == {"deck": [1]}
    assert other.scene.world["options"] == options == {"deck": [1, 2]}


def test_a_rollback_client_has_the_options_when_it_runs_init():
    class Sized(Scrum):
        def __init__(self):
            super().__init__()
            self.scratch.size = self.options["size"]

        def step(self, inputs, dt):
            self.world["size"] = self.scratch.size

    _, me = started(1, Sized, options={"size": 9})
    assert me.scene.world["size"] == 9


@pytest.mark.parametrize("options", [["decks"], {"lock": threading.Lock()}])
def test_options_that_a_room_could_not_copy_are_refused(options):
    with pytest.raises(TypeError, match="options"):
        Server(game=Table, options=options)


def test_serve_reads_options_from_a_file_as_notepad_writes_it(tmp_path):
    (file := tmp_path / "options.json").write_text('{"décks": 2}\r\n', "utf-8-sig")
    arguments = ("serve", "tests.tables:Table", "--port", 0, "--options", file)
    with game_net(*arguments) as (_, url), joined(url) as me:
        assert until(lambda: (me.update(), me.play().world)[1])["options"] == {"décks": 2}


@pytest.mark.parametrize("game", KINDS)
def test_an_empty_room_is_kept_for_as_long_as_its_game_asks(game):
    stepper, first = started(1, type("Kept", (game,), {"keep_empty_s": 20}))
    log = stepper.game().log
    first.command(Play(7))
    first.close()
    stepper.run(19_000)
    second = stepper.connect(create=False)
    stepper.run(5000)
    assert second.scene.world["last"] == 7
    second.close()
    stepper.run(19_000)
    assert log[-1] == (2, "left")
    stepper.run(2000)
    assert log[-1] == ([], "closed")
    assert stepper._hub.rooms.by_name == {}


def test_a_kept_room_gives_way_when_the_server_is_full():
    kept = type("Kept", (Table,), {"keep_empty_s": float("inf")})
    stepper, first = started(1, kept, limits=Limits(rooms=1))
    log = stepper.game().log
    first.close()
    stepper.run(1000)
    second = stepper.connect(room="b")
    stepper.run(1000)
    assert second.connected
    assert log[-1] == ([], "closed")


@pytest.mark.parametrize("game", KINDS)
def test_a_stopping_server_closes_each_room_once_while_its_players_are_still_in_it(game):
    stepper, _, _ = started(2, game)
    log = stepper.game().log
    stepper.stop_server()
    stepper.run(1000)
    assert log == [([1, 2], "closed"), (1, "left"), (2, "left")]


@pytest.mark.parametrize("typed", ["wdjb-mjht", "WDJBMJHT", " wdjb mjht ", "WDJB%20-%20MJHT"])
def test_a_code_works_however_it_is_typed(typed):
    assert normalise_url(f"host/{typed}") == "ws://host:8765/WDJB-MJHT"


def test_codes_differ_and_other_names_are_left_alone():
    codes = {new_room_code() for _ in range(1000)}
    assert len(codes) == 1000
    assert all(normalise_url(f"host/{code.lower()}").endswith(code) for code in codes)
    assert normalise_url("host/back-room") == "ws://host:8765/back-room"


def test_codes_can_be_guessed_at_only_five_a_second():
    stepper, code = Stepper(Table, "lan"), new_room_code()
    host = stepper.connect(room=code)
    stepper.run(100)
    guessers = [stepper.connect(room=new_room_code(), create=False, fps=0) for _ in range(200)]
    stepper.run(4000)
    host.cut()
    stepper.run(500)
    assert 110 < sum(each.ending is Ending.NO_SUCH_ROOM for each in guessers) < 125
    assert host.connected


def test_list_rooms_shows_the_listed_ones_with_what_their_game_adds():
    class Shy(Table):
        def do_hide(self, player, command):
            self.listed = False

    with (
        Server(game=Shy, token="pass") as server,
        joined(f"{server.url}/café 1", Shy, token="pass") as first,
        joined(f"{server.url}/café 1", Shy, token="pass"),
        joined(f"{server.url}/secret", Shy, token="pass") as hider,
    ):
        hider.command(Do("hide"))
        until(lambda: len(list_rooms(server.url, token="pass")) == 1)
        [room] = list_rooms(first.url, token="pass")
        assert (room.name, room.players, room.info) == ("café 1", 2, {"is_locked": False})
        assert room.url == first.url
        with pytest.raises(SessionError, match="token is wrong or missing"):
            list_rooms(server.url)


def test_rooms_are_not_listed_unless_their_game_says_so():
    with Server() as server, joined(f"{server.url}/ours", None):
        assert list_rooms(server.url) == []


def test_a_room_list_follows_its_server_without_being_waited_for(monkeypatch):
    monkeypatch.setattr("game_net.room_list.REFRESH_MS", 20)
    with RoomList(f"127.0.0.1:{(port := free_port())}") as found:
        assert "refused the connection" in until(lambda: found.problem)
        with Server(port=port, game=Table) as server:
            with joined(f"{server.url}/a"):
                assert until(lambda: found.rooms)[0].name == "a"
            until(lambda: not found.rooms)
            assert found.problem is None


def test_a_host_can_end_the_match_for_good():
    with Server() as server, joined(server.url, None) as friend:
        server.close("Ann has gone to bed")
        assert until(lambda: friend.ending) is Ending.HOST_LEFT
        assert friend.problem == "Ann has gone to bed"


@pytest.mark.parametrize("is_dedicated", [True, False])
def test_only_a_dedicated_server_is_waited_for_without_end(is_dedicated):
    stepper = Stepper(Table)
    object.__setattr__(stepper._policy, "is_dedicated", is_dedicated)
    friend = stepper.connect()
    stepper.run(1000)
    stepper.stop_server()
    stepper.run(20_000)
    assert friend.problem.startswith("waiting for the host to come back")
    stepper.run(20_000)
    assert friend.ending is (None if is_dedicated else Ending.HOST_LEFT)


def test_a_pages_link_is_an_address_too_but_a_code_alone_is_not():
    assert normalise_url("https://a.org/?room=wdjb-mjht") == "wss://a.org/WDJB-MJHT"
    assert normalise_url("ws://a.org/?room=1") == "ws://a.org/?room=1"
    with pytest.raises(ValueError, match="is a room's code: put its server first"):
        normalise_url("WDJB-MJHT")
