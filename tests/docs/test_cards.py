"""docs/examples/cards.py, from the lobby to a saved game, in real processes."""

import contextlib
import runpy
from types import SimpleNamespace

import pytest

from game_net import Away, Back, CommandRefused, Ending, GameEvent, RoomList, Session, SteadyClock
from tests.interop.helpers import Player, wait_until
from tests.waiting import PATIENCE_S, ROOT, free_port, python

PROGRAM = ROOT / "docs/examples/cards.py"
cards = SimpleNamespace(**runpy.run_path(PROGRAM))


class Guest(Player):
    def update(self):
        super().update()
        self.scene = self.session.play()

    def seat_of(self, name):
        ids = [id for id in self.scene.players if self.session.names[id] == name]
        return self.scene.players[ids[0]] if ids else cards.Seat(status="absent")


@pytest.fixture
def table(tmp_path):
    port = free_port()

    def window(*arguments):
        autoplay = ROOT / "tests/docs/autoplay.py"
        return stack.enter_context(python(autoplay, port, PROGRAM, *arguments, cwd=tmp_path))

    def guest(name):
        session = Session(url, SteadyClock(), name=name, game=cards.Cards, identity=name)
        return Guest(stack.enter_context(session))

    url = f"127.0.0.1:{port}"
    with contextlib.ExitStack() as stack:
        yield SimpleNamespace(window=window, guest=guest, url=url)


def type_in(window, text):
    print(f"type {text}", file=window.stdin, flush=True)


def test_the_card_game_is_under_200_lines():
    assert len(PROGRAM.read_text().splitlines()) < 200


def test_a_card_game_from_its_lobby_through_a_crash_to_a_save(table):
    ann = table.window("Ann")
    type_in(ann, "/ready")
    with RoomList(table.url) as found:
        wait_until(lambda: found.rooms)
    bob, cat, pest = table.window("Bob", table.url), table.guest("Cat"), table.guest("Pest")
    wait_until(lambda: len(cat.scene.players) == 4, cat)

    type_in(ann, "/kick Pest")
    type_in(bob, "hello")
    assert wait_until(lambda: pest.session.ending) is Ending.KICKED
    assert wait_until(lambda: cat.got(GameEvent), cat)[0].data == "Bob: hello"

    type_in(bob, "/ready")
    cat.session.command(cards.Ready())
    hand = wait_until(lambda: cat.scene.me.hand, cat)
    assert (cat.seat_of("Bob").count, cat.seat_of("Bob").hand) == (5, [])
    cat.session.command(cards.Play(hand[0]))
    assert wait_until(lambda: cat.got(CommandRefused), cat)[0].reason == "you cannot do that now"
    late = table.guest("Late")
    assert wait_until(lambda: late.session.ending) is Ending.TURNED_AWAY

    bob.kill()
    wait_until(lambda: cat.got(Away) and cat.seat_of("Bob").is_away, cat)
    table.window("Bob", table.url)
    wait_until(lambda: cat.got(Back) and not cat.seat_of("Bob").is_away, cat)
    type_in(ann, "/draw")
    wait_until(lambda: cat.seat_of("Ann").count == 6, cat)

    assert ann.communicate(timeout=PATIENCE_S)[1].count("Traceback") == 0
    assert wait_until(lambda: cat.session.ending) is Ending.HOST_LEFT
    table.window("Ann")
    again = table.guest("Cat")
    wait_until(lambda: again.seat_of("Ann").count == 6, again)
    assert again.scene.me.hand == hand
    assert again.scene.world["top"] == cat.scene.world["top"]
