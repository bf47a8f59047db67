"""3, 2, 1, go: at the same moment on every screen, however late each one heard of the round."""

import math
from functools import partial

import pygame

from demo_game.state import Round
from demo_game.view.art import CYAN, GREEN, shine
from demo_game.view.sound import Speaker
from demo_game.view.text import render
from game_net import Session

COUNT_FROM = 3
SHOWN_MS = 900


class Countdown:
    def __init__(self, session: Session, speaker: Speaker) -> None:
        self._session, self._speaker = session, speaker
        self._starts_ms: int | None = None
        self._count, self._called_ms = 0, -math.inf

    def expect(self, round: Round) -> None:
        """Call every frame. Each new round sets timers on the shared clock."""
        if round.starts_ms != self._starts_ms:
            self._starts_ms = round.starts_ms
            for count in range(COUNT_FROM + 1):
                call = partial(self._call, round.starts_ms, count)
                self._session.at(round.starts_ms - 1000 * count, call)

    def _call(self, starts_ms: int, count: int, late_ms: float) -> None:
        # For someone who joins in mid-round, the timers fire at once and very late.
        if starts_ms == self._starts_ms and late_ms < SHOWN_MS:
            self._count, self._called_ms = count, self._session.clock.now() - late_ms
            self._speaker.play("count" if count else "go")

    def draw(self, surface: pygame.Surface) -> None:
        age = (self._session.clock.now() - self._called_ms) / SHOWN_MS
        if age < 1:
            text, colour = (str(self._count), CYAN) if self._count else ("GO!", GREEN)
            centre = surface.get_rect().center
            shine(surface, centre, colour, 220, 0.7 * (1 - age))
            image = render(text, 220, (255, 255, 255), 900)
            image = pygame.transform.rotozoom(image, 0, 1 + 0.5 * (1 - age) ** 6)
            image.set_alpha(round(255 * (1 - age**3)))
            surface.blit(image, image.get_rect(center=centre))
