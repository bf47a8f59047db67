"""`python dots.py` hosts the game, and `python dots.py localhost:8765` joins it."""

import random
import sys
from dataclasses import dataclass

import pygame

from game_net import Axis, Game, Server, Session


@dataclass
class Player:
    pos: pygame.Vector2
    score: int = 0


@dataclass
class Keys:
    dx: Axis = 0
    dy: Axis = 0


class Dots(Game[Player, Keys]):
    Input, states = Keys, (Player,)

    def __init__(self):
        self.world["coin"] = (100, 100)

    def join(self, player):
        return Player(pygame.Vector2(320, 240))

    @staticmethod
    def step(me, keys, dt):
        me.pos += pygame.Vector2(keys.dx, keys.dy) * 250 * dt

    def update(self, dt):
        for player in self.players.values():
            if player.pos.distance_to(self.world["coin"]) < 20:
                player.score += 1
                self.world["coin"] = (random.randrange(640), random.randrange(480))


if __name__ == "__main__":
    url = sys.argv[1] if sys.argv[1:] else Server(port=8765, game=Dots).start().url
    screen, frames = pygame.display.set_mode((640, 480)), pygame.time.Clock()
    with Session(url, game=Dots) as session:
        while not any(event.type == pygame.QUIT for event in pygame.event.get()):
            frames.tick(60)
            held = pygame.key.get_pressed()
            dx = held[pygame.K_RIGHT] - held[pygame.K_LEFT]
            session.update()
            scene = session.play(Keys(dx, dy=held[pygame.K_DOWN] - held[pygame.K_UP]))
            screen.fill("midnightblue")
            pygame.draw.circle(screen, "gold", scene.world.get("coin", (-9, -9)), 8)
            for player in scene.players.values():
                pygame.draw.circle(screen, "white", player.pos, 12 + player.score)
            pygame.display.flip()
