from types import SimpleNamespace

import pygame
import pytest

from demo_game.keyboard import Keyboard
from demo_game.network import Network
from demo_game.rules import Arena
from game_net.testing import PRESETS, Stepper


@pytest.fixture
def network():
    pygame.display.init()
    pygame.event.clear()
    yield Network(Stepper(Arena).connect(), "", SimpleNamespace(link=None), "direct")
    pygame.display.quit()


def post(kind, **details):
    pygame.event.post(pygame.event.Event(kind, **details))


def test_a_click_between_two_frames_fires_in_the_next_one_only(network):
    keyboard = Keyboard(network)
    post(pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_LEFT)
    post(pygame.MOUSEBUTTONUP, button=pygame.BUTTON_LEFT)
    assert [keyboard.read(None, (0, 0)).fire for _ in range(2)] == [True, False]


def test_keys_switch_the_netcode_off_and_change_the_link(network):
    for key in pygame.K_p, pygame.K_i, pygame.K_l, pygame.K_6:
        post(pygame.KEYDOWN, key=key)
    controls, replica = Keyboard(network).read(None, (0, 0)), network.session.replica
    assert (replica.predict, replica.interpolate, controls.compensate) == (False, False, False)
    assert network.proxy.link == PRESETS["awful"]


def test_closing_the_window_quits(network):
    keyboard = Keyboard(network)
    post(pygame.QUIT)
    keyboard.read(None, (0, 0))
    assert keyboard.quit
