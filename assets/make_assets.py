"""Draws the demo's pictures and synthesises its sounds: `python assets/make_assets.py`."""

import math
import struct
import wave
from collections.abc import Callable
from pathlib import Path
from random import Random

import pygame

HERE = Path(__file__).parent
FINE = 4  # pictures are drawn this much too large and then shrunk, to smooth their edges
RATE = 22050
noise = Random(1).uniform

Points = list[tuple[float, float]]
Voice = Callable[[float], float]  # seconds in, a level from -1 to 1 out


class Sprite:
    """A square picture in greys, for the game to tint. (0, 0) is its middle, and it faces right."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.image = pygame.Surface((size * FINE, size * FINE), pygame.SRCALPHA)
        self.image.fill((255, 255, 255, 0))

    def place(self, x: float, y: float) -> tuple[float, float]:
        return (x + self.size / 2) * FINE, (y + self.size / 2) * FINE

    def shape(self, points: Points, grey: int = 255, alpha: int = 255) -> "Sprite":
        pygame.draw.polygon(self.image, (grey, grey, grey, alpha), [self.place(*p) for p in points])
        return self

    def disc(self, radius: float, grey: int = 255, alpha: int = 255) -> "Sprite":
        pygame.draw.circle(self.image, (grey, grey, grey, alpha), self.place(0, 0), radius * FINE)
        return self

    def save(self, name: str) -> None:
        small = pygame.transform.smoothscale(self.image, (self.size, self.size))
        pygame.image.save(small, HERE / f"{name}.png")


def mirrored(half: Points, scale: float = 1) -> Points:
    return [(x * scale, y * scale) for x, y in half + [(x, -y) for x, y in reversed(half)]]


def turned(points: Points, degrees: float) -> Points:
    return [(p.x, p.y) for p in (pygame.Vector2(point).rotate(degrees) for point in points)]


def polygon(corners: int, radius: float) -> Points:
    return [turned([(0, radius)], 360 * n / corners)[0] for n in range(corners)]


def draw_sprites() -> None:
    outline: Points = [(42, 0), (12, 13), (4, 22), (14, 31), (-16, 34), (-33, 22), (-20, 0)]
    hull = Sprite(96).shape(mirrored(outline)).shape(mirrored(outline, 0.86), 120)
    hull.shape(mirrored([(36, 0), (6, 10), (-22, 13), (-17, 0)]), 245)
    for side in (1, -1):
        hull.shape([(0, 22 * side), (6, 27 * side), (-14, 29 * side), (-24, 21 * side)], 220)
    hull.save("hull")
    canopy: Points = [(20, 0), (4, 7), (-8, 6), (-11, 0)]
    Sprite(96).shape(mirrored(canopy), 20).shape(mirrored(canopy, 0.55)).save("cockpit")
    ghost = Sprite(96).shape(mirrored(outline), alpha=170)
    ghost.shape(mirrored(outline, 0.88), alpha=30).save("ghost")
    Sprite(112).disc(52, alpha=230).disc(49, alpha=70).disc(44, alpha=30).save("shield")
    star: Points = [(46, 0), (9, 5), (13, 21), (0, 7), (-7, 0)]
    Sprite(96).shape(mirrored(star), alpha=150).shape(mirrored(star, 0.7)).save("flash")

    pad, crosshair = Sprite(80).disc(36).disc(32, alpha=0), Sprite(32).disc(2)
    health = Sprite(64).shape(polygon(6, 30)).shape(polygon(6, 26), 50)
    for degrees in range(0, 360, 90):
        pad.shape(turned(mirrored([(0, 0), (40, 9)]), degrees), alpha=0)
        crosshair.shape(turned(mirrored([(6, 1), (14, 1)]), degrees))
        health.shape(turned(mirrored([(0, 5), (16, 5)]), degrees))
    pad.save("pad")
    crosshair.save("crosshair")
    health.save("health")
    bolt: Points = [(5, -20), (-12, 4), (-2, 4), (-5, 20), (12, -5), (2, -5)]
    Sprite(64).shape(polygon(6, 30)).shape(polygon(6, 26), 50).shape(bolt).save("power")

    glow = Sprite(128).disc(128, 0)
    for radius in range(256, 0, -1):
        glow.disc(radius / 4, round(255 * (1 - radius / 256) ** 2.4))
    glow.save("glow")


def draw_tiles() -> None:
    floor = pygame.Surface((80, 80))
    floor.fill((21, 25, 48))
    for x, y in (0, 0), (40, 0), (0, 40), (40, 40):
        floor.fill((12, 14, 30) if x == y else (14, 16, 34), (x + 1, y + 1, 39, 39))
    for line in (37, 40, 7, 1), (40, 37, 1, 7):
        floor.fill((42, 50, 92), line)
    pygame.image.save(floor, HERE / "floor.png")

    wall = pygame.Surface((10, 10))
    for x in range(10):
        for y in range(10):
            wall.set_at((x, y), (24, 26, 54) if (x + y) % 10 < 3 else (19, 21, 45))
    pygame.image.save(wall, HERE / "wall.png")


def tone(start_hz: float, end_hz: float, seconds: float, buzz: float = 0, hiss: float = 0) -> Voice:
    """A note that slides and dies away. `buzz` adds overtones, and `hiss` noise."""

    def level(t: float) -> float:
        if not 0 <= t < seconds:
            return 0.0
        phase = math.tau * (start_hz + (end_hz - start_hz) * t / seconds / 2) * t
        wave = math.sin(phase + buzz * math.sin(phase)) * (1 - hiss) + hiss * noise(-1, 1)
        return wave * min(1, t / 0.003) * (1 - t / seconds) ** 2

    return level


def record(name: str, seconds: float, *notes: tuple[float, float, Voice]) -> None:
    """Each note is its start in seconds, its volume and its voice."""
    times = (n / RATE for n in range(round(seconds * RATE)))
    levels = [sum(volume * voice(t - start) for start, volume, voice in notes) for t in times]
    with wave.open(str(HERE / f"{name}.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(b"".join(struct.pack("<h", round(32000 * math.tanh(x))) for x in levels))


def record_sounds() -> None:
    record("shot", 0.16, (0, 0.35, tone(1400, 160, 0.16, buzz=1.5, hiss=0.1)))
    record("hit", 0.08, (0, 0.35, tone(1760, 1760, 0.08)))
    record("hurt", 0.2, (0, 0.6, tone(190, 60, 0.2, buzz=3, hiss=0.2)))
    record("dash", 0.2, (0, 0.25, tone(200, 900, 0.2, hiss=0.6)))
    record("explosion", 0.6, (0, 0.7, tone(110, 25, 0.6, buzz=4, hiss=0.35)))
    chime = [(n * 0.06, 0.3, tone(hz, hz, 0.18)) for n, hz in enumerate((659, 880, 1319))]
    record("pickup", 0.3, *chime)
    record("count", 0.25, (0, 0.4, tone(440, 440, 0.25, buzz=1)))
    record("go", 0.6, *[(0, 0.25, tone(hz, hz, 0.6, buzz=1)) for hz in (659, 880)])

    # Two bars of four beats, half a second each.
    kicks = [(beat / 2, 0.6, tone(130, 35, 0.16)) for beat in range(4)]
    hats = [(beat / 2 + 0.25, 0.07, tone(0, 0, 0.05, hiss=1)) for beat in range(4)]
    for bar, tune in enumerate([(0, 0, 12, 0, 0, 7, 10, 12), (-4, -4, 8, -4, -2, -2, 10, 7)]):
        pitches = [55 * 2 ** (semitones / 12) for semitones in tune]
        bass = [(n / 4, 0.3, tone(hz, hz, 0.24, buzz=2.5)) for n, hz in enumerate(pitches)]
        record(f"bar{bar}", 2, *kicks, *hats, *bass)


if __name__ == "__main__":
    draw_sprites()
    draw_tiles()
    record_sounds()
