"""A platformer with breakable tiles, a lift and bullets. Run it to host, or give it a URL to join.

The arrows run and jump, and Space fires. Players pass through each other, so it is a `Game`.
"""

import math
import sys
from dataclasses import dataclass

import pygame

from game_net import Axis, Game, Server, Session

TILE, SIZE, ROCK, BRICK = 40, 24, "#", "B"
LEVEL = [
    "################",
    "#              #",
    "#      B       #",
    "#      B       #",
    "#  #########   #",
    "#              #",
    "#       BB     #",
    "#       BB     #",
    "#       BB     #",
    "################",
]


@dataclass
class Keys:
    dx: Axis = 0
    jump: bool = False
    fire: bool = False


@dataclass
class Hero:
    x: float = 60.0
    y: float = 9.0 * TILE - SIZE
    fall: float = 0.0
    facing: int = 1
    reload: int = 0
    grounded: bool = False


@dataclass
class Bullet:
    x: float
    y: float
    direction: int


def lift_at(tick):
    """It depends on nothing but the tick, so every machine knows where it is."""
    return pygame.Rect(12 * TILE, 260 + 100 * math.cos(tick / 70), 3 * TILE, 8)


def is_blocked(tiles, x, y):
    corners = [(x + dx, y + dy) for dx in (0, SIZE - 0.01) for dy in (0, SIZE - 0.01)]
    return any(tiles[int(y // TILE)][int(x // TILE)] != " " for x, y in corners)


class Cave(Game):
    Input, states, ahead = Keys, (Hero,), (Bullet,)

    def __init__(self):
        self.world["tiles"] = [list(row) for row in LEVEL]

    def join(self, player):
        return Hero()

    @staticmethod
    def step(hero, keys, dt, around):
        tiles, lift = around.world["tiles"], lift_at(around.tick)
        hero.facing = round(keys.dx) or hero.facing
        if not is_blocked(tiles, hero.x + keys.dx * 200 * dt, hero.y):
            hero.x += keys.dx * 200 * dt
        hero.fall = -480.0 if keys.jump and hero.grounded else hero.fall + 1400 * dt
        y = hero.y + hero.fall * dt
        feet = pygame.Rect(hero.x, hero.y + SIZE - 8, SIZE, 12 + hero.fall * dt)
        hero.grounded = hero.fall > 0
        if hero.grounded and feet.colliderect(lift):
            hero.y, hero.fall = float(lift.top - SIZE), 0.0
        elif is_blocked(tiles, hero.x, y):
            hero.y = (y + SIZE) // TILE * TILE - SIZE if hero.grounded else hero.y
            hero.fall = 0.0
        else:
            hero.y, hero.grounded = y, False
        hero.reload = max(0, hero.reload - 1)
        if keys.fire and not hero.reload:
            hero.reload = 15
            around.spawn(Bullet(hero.x + SIZE / 2, hero.y + SIZE / 2, hero.facing))

    @staticmethod
    def advance(bullet, me, dt):
        bullet.x += bullet.direction * 360 * dt

    def update(self, dt):
        for key, bullet in list(self.world.items()):
            if isinstance(bullet, Bullet):
                self.advance(bullet, None, dt)
                row, column = self.world["tiles"][int(bullet.y // TILE)], int(bullet.x // TILE)
                if row[column] != " ":
                    row[column] = row[column].replace(BRICK, " ")
                    del self.world[key]


def draw(screen, scene):
    screen.fill("black")
    screen.fill("skyblue", lift_at(scene.tick))
    for bullet in scene.world.values():
        if isinstance(bullet, Bullet):
            pygame.draw.circle(screen, "gold", (bullet.x, bullet.y), 4)
    for y, row in enumerate(scene.world.get("tiles", [])):
        for x, tile in enumerate(row):
            if colour := {ROCK: "slategray", BRICK: "sienna"}.get(tile):
                screen.fill(colour, (x * TILE, y * TILE, TILE, TILE))
    for hero in scene.players.values():
        screen.fill("white" if hero is scene.me else "tomato", (hero.x, hero.y, SIZE, SIZE))


def main():
    url = sys.argv[1] if sys.argv[1:] else Server(port=8765, game=Cave).start().url
    screen, frames = pygame.display.set_mode((16 * TILE, 10 * TILE)), pygame.time.Clock()
    with Session(url, game=Cave) as session:
        while not any(event.type == pygame.QUIT for event in pygame.event.get()):
            held = pygame.key.get_pressed()
            dx = held[pygame.K_RIGHT] - held[pygame.K_LEFT]
            session.update()
            draw(screen, session.play(Keys(dx, held[pygame.K_UP], held[pygame.K_SPACE])))
            pygame.display.flip()
            frames.tick(60)


if __name__ == "__main__":
    main()
