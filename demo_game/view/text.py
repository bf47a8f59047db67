"""Writing on the screen, including text that strangers chose."""

import unicodedata
from functools import cache, lru_cache

import pygame

from demo_game.grid import Point
from demo_game.view.art import WHITE, Colour
from game_net import Session


def name_of(session: Session, player: int) -> str:
    # Accents that do not combine with their letter could be stacked into a tower.
    composed = unicodedata.normalize("NFC", session.names.get(player, ""))
    name = "".join(char for char in composed if not unicodedata.category(char).startswith("M"))
    return " ".join(name.split()) or ("You" if player == session.id else f"Player {player}")


def write(
    surface: pygame.Surface,
    text: str,
    size: int = 20,
    colour: Colour = WHITE,
    width: int = 900,
    **anchor: Point,
) -> pygame.Rect:
    """Draw one line, at most `width` wide, placed by a Rect's attribute: `center=(x, y)`."""
    image = render(text, size, colour, width)
    place = image.get_rect(**anchor)
    surface.blit(image, place)
    return place


@lru_cache(maxsize=512)
def render(text: str, size: int, colour: Colour, width: int) -> pygame.Surface:
    font, shown = _font(size), text
    while text and font.size(shown)[0] > width:
        text = text[:-1]
        shown = f"{text}…"
    # Some characters have no width, and pygame refuses to render nothing.
    return font.render(shown if font.size(shown)[0] else " ", True, colour)


@cache
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size)
