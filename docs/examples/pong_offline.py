"""Pong for two players at one keyboard: W and S, and the arrows. pong.py takes it online."""

from dataclasses import dataclass

import pygame

WIDTH, HEIGHT = 640, 400


@dataclass
class Keys:
    dy: int = 0


class Pong:
    def __init__(self):
        self.world: dict = {"ball": pygame.Rect(314, 194, 12, 12), "score": [0, 0]}
        self.speed = pygame.Vector2(7, 3)
        self.players = {1: pygame.Rect(24, 155, 12, 90), 2: pygame.Rect(604, 155, 12, 90)}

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
    pygame.init()
    screen, frames = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.time.Clock()
    font, game = pygame.font.Font(None, 48), Pong()
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        held = pygame.key.get_pressed()
        left = Keys(held[pygame.K_s] - held[pygame.K_w])
        right = Keys(held[pygame.K_DOWN] - held[pygame.K_UP])
        game.step({1: left, 2: right}, 1 / 60)
        screen.fill("black")
        for rect in [*game.players.values(), game.world["ball"]]:
            screen.fill("white", rect)
        screen.blit(font.render("{} : {}".format(*game.world["score"]), True, "gray"), (286, 9))
        pygame.display.flip()
        frames.tick(60)


if __name__ == "__main__":
    main()
