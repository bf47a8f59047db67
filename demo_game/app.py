"""The game loop. `session.update()` and `session.play()` are all that it takes to be online."""

import os
import sys
from dataclasses import replace

import pygame

from demo_game.ball.view import BallView
from demo_game.games import GAMES
from demo_game.keyboard import Keyboard
from demo_game.menu import Menu
from demo_game.network import Network, go_online
from demo_game.options import Options
from demo_game.view import WINDOW, View
from demo_game.view.menu import draw_menu
from game_net import Scene

FPS = 60
VIEWS: dict[str, type[View | BallView]] = {"arena": View, "ball": BallView}


def run(options: Options) -> None:
    try:
        _start_display(options.headless)
        screen = pygame.display.set_mode(WINDOW)
        try:
            _menu_and_games(screen, options) if options.has_menu else _one_game(screen, options)
        finally:
            if options.screenshot:
                pygame.image.save(screen, options.screenshot)
    except pygame.error as error:
        raise OSError(f"pygame: {error}") from error
    finally:
        pygame.quit()


def _menu_and_games(screen: pygame.Surface, options: Options) -> None:
    """A game that ends by itself, or cannot start, leads back to the menu with the reason."""
    problem = ""
    while choice := _choose(screen, options, problem):
        try:
            return _one_game(screen, choice)
        except (OSError, ValueError) as error:
            options, problem = replace(options, game=choice.game), str(error)
    return None


def _choose(screen: pygame.Surface, options: Options, problem: str) -> Options | None:
    pygame.display.set_caption("game_net")
    frames = pygame.time.Clock()
    with Menu(options, problem) as menu:
        while not (menu.choice or menu.quit):
            for event in pygame.event.get():
                menu.take(event)
            draw_menu(screen, menu)
            pygame.display.flip()
            frames.tick(FPS)
        return menu.choice


def _one_game(screen: pygame.Surface, options: Options) -> None:
    with go_online(GAMES[options.game], options) as network:
        if not options.join:
            choice = "" if options.game == "arena" else f" --game {options.game}"
            print(f"Join with: python -m demo_game{choice} --join {network.url}", flush=True)
        if network.page:
            print(f"Or send this link: {network.page}", flush=True)
        pygame.display.set_caption(GAMES[options.game].title)
        _play(screen, network, options)


def _play(screen: pygame.Surface, network: Network, options: Options) -> None:
    session, scene, frames = network.session, Scene(), pygame.time.Clock()
    keyboard = Keyboard(network)
    view = VIEWS[options.game](screen, network, keyboard)
    stand_in = GAMES[options.game].bot(seed=99, hz=FPS) if options.headless else None
    ends_ms = session.clock.now() + options.seconds * 1000

    while not keyboard.quit and session.clock.now() < ends_ms:
        controls = view.read_input(scene)
        events = session.update()
        scene = session.play(stand_in.think(scene) if stand_in else controls)
        view.draw(scene, events)
        pygame.display.flip()
        frames.tick(FPS)
        if session.ended and options.has_menu:
            break
    if session.ended:
        raise ConnectionError(session.problem)


def _start_display(headless: bool) -> None:
    if headless:
        os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
    elif sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        # With no desktop only the console could work, and looking for one prints errors.
        os.environ.setdefault("SDL_VIDEODRIVER", "kmsdrm")
    try:
        pygame.display.init()
        # With no display, SDL may fall back to a driver that draws for nobody.
        usable = headless or pygame.display.get_driver() not in ("dummy", "offscreen")
    except pygame.error:
        usable = False
    if not usable:
        raise OSError("there is no display to open a window on. Use --headless to run without one")
    pygame.font.init()
