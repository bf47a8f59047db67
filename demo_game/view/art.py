"""Colours and pictures, each loaded and tinted once."""

from functools import cache, lru_cache

import pygame

from demo_game.files import ASSETS
from demo_game.grid import HEALTH, POWER, Point
from demo_game.rules import BEAT_MS
from demo_game.state import pilot_of
from game_net import Scene

Colour = tuple[int, int, int]

NIGHT, PANEL, WELL = (7, 8, 18), (13, 15, 30), (29, 33, 58)
WHITE, GREY = (238, 242, 255), (146, 156, 192)
CYAN, PINK, GREEN = (60, 220, 255), (255, 80, 190), (90, 245, 150)
GOLD, RED = (255, 205, 70), (255, 95, 95)
PLAYER_COLOURS = (CYAN, PINK, (175, 250, 80), (255, 150, 60), (175, 135, 255), GOLD, RED, WHITE)
PICKUP_LOOKS = {HEALTH: ("health", GREEN), POWER: ("power", GOLD)}


def colour_of(scene: Scene, player: int) -> Colour:
    return PLAYER_COLOURS[pilot_of(scene, player).colour % len(PLAYER_COLOURS)]


def dimmed(colour: Colour, amount: float) -> Colour:
    red, green, blue = (round(part * amount) for part in colour)
    return red, green, blue


def pulse(server_ms: float) -> float:
    """1 on the beat, falling to 0. It depends only on the shared clock, so all screens agree."""
    return (1 - server_ms % BEAT_MS / BEAT_MS) ** 2


@cache
def picture(name: str, tint: Colour = (255, 255, 255)) -> pygame.Surface:
    image = pygame.image.load(ASSETS / f"{name}.png").convert_alpha()
    image.fill(tint, special_flags=pygame.BLEND_RGB_MULT)
    return image


def stamp(
    surface: pygame.Surface, image: pygame.Surface, at: Point, angle: float = 0, scale: float = 1
) -> None:
    """Sprites are stored at twice their size, so that they stay sharp when they turn."""
    turned = pygame.transform.rotozoom(image, -angle, scale / 2)
    surface.blit(turned, turned.get_rect(center=(round(at[0]), round(at[1]))))


def shine(surface: pygame.Surface, at: Point, colour: Colour, radius: int, strength: float) -> None:
    """Add a pool of light."""
    light = _light(dimmed(colour, round(strength * 12) / 12), radius)  # few shades, to cache them
    surface.blit(light, (at[0] - radius, at[1] - radius), special_flags=pygame.BLEND_RGB_ADD)


@lru_cache(maxsize=512)
def _light(colour: Colour, radius: int) -> pygame.Surface:
    light = pygame.transform.smoothscale(picture("glow"), (2 * radius, 2 * radius)).convert()
    light.fill(colour, special_flags=pygame.BLEND_RGB_MULT)
    return light
