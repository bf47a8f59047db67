"""The games that `--game` chooses from, one of each kind."""

from typing import NamedTuple

from demo_game.ball.bots import BallBrain
from demo_game.ball.rules import Ball
from demo_game.bots import Brain
from demo_game.rules import Arena

Bot = Brain | BallBrain


class Offer(NamedTuple):
    title: str
    game: type[Arena | Ball]
    bot: type[Bot]


GAMES = {"arena": Offer("Neon Arena", Arena, Brain), "ball": Offer("Neon Ball", Ball, BallBrain)}
