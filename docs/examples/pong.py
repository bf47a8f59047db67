"""Pong whose ball bounces where the player sees it. Run it to host, or give it a URL to join.

An interpolated ball would be behind a predicted paddle, and pass through it. So the ball is
`ahead`: each client advances it to the present against its own paddle. The server moves it only as
far as the inputs of the player whom it approaches, so both judge a bounce at the same tick.
"""

import sys
from dataclasses import dataclass

import pygame

from game_net import Axis, Game, Server, Session

WIDTH, HEIGHT, REACH = 640, 400, 45
LEFT, RIGHT = 30, WIDTH - 30


@dataclass
class Paddle:
    x: int
    y: float = HEIGHT / 2


@dataclass
class Ball:
    tick: int
    vx: int
    vy: int = 180
    x: float = WIDTH / 2
    y: float = HEIGHT / 2

    @property
    def goal(self):
        return LEFT if self.vx < 0 else RIGHT


@dataclass
class Keys:
    dy: Axis = 0


class Pong(Game):
    Input, states, ahead = Keys, (Paddle,), (Ball,)

    def __init__(self):
        self.world.update(ball=Ball(self.tick, vx=420), score=[0, 0])

    def join(self, player):
        free = {LEFT, RIGHT} - {paddle.x for paddle in self.players.values()}
        return Paddle(min(free)) if free else None  # a third player watches

    @staticmethod
    def step(paddle, keys, dt):
        paddle.y = min(max(paddle.y + keys.dy * 360 * dt, REACH), HEIGHT - REACH)

    @staticmethod
    def advance(ball, paddle, dt):
        goal, before = ball.goal, ball.x
        ball.tick, ball.x, ball.y = ball.tick + 1, ball.x + ball.vx * dt, ball.y + ball.vy * dt
        if not 0 < ball.y < HEIGHT:
            ball.vy = abs(ball.vy) if ball.y <= 0 else -abs(ball.vy)
        # At the far end, expect a return until the server says otherwise.
        missed = paddle and paddle.x == goal and abs(ball.y - paddle.y) > REACH
        if (before < goal) != (ball.x < goal) and not missed:
            ball.vx = -ball.vx

    def act(self, player, keys):
        self.move_ball(self.players[player].x, self.players[player])

    def update(self, dt):
        for side in {LEFT, RIGHT} - {paddle.x for paddle in self.players.values()}:
            self.move_ball(side, None)  # an empty side is a wall to practise against

    def move_ball(self, side, paddle):
        ball = self.world["ball"]
        while ball.goal == side and ball.tick < self.tick:
            self.advance(ball, paddle, 1 / self.step_hz)
        if not 0 < ball.x < WIDTH:
            self.world["score"][ball.x <= 0] += 1
            self.world["ball"] = Ball(ball.tick, vx=-ball.vx)


def main():
    url = sys.argv[1] if sys.argv[1:] else Server(port=8765, game=Pong).start().url
    pygame.init()
    screen, frames = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.time.Clock()
    font = pygame.font.Font(None, 48)
    with Session(url, game=Pong) as session:
        session.wait_synced()
        while not any(event.type == pygame.QUIT for event in pygame.event.get()):
            held = pygame.key.get_pressed()
            session.update()
            scene = session.play(Keys(held[pygame.K_DOWN] - held[pygame.K_UP]))
            screen.fill("black")
            for paddle in scene.players.values():
                screen.fill("white", (paddle.x - 4, paddle.y - REACH, 8, 2 * REACH))
            if ball := scene.world.get("ball"):
                pygame.draw.circle(screen, "white", (ball.x, ball.y), 6)
                score = font.render("{} : {}".format(*scene.world["score"]), True, "gray")
                screen.blit(score, score.get_rect(midtop=(WIDTH / 2, 10)))
            pygame.display.flip()
            frames.tick(60)


if __name__ == "__main__":
    main()
