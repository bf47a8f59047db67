"""Puts one frame of the arena together."""

from collections.abc import Iterable
from contextlib import suppress
from random import uniform

import pygame

from demo_game.grid import MOST_COLUMNS, MOST_ROWS, TILE
from demo_game.keyboard import Keyboard
from demo_game.network import Network
from demo_game.rules import MAP_CHECKSUM
from demo_game.ship import GRID
from demo_game.state import Controls, pilot_of
from demo_game.view import art, field, notices, sidebar
from demo_game.view.countdown import Countdown
from demo_game.view.effects import Effects
from demo_game.view.scenery import SHADES, paint_scenery
from demo_game.view.sound import Speaker
from game_net import Connected, GameEvent, Scene
from game_net.engines.pygame import draw_overlay

STAGE = pygame.Rect(0, 0, MOST_COLUMNS * TILE, MOST_ROWS * TILE)
WINDOW = (STAGE.width + sidebar.WIDTH, STAGE.height)
MENU = sidebar.Menu(
    "ARENA",
    switches=("predict", "interpolate", "compensate", "ghost", "graphs", "sound"),
    keys={"WASD": "Move", "Mouse": "Aim and fire", "Space": "Dash", "Esc": "Quit"},
)
WRONG_MAP = "Your arena.txt differs from the server's, so these walls are wrong"
SHAKE_PIXELS = 6


class View:
    def __init__(self, screen: pygame.Surface, network: Network, keyboard: Keyboard) -> None:
        self._keyboard, switches = keyboard, keyboard.switches
        self._network, self._session, self._switches = network, network.session, switches
        self._stage = screen.subsurface(STAGE)
        # A map smaller than the stage sits in its middle.
        self._arena = screen.subsurface(STAGE.inflate(pygame.Vector2(GRID.size) - STAGE.size))
        self._scenery = paint_scenery(GRID)
        self._sidebar = sidebar.Sidebar(screen, network, switches, MENU)
        speaker = Speaker(self._session, switches)
        self._effects = Effects(self._session, speaker, switches)
        self._countdown = Countdown(self._session, speaker)
        self._news = notices.ConnectionNews(network)
        self._tallying = (network.link, switches.compensate)
        crosshair = art.picture("crosshair")
        with suppress(pygame.error):  # without a display there is no cursor
            pygame.mouse.set_cursor(pygame.Cursor(crosshair.get_rect().center, crosshair))

    def read_input(self, scene: Scene) -> Controls:
        x, y = pygame.Vector2(pygame.mouse.get_pos()) - self._arena.get_offset()
        return self._keyboard.read(scene.me, (x, y))

    def draw(self, scene: Scene, events: Iterable[object]) -> None:
        for event in events:
            self._hear(event, scene)
        self._effects.update(scene)
        if self._tallying != (tallying := (self._network.link, self._switches.compensate)):
            self._tallying = tallying  # each setting gets a tally of its own
            self._effects.hits_seen = self._effects.hits_confirmed = 0

        self._draw_arena(scene)
        self._draw_notices(scene)
        self._draw_sidebar(scene)
        if self._switches.graphs:
            draw_overlay(self._stage, self._session, (48, 48))

    def _hear(self, event: object, scene: Scene) -> None:
        self._news.hear(event)
        if isinstance(event, GameEvent):
            self._effects.show(event, scene)
        elif isinstance(event, Connected):  # after a `SessionLost`, under a new id
            self._effects.follow(event.id)

    def _draw_sidebar(self, scene: Scene) -> None:
        effects, players = self._effects, self._session.players
        scores = {id: (art.colour_of(scene, id), pilot_of(scene, id).score) for id in players}
        hits = f"{effects.hits_seen} / {effects.hits_confirmed}"
        self._sidebar.draw(scores, ("Hits seen / confirmed", hits))

    def _draw_arena(self, scene: Scene) -> None:
        arena, session = self._arena, self._session
        beat = art.pulse(session.server_now())
        if arena.get_size() != STAGE.size:
            self._stage.fill(art.NIGHT)
        arena.blit(self._scenery[round(beat * (SHADES - 1))], (0, 0))
        field.draw_pickups(arena, scene, beat)
        self._effects.particles.draw(arena)
        if self._switches.ghost and session.replica:
            field.draw_ghost(arena, session.replica.confirmed)
        for ship in scene.players.values():
            if ship.alive:
                field.draw_ship(arena, ship, scene, session)
        if shake := self._effects.shake * SHAKE_PIXELS:
            arena.scroll(round(uniform(-shake, shake)), round(uniform(-shake, shake)))

    def _draw_notices(self, scene: Scene) -> None:
        stage, session = self._stage, self._session
        if this_round := scene.world.get("round"):
            self._countdown.expect(this_round)
            notices.draw_round(stage, this_round, scene, session)
        self._countdown.draw(stage)
        notices.draw_kills(stage, self._effects.kills, scene, session)
        has_our_map = scene.world.get("map", MAP_CHECKSUM) == MAP_CHECKSUM
        self._news.draw(stage, "" if has_our_map else WRONG_MAP)
