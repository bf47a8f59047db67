"""Draws the menu."""

import pygame

from demo_game.menu import Button, Menu
from demo_game.view.art import CYAN, GOLD, GREY, NIGHT, PANEL, PINK, RED, WELL, WHITE, dimmed, shine
from demo_game.view.text import write

LIST = pygame.Rect(680, 230, 480, 270)


def draw_menu(screen: pygame.Surface, menu: Menu) -> None:
    middle, (*buttons, field) = screen.get_width() / 2, menu.buttons()
    screen.fill(NIGHT)
    shine(screen, (middle - 130, 100), CYAN, 260, 0.25)
    shine(screen, (middle + 130, 100), PINK, 260, 0.25)
    first, _, second = buttons[0].label.upper().partition(" ")
    write(screen, first, 110, CYAN, midright=(middle - 30, 100))
    write(screen, second, 110, PINK, midleft=(middle - 6, 100))
    write(screen, "PLAY", 20, GREY, midleft=(120, 210))
    write(screen, "GAMES ON THIS NETWORK", 20, GREY, midleft=(LIST.left, 210))
    write(screen, "OR TYPE A CODE OR AN ADDRESS", 20, GREY, midleft=(LIST.left, 524))
    if not menu.rooms:
        pygame.draw.rect(screen, WELL, LIST, 1, border_radius=10)
        write(screen, menu.search_note, 24, GREY, center=LIST.center)
    for index, button in enumerate([*buttons, field]):
        _draw_button(screen, button, has_focus=index == menu.focus)
    if not field.label:
        write(screen, "WDJB-MJHT", 26, dimmed(GREY, 0.45), midleft=field.place.move(18, 1).midleft)
    write(screen, menu.problem[:1].upper() + menu.problem[1:], 24, RED, 1200, center=(middle, 630))
    write(screen, "Arrows and Enter, or the mouse. Esc quits", 20, GREY, center=(middle, 684))


def _draw_button(screen: pygame.Surface, button: Button, *, has_focus: bool) -> None:
    place, colour = button.place, GOLD if has_focus else WHITE
    pygame.draw.rect(screen, PANEL, place, border_radius=10)
    pygame.draw.rect(screen, GOLD if has_focus else WELL, place, 2, border_radius=10)
    if place.height > 60:
        write(screen, button.label, 34, colour, 400, midleft=(place.left + 22, place.top + 28))
        write(screen, button.detail, 21, GREY, 400, midleft=(place.left + 22, place.top + 55))
    else:
        detail = write(screen, button.detail, 21, GREY, 200, midright=place.move(-18, 1).midright)
        room = detail.left - place.left - 30
        write(screen, button.label, 26, colour, room, midleft=place.move(18, 1).midleft)
