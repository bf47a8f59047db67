"""What stands in the arena: pickups, ships and the ghost."""

import pygame

from demo_game.ship import DASH_WAIT_STEPS
from demo_game.state import FULL_HEALTH, Ship, pickups_in, pilot_of
from demo_game.view import art
from demo_game.view.art import GOLD, GREEN, GREY, RED, WELL, WHITE, picture, shine, stamp
from demo_game.view.text import name_of, write
from game_net import Scene, Session

BAR_WIDTH = 36


def draw_pickups(surface: pygame.Surface, scene: Scene, beat: float) -> None:
    for pickup in pickups_in(scene):
        at, (name, colour) = (pickup.x, pickup.y), art.PICKUP_LOOKS[pickup.kind]
        shine(surface, at, colour, 56, 0.4 + 0.5 * beat)
        stamp(surface, picture(name, colour), at, scale=0.9 + 0.25 * beat)


def draw_ghost(surface: pygame.Surface, confirmed: Ship | None) -> None:
    """Where the server last said that we are: a round trip behind the prediction."""
    if confirmed and confirmed.alive:
        stamp(surface, picture("ghost"), confirmed.position, confirmed.angle)


def draw_ship(surface: pygame.Surface, ship: Ship, scene: Scene, session: Session) -> None:
    pilot, colour = pilot_of(scene, ship.id), art.colour_of(scene, ship.id)
    now_ms, mine = session.server_now(), ship.id == session.id
    shine(surface, ship.position, colour, 64, 0.6 if mine else 0.35)
    if now_ms < pilot.power_until_ms:
        stamp(surface, picture("pad", GOLD), ship.position, now_ms / 3 % 360, 1.35)
    if now_ms < pilot.shield_until_ms:
        stamp(surface, picture("shield", colour), ship.position)
    stamp(surface, picture("hull", colour), ship.position, ship.angle)
    stamp(surface, picture("cockpit"), ship.position, ship.angle)

    name = name_of(session, ship.id)
    write(surface, name, 18, WHITE if mine else colour, 110, midbottom=(ship.x, ship.y - 33))
    health = pilot.health / FULL_HEALTH
    _bar(surface, ship.x, ship.y - 31, health, GREEN if health > 0.4 else RED)
    if mine and ship.dash_wait:
        _bar(surface, ship.x, ship.y + 27, 1 - ship.dash_wait / DASH_WAIT_STEPS, GREY)


def _bar(surface: pygame.Surface, x: float, y: float, full: float, colour: art.Colour) -> None:
    left = x - BAR_WIDTH / 2
    pygame.draw.rect(surface, WELL, (left, y, BAR_WIDTH, 4), border_radius=2)
    pygame.draw.rect(surface, colour, (left, y, BAR_WIDTH * full, 4), border_radius=2)
