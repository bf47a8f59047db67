"""Pong, online. Run it to host, or give it a URL to join."""

import sys
from dataclasses import dataclass

import pygame

from game_net import Axis, RollbackGame, Server, Session

WIDTH, HEIGHT = 640, 400


@dataclass
class Keys:
    dy: Axis = 0


class Pong(RollbackGame):
    Input = Keys

    def __init__(self):
        self.world = {"ball": pygame.Rect(314, 194, 12, 12), "score": [0, 0]}
        self.speed = pygame.Vector2(7, 3)

    def join(self, player):
        free = {24, 604} - {paddle.x for paddle in self.players.values()}
        return pygame.Rect(min(free), 155, 12, 90) if free else None  # a third player watches

    def step(self, inputs, dt):
        ball = self.world["ball"]
        ball.move_ip(self.speed)
        if not 0 < ball.centery < HEIGHT:
            self.speed.y = abs(self.speed.y) if ball.centery <= 0 else -abs(self.speed.y)
        for player, paddle in self.players.items():
            paddle.move_ip(0, 6 * inputs[player].dy)
            paddle.clamp_ip(0, 0, WIDTH, HEIGHT)
            if ball.colliderect(paddle):
                self.speed.update(7 if paddle.x < WIDTH / 2 else -7, (ball.y - paddle.y - 39) // 9)
        if not 0 < ball.centerx < WIDTH:
            self.world["score"][ball.centerx <= 0] += 1
            ball.center = WIDTH // 2, HEIGHT // 2


def main():
    url = sys.argv[1] if sys.argv[1:] else Server(port=8765, game=Pong).start().url
    pygame.init()
    screen, frames = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.time.Clock()
    font = pygame.font.Font(None, 48)
    with Session(url, game=Pong) as session:
        while not any(event.type == pygame.QUIT for event in pygame.event.get()):
            held = pygame.key.get_pressed()
            session.update()
            scene = session.play(Keys(held[pygame.K_DOWN] - held[pygame.K_UP]))
            screen.fill("black")
            if scene.world:
                for rect in [*scene.players.values(), scene.world["ball"]]:
                    screen.fill("white", rect)
                score = "{} : {}".format(*scene.world["score"])
                screen.blit(font.render(score, True, "gray"), (286, 9))
            pygame.display.flip()
            frames.tick(60)


if __name__ == "__main__":
    main()
