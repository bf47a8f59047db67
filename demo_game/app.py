"""The game loop. `session.update()` and `session.play()` are all that it takes to be online."""

import os
import sys

import pygame

from demo_game.ball.view import BallView
from demo_game.games import GAMES
from demo_game.keyboard import Keyboard
from demo_game.network import Network, go_online
from demo_game.options import Options
from demo_game.view import WINDOW, View
from game_net import Scene

FPS = 60
VIEWS: dict[str, type[View | BallView]] = {"arena": View, "ball": BallView}


def run(options: Options) -> None:
    try:
        _start_display(options.headless)
        with go_online(GAMES[options.game], options) as network:
            if options.join is None:
                choice = "" if options.game == "arena" else f" --game {options.game}"
                print(f"Join with: python -m demo_game{choice} --join {network.url}", flush=True)
            screen = pygame.display.set_mode(WINDOW)
            pygame.display.set_caption(GAMES[options.game].title)
            try:
                _play(screen, network, options)
            finally:
                if options.screenshot:
                    pygame.image.save(screen, options.screenshot)
    except pygame.error as error:
        raise OSError(f"pygame: {error}") from error
    finally:
        pygame.quit()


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
