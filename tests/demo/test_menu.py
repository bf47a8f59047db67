from dataclasses import replace
from types import SimpleNamespace

import pygame
import pytest

from demo_game.games import GAMES
from demo_game.menu import Menu
from demo_game.network import go_online
from demo_game.options import Hosting, parse_options
from demo_game.rules import Arena
from demo_game.view.menu import draw_menu
from game_net import RoomInfo, Server, Session, SessionError, SteadyClock, new_room_code

ANN = RoomInfo("BCDF-GHJK", 3, "round 2", "ws://10.0.0.2:8765/BCDF-GHJK", "Ann's game")
BOB = RoomInfo("", 0, None, "ws://10.0.0.3:8765", "Bob's game")


def menu_after(*steps, rooms=(ANN, BOB)):
    """Each step is a key, a click or text. The menu is not entered, so it searches no network."""
    menu = Menu(parse_options([]), "")
    menu._nearby = SimpleNamespace(rooms=list(rooms))
    for step in steps:
        if isinstance(step, str):
            menu.take(pygame.event.Event(pygame.TEXTINPUT, text=step))
        elif isinstance(step, tuple):
            menu.take(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=step, button=1))
        else:
            menu.take(pygame.event.Event(pygame.KEYDOWN, key=step))
    return menu


def test_the_menu_is_for_those_who_have_not_said_what_they_want():
    assert parse_options(["--game", "ball", "--name", "Ann"]).has_menu
    assert not any(parse_options([flag]).has_menu for flag in ("--host", "--headless", "--bots=1"))


def test_enter_plays_alone_and_opens_no_port_to_others():
    choice = menu_after(pygame.K_RETURN).choice
    assert (choice.host, choice.hosting, choice.bots) == ("127.0.0.1", Hosting.ALONE, 3)


def test_hosting_makes_a_room_with_a_code():
    choice = menu_after(pygame.K_DOWN, pygame.K_DOWN, pygame.K_RETURN).choice
    assert (choice.host, choice.hosting, len(choice.room)) == ("0.0.0.0", Hosting.BY_CODE, 9)


def test_a_click_joins_a_listed_room_but_a_private_one_asks_for_its_code():
    assert menu_after((900, 250)).choice.join == (ANN.url,)
    assert menu_after((900, 296)).problem == "Bob's game is private: type its code"


def test_a_code_is_tried_on_each_host_and_an_address_as_it_is():
    urls = menu_after("wdjb mjht", pygame.K_RETURN).choice.join
    assert urls == ("ws://10.0.0.2:8765/wdjb mjht", "ws://10.0.0.3:8765/wdjb mjht")
    assert menu_after("a.org/room", pygame.K_RETURN).choice.join == ("a.org/room",)


def test_a_code_finds_the_server_that_has_it_and_a_wrong_one_makes_no_room():
    code, options = new_room_code(), parse_options([])
    with (
        Server(game=Arena) as empty,
        Server(game=Arena) as busy,
        Session(f"{busy.url}/{code}", SteadyClock(), game=Arena) as host,
    ):
        host.wait_synced(30)
        urls = tuple(f"{server.url}/{code.lower()}" for server in (empty, busy))
        with go_online(GAMES["arena"], replace(options, join=urls, bots=0)) as network:
            assert len(network.session.players) == 2
        wrong = replace(options, join=urls[:1], bots=0)
        with pytest.raises(SessionError, match="no room called"), go_online(GAMES["arena"], wrong):
            pass


def test_it_draws_whatever_a_neighbour_calls_itself():
    pygame.font.init()
    screen = pygame.display.set_mode((1280, 720))
    strange = RoomInfo("x", 10**15, {"\0": "\n"}, "ws://a", "\ufdfd" * 48)
    draw_menu(screen, menu_after("\u0301" * 200, rooms=[strange] * 50))
    assert screen.get_at((1159, 250)) != screen.get_at((1200, 250))
