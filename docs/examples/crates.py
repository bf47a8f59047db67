"""Push crates and each other about, with pymunk. Run it to host, or give it a URL to join.

An engine remembers contacts from step to step, and that cannot be sent or rolled back. So the state
is plain `Piece`s, and each step puts their bodies in a new space.
"""

import sys
from dataclasses import dataclass

import pygame
import pymunk

from game_net import Axis, Blend, RollbackGame, Server, Session

WIDTH, HEIGHT, SIZE, PUSH = 640, 480, 40, 1500
CORNERS = [(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)]


@dataclass
class Keys:
    dx: Axis = 0
    dy: Axis = 0


@dataclass
class Piece:
    x: float
    y: float
    angle: float = 0.0
    velocity: tuple[float, float] = (0.0, 0.0)
    spin: float = 0.0


class Crates(RollbackGame):
    Input, states, blend = Keys, (Piece,), Blend(radians=("angle",))

    def __init__(self):
        for row in range(5):
            self.add(Piece(320.0, 125.0 + 60 * row))
        ground = pymunk.Body(body_type=pymunk.Body.STATIC)
        sides = zip(CORNERS, CORNERS[1:] + CORNERS[:1], strict=True)
        self.scratch.walls = [ground, *(pymunk.Segment(ground, *side, 10) for side in sides)]

    def join(self, player):
        return Piece(100.0, 240.0 + 50 * (len(self.players) % 4))

    def step(self, inputs, dt):
        space, pieces = pymunk.Space(), [*self.players.values(), *self.world.values()]
        space.damping = 0.1
        space.add(*self.scratch.walls)
        bodies = [add_body(space, piece) for piece in pieces]
        for player, body in zip(self.players, bodies, strict=False):
            body.force = inputs[player].dx * PUSH, inputs[player].dy * PUSH
        space.step(dt)
        for piece, body in zip(pieces, bodies, strict=True):
            (piece.x, piece.y), piece.angle = body.position, body.angle
            piece.velocity, piece.spin = tuple(body.velocity), body.angular_velocity
        space.remove(*self.scratch.walls)


def add_body(space, piece):
    body = pymunk.Body(1, pymunk.moment_for_box(1, (SIZE, SIZE)))
    body.position, body.angle = (piece.x, piece.y), piece.angle
    body.velocity, body.angular_velocity = piece.velocity, piece.spin
    box = pymunk.Poly.create_box(body, (SIZE, SIZE))
    box.friction = 0.6
    space.add(body, box)
    return body


def draw(screen, piece, colour):
    corner = pygame.Vector2(SIZE / 2, SIZE / 2).rotate_rad(piece.angle)
    centre = pygame.Vector2(piece.x, piece.y)
    pygame.draw.polygon(screen, colour, [centre + corner.rotate(90 * turn) for turn in range(4)])


def main():
    url = sys.argv[1] if sys.argv[1:] else Server(port=8765, game=Crates).start().url
    screen, frames = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.time.Clock()
    with Session(url, game=Crates) as session:
        while not any(event.type == pygame.QUIT for event in pygame.event.get()):
            held = pygame.key.get_pressed()
            dx = held[pygame.K_RIGHT] - held[pygame.K_LEFT]
            session.update()
            scene = session.play(Keys(dx, held[pygame.K_DOWN] - held[pygame.K_UP]))
            screen.fill("midnightblue")
            for crate in scene.world.values():
                draw(screen, crate, "peru")
            for piece in scene.players.values():
                draw(screen, piece, "white" if piece is scene.me else "tomato")
            pygame.display.flip()
            frames.tick(60)


if __name__ == "__main__":
    main()
