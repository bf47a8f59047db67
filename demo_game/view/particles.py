"""Short-lived decorations. Each is drawn from its age alone, so the frame rate does not matter."""

from collections.abc import Callable
from random import uniform

import pygame
from pygame import Surface, Vector2

from demo_game.grid import Point, angle_to
from demo_game.view.art import WHITE, Colour, dimmed, picture, shine, stamp
from demo_game.view.text import write

Painter = Callable[[Surface, float], None]
"""Draws something, given how much of its life has passed, from 0 to 1."""

MUZZLE = 24  # pixels from a ship's centre


class Particles:
    def __init__(self, now_ms: Callable[[], float]) -> None:
        self._now_ms = now_ms
        self._alive: list[tuple[float, float, Painter]] = []

    def draw(self, surface: Surface) -> None:
        now_ms = self._now_ms()
        self._alive = [(born, life, p) for born, life, p in self._alive if now_ms - born < life]
        for born_ms, life_ms, paint in self._alive:
            paint(surface, (now_ms - born_ms) / life_ms)

    def shot(self, start: Point, end: Point, colour: Colour, width: int) -> None:
        """A muzzle flash, a tracer, and sparks where it lands."""
        muzzle, angle = Vector2(start).move_towards(end, MUZZLE), angle_to(start, end)

        def paint(surface: Surface, age: float) -> None:
            tail = muzzle.lerp(end, age**3)
            thickness = round(width * (1 - age))
            pygame.draw.line(surface, dimmed(colour, 0.35), tail, end, 2 * thickness + 3)
            pygame.draw.line(surface, colour, tail, end, thickness + 1)
            pygame.draw.line(surface, WHITE, tail, end)
            shine(surface, end, colour, 40, 1 - age)
            if age < 0.4:
                shine(surface, (muzzle.x, muzzle.y), colour, 56, 1 - 2 * age)
                stamp(surface, picture("flash"), (muzzle.x, muzzle.y), angle, 1 - age)

        self._add(200, paint)
        self.sparks(end, colour, count=7, reach=36)

    def sparks(self, at: Point, colour: Colour, count: int, reach: float) -> None:
        paths = [Vector2(uniform(0.3, 1) * reach, 0).rotate(uniform(0, 360)) for _ in range(count)]

        def paint(surface: Surface, age: float) -> None:
            head, tail, shade = 1 - (1 - age) ** 3, 1 - (1 - age) ** 2, dimmed(colour, 1 - age / 2)
            for path in paths:
                pygame.draw.line(surface, shade, path * tail + at, path * head + at, 2)

        self._add(200 + 4 * reach, paint)

    def ring(self, at: Point, colour: Colour, radius: int) -> None:
        def paint(surface: Surface, age: float) -> None:
            shine(surface, at, colour, radius, 1 - age)
            size, thickness = radius * (1 - (1 - age) ** 3), 1 + round(4 * (1 - age))
            pygame.draw.circle(surface, dimmed(colour, 1 - 0.8 * age), at, size, thickness)

        self._add(420, paint)

    def exhaust(self, at: Point, colour: Colour, radius: int) -> None:
        self._add(280, lambda surface, age: shine(surface, at, colour, radius, 0.6 * (1 - age)))

    def label(self, at: Point, text: str, colour: Colour) -> None:
        def paint(surface: Surface, age: float) -> None:
            write(surface, text, 24, colour, midleft=(at[0] + 22, at[1] - 30 * age))

        self._add(650, paint)

    def _add(self, life_ms: float, paint: Painter) -> None:
        self._alive.append((self._now_ms(), life_ms, paint))
